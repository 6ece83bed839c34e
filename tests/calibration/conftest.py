"""Histories with chosen messages and dates, written by one `git fast-import`."""

import subprocess

import pytest

HOUR = 3600
START = {
    "shop.py": "def price():\n    return 0\n\ndef tax():\n    return 0\n",
    "tests/test_shop.py": "import shop\n\ndef test_shop():\n    shop.price()\n    shop.tax()\n",
}


class History:
    """Commits are numbered as they are added, and `done` gives their hashes by number."""

    def __init__(self, repo):
        self.repo = repo
        self._stream = b""
        self._count = 0
        self._time = 1_600_000_000
        self._values = {"price": 0, "tax": 0}
        self.add("Start", START)

    def add(self, message, files=None, *, after=HOUR, written=0, on="main", start=None, merge=None):
        """`after` seconds have passed since the last commit, and the author wrote it `written` seconds before that."""
        self._count += 1
        self._time += after
        who = "test <test@example.invalid>"
        parts = [
            f"commit refs/heads/{on}\nmark :{self._count}\n",
            f"author {who} {self._time - written} +0000\ncommitter {who} {self._time} +0000\n",
            _data(message),
            f"from :{start}\n" if start else "",
            f"merge :{merge}\n" if merge else "",
            *(f"M 644 inline {path}\n{_data(text)}" for path, text in (files or {}).items()),
        ]
        self._stream += "".join(parts).encode()
        return self._count

    def edit(self, message, function="price", **options):
        self._values[function] += 1
        text = "\n".join(f"def {name}():\n    return {value}\n" for name, value in self._values.items())
        return self.add(message, {"shop.py": text}, **options)

    def untested(self, functions, message="Add a feature", *, replaces_the_last=False):
        text = "".join(f"def f{n}():\n    return {self._count}\n" for n in range(functions))
        return self.add(message, {"feature.py" if replaces_the_last else f"feature{self._count}.py": text})

    def done(self):
        marks = self.repo.path / ".git/marks"
        command = ["git", "fast-import", "--quiet", f"--export-marks={marks}"]
        subprocess.run(command, cwd=self.repo.path, input=self._stream, check=True)
        self.repo.git("reset", "-q", "--hard")
        return {int(mark[1:]): commit for mark, commit in map(str.split, marks.read_text().splitlines())}


def _data(text):
    return f"data {len(text.encode())}\n{text}\n"


@pytest.fixture
def history(repo):
    return History(repo)
