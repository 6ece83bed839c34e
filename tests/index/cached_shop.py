"""A small repository with an edit in it, whose checks say what work they did."""

from collections import Counter
from typing import NamedTuple

import aftershock

CHECK = ("check", "--base", "HEAD", "--format", "json")

FILES = {
    "shop/tax.py": "def rate():\n    return 0\n",
    "shop/cart.py": "from shop.tax import rate\n\nclass Cart:\n    def total(self):\n        return rate()\n",
    "shop/till.py": "from shop.cart import Cart\n\ndef close(cart: Cart):\n    return cart.total()\n",
    "tests/test_till.py": "from shop import cart, till\n\ndef test_close():\n    till.close(cart.Cart())\n",
    "web/price.ts": "export function price() { return 1 }\n",
    "web/page.ts": "import { price } from './price'\nexport const page = () => price()\n",
}


class Work(NamedTuple):
    parsed: int
    notices: list[str]

    @property
    def is_warm(self):
        return self == (0, [])


class Shop:
    FILES = len(FILES)

    def __init__(self, repo, caplog):
        self.repo = repo
        self.cache = repo.path / ".git/aftershock/cache"
        self._caplog = caplog
        self._edits = 0
        repo.commit(FILES)
        self.edit()

    def edit(self):
        self._edits += 1
        self.repo.write({"shop/tax.py": f"def rate():\n    return {self._edits}\n"})
        return self

    def expected(self, path=None):
        report = aftershock.check(repo=path or self.repo.path, base="HEAD", cache=False)
        assert report.radius
        return aftershock.dumps(report)

    def check(self, path=None):
        """Check with the cache, and assert that the answer is the one without it."""
        finished = Counter()

        def progress(stage, done, total):
            finished[stage] += total if done == total else 0

        self._caplog.clear()
        report = aftershock.check(repo=path or self.repo.path, base="HEAD", progress=progress)
        assert aftershock.dumps(report) == self.expected(path)
        return Work(finished["Parsing"], self._caplog.messages)


def stored(folder, suffix=""):
    return sorted(file for file in folder.rglob(f"*{suffix}") if file.is_file() and file.name != ".gitignore")
