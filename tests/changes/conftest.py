import msgspec
import pytest

import aftershock


class Answer:
    """A report, with its lists of definitions reduced to ids."""

    def __init__(self, report):
        self.report = report
        self.verdict = report.verdict
        self.changed = {item.id: item.change for item in report.changed}
        self.radius = {item.id: item.hops for item in report.radius}
        self.broken = {item.id: item.reason for item in report.broken}
        self.doubtful = {item.id: item.doubt for item in report.doubtful}
        self.uncovered = {item.id for item in report.uncovered}
        self.tests = {item.id for item in report.tests}
        self.limitations = [item.message for item in report.limitations if item.path]

    def __repr__(self):
        return repr(msgspec.to_builtins((self.report.changed, self.report.radius, self.report.broken)))


@pytest.fixture
def check(repo):
    """Commit `base`, write `head` over it, and gate that. A pair in `head` is a replacement in the base's text."""

    def run(base, head, **options):
        repo.commit(base)
        for path, edit in head.items():
            if isinstance(edit, tuple):
                text = (repo.path / path).read_bytes()
                old, new = (each.encode() for each in edit)
                assert old in text
                edit = text.replace(old, new)
            repo.write({path: edit})
        return Answer(aftershock.check(repo=repo.path, base="HEAD", cache=False, **options))

    return run
