import pytest
from evidence_files import FAILS, SHOP

import aftershock


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    return repo


@pytest.fixture
def record(shop, tmp_path):
    """Edit the shop, and give the report and its evidence file."""

    def check(edits=FAILS, **options):
        file = tmp_path / "change.evidence"
        shop.write(edits)
        return aftershock.check(repo=shop.path, record=file, **{"base": "HEAD"} | options), file

    return check
