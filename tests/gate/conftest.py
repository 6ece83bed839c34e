import pytest

import aftershock


@pytest.fixture
def change(repo):
    """Commit `base`, leave `head` in the working tree, and gate it. A pair in `head` replaces text in that file."""

    def check(base, head, **options):
        repo.commit(base)
        for path, content in head.items():
            if isinstance(content, tuple):
                before = (repo.path / path).read_text(encoding="utf-8")
                assert content[0] in before
                content = before.replace(*content)
            repo.write({path: content})
        return aftershock.check(repo=repo.path, base="HEAD", **options)

    return check
