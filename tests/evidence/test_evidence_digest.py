"""What the evidence and the fingerprints depend on, and what they do not."""

import gzip

import pytest
from evidence_files import COVERAGE, FAILS, SHOP, WARNS, close_with_digests, opened
from msgspec.structs import asdict

import aftershock
from aftershock.gate.evidence import inputs as canonical_inputs

ROUTES = {
    "web.py": "from flask import Flask\napp = Flask('a')\ndef view(): pass\napp.add_url_rule('/a', view_func=view)\n",
    "tests/test_web.py": "from web import app\ndef test_view():\n    app.test_client().get('/a')\n",
}


def differing(one, other):
    return {name for name, value in asdict(one.fingerprints).items() if getattr(other.fingerprints, name) != value}


def test_the_evidence_is_what_the_manual_says(record):
    report, file = record()
    close_with_digests(file, *opened(file))
    assert opened(file)[0]["evidence"] == report.evidence


def test_the_folder_the_hash_seed_and_the_cache_do_not_show(shop, make_repo, tmp_path):
    other = make_repo("else/where")
    other.commit(SHOP)
    runs = [(shop, "1", []), (shop, "2", []), (other, "3", ["--no-cache", "-C", "shop"])]
    for repo, seed, options in runs:
        repo.write(FAILS).run("check", "--record", tmp_path / seed, *options, env={"PYTHONHASHSEED": seed})
    assert len({(tmp_path / seed).read_bytes() for seed in "123"}) == 1


@pytest.mark.parametrize("edits", [{"shop/cart.py": "def broken(:\n"}, FAILS])
def test_a_file_that_is_edited_after_linking_has_its_digest_taken_again(shop, record, edits):
    shop.commit(ROUTES)
    report, file = record(edits)
    assert aftershock.replay(file) == report


def test_the_file_holds_no_source_text_and_no_absolute_path(record, tmp_path):
    (tmp_path / "lcov.info").write_text(COVERAGE.replace("SF:", f"SF:{tmp_path}/repo/"))
    (tmp_path / "policy.toml").write_text("")
    _, file = record(coverage=tmp_path / "lcov.info", config=tmp_path / "policy.toml")
    content = gzip.decompress(file.read_bytes().partition(b"\n")[2]).decode()
    assert "shop/cart.py::Cart.total" in content
    assert [text for text in ("a secret word", "usual rate", "return", str(tmp_path)) if text in content] == []


def test_each_input_alters_the_evidence_though_the_answers_stay(shop, record, monkeypatch):
    reports = [record(WARNS)[0], record({"shop/tax.py": SHOP["shop/tax.py"].replace("20", "22")})[0]]
    base = shop.git("rev-parse", "HEAD")
    shop.commit()
    reports.append(record({}, base=base, head="HEAD")[0])
    (shop.path.parent / "policy.toml").write_text("warn_radius = 21")
    reports.append(record({}, base=base, head="HEAD", config=shop.path.parent / "policy.toml")[0])
    monkeypatch.setattr(canonical_inputs, "__version__", "9.9.9")
    reports.append(record({}, base=base, head="HEAD")[0])

    assert len({report.evidence for report in reports}) == len(reports)
    assert {report.fingerprints for report in reports} == {reports[0].fingerprints}


def test_a_rebase_that_moves_lines_leaves_the_fingerprints(shop, record):
    before, _ = record(WARNS)
    shop.commit(SHOP | {"shop/cart.py": "\n        # A cart." + SHOP["shop/cart.py"]})
    after, _ = record(WARNS)
    assert before.radius != after.radius
    assert differing(before, after) == set()


def test_each_fingerprint_follows_its_own_question(shop, record, tmp_path):
    first, _ = record(WARNS)
    (tmp_path / "lcov.info").write_text("SF:shop/tax.py\nDA:1,1\nDA:2,0\nend_of_record\n")
    assert differing(first, record(WARNS, coverage=tmp_path / "lcov.info")[0]) == {"reach"}
    assert differing(first, record(WARNS, hops=4)[0]) == {"callers"}
    assert differing(first, record({"notes.md": "A note."})[0]) == {"changed"}
    shop.commit(SHOP | {"tests/test_more.py": SHOP["tests/test_cart.py"]})
    assert differing(first, record(WARNS)[0]) == {"tests"}
