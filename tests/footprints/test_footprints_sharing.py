"""`aftershock footprints`: files, shards, the store, and who may write there."""

import hashlib
import os
import random
import shutil
import socket
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from msgspec.structs import replace

import aftershock
from aftershock.model.answers.memory import Forbidden
from aftershock.model.answers.snapshots import Snapshot
from aftershock.model.bits import numbers_in
from aftershock.render.schema import schema_of
from aftershock.review import stores
from aftershock.testing.footprints import codec

from servers.api import Server

SAMPLE = Path(__file__).parent / "formats/whole-1.footprints"
PRICES = "def net():\n    return {}\n\n\ndef gross():\n    return {}\n\n\ndef price(kind):\n    return {}\n"
CHOICE = "net() if kind == 'net' else gross()"
TEST = "import os\n\nfrom prices import price\n\n\ndef test_{0}():\n    assert price({1!r}) and not os.getenv('{0}')\n"
NET, GROSS = "test_net.py::test_net", "test_gross.py::test_gross"
PROJECT = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "pytest.ini": "[pytest]\n",
    "prices.py": PRICES.format(1, 2, CHOICE),
    "test_net.py": TEST.format("net", "net"),
    "test_gross.py": TEST.format("gross", "gross"),
}


@pytest.fixture
def shop(repo, monkeypatch):
    """The graph leads both tests to both functions, and a run leads each to one."""
    monkeypatch.setenv("AFTERSHOCK_REPO_NAME", "acme/shop")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # an edit may keep a file's size and second
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    repo.commit(PROJECT)
    return repo


@pytest.fixture
def laptop(shop, make_repo, tmp_path):
    shutil.copytree(shop.path, tmp_path / "laptop")
    return make_repo("laptop")


def ok(repo, *args, **options):
    done = repo.run(*args, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def refusal(repo, *args, **options):
    done = repo.run("footprints", *args, **options)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stdout + done.stderr
    return done.stderr


def whole(repo):
    return repo.path / ".git/aftershock/footprints/whole.footprints"


def counts(repo):
    [file] = repo.json("footprints", "show")["files"]
    return {name: file[name] for name in ("good", "stale", "failed", "partial", "gone") if file[name]}


def selected_by_net(repo):
    before = (repo.path / "prices.py").read_bytes()
    repo.write({"prices.py": before.replace(b"return 1", b"return 7")})
    tests = {it["id"] for it in repo.json("tests", "--base", "HEAD")["tests"]}
    repo.write({"prices.py": before})
    return tests


def shards(repo, folder, **env):
    """As a pipeline makes them: each starts from the clone's footprints."""
    files = [folder / f"shard-{number}.footprints" for number in (1, 2)]
    for number, file in enumerate(files, 1):
        shutil.rmtree(folder / "job", ignore_errors=True)
        if whole(repo).exists():
            shutil.copytree(whole(repo).parent, folder / "job")
        own = {"AFTERSHOCK_FOOTPRINTS_DIR": str(folder / "job"), **env}
        repo.run("tests", "--all", "--shard", f"{number}/2", "--run", env=own)
        ok(repo, "footprints", "export", file, env=own)
    return files


def test_show_counts_what_is_still_good_and_clear_deletes_it(shop):
    assert "There are no footprints" in ok(shop, "footprints", "show")
    assert "tests --all --run" in refusal(shop, "export", "a")
    shop.run("tests", "--all", "--run", env={"gross": "fails"})
    assert counts(shop) == {"good": 1, "failed": 1}
    shop.write({"prices.py": PRICES.format(3, 2, CHOICE), "test_gross.py": None, "test_new.py": "def test_a(): ..."})
    shown = shop.json("footprints", "show")
    Draft202012Validator(schema_of(aftershock.FootprintsInfo)).validate(shown)
    assert (counts(shop), shown["unrecorded"]) == ({"stale": 1, "gone": 1}, 1)
    assert shown["files"][0]["size"] == whole(shop).stat().st_size
    assert shop.json("footprints", "show", "--rev", "HEAD")["files"][0]["good"] == 1
    assert shop.git("rev-parse", "HEAD")[:12] in ok(shop, "footprints", "show")
    assert [ok(shop, "footprints", "clear") for _ in "12"] == [
        "Deleted the footprints.\n",
        "There are no footprints.\n",
    ]


def test_a_file_of_another_revision_rules_out_only_what_it_still_can(shop, laptop, tmp_path):
    ok(shop, "tests", "--all", "--run")
    ok(shop, "footprints", "export", tmp_path / "a")
    assert selected_by_net(laptop) == {NET, GROSS}
    assert "2 tests" in ok(laptop, "footprints", "import", tmp_path / "a")
    assert selected_by_net(laptop) == {NET}
    laptop.commit({"prices.py": PRICES.format(1, "net()", CHOICE)})
    ok(laptop, "footprints", "import", tmp_path / "a")
    assert selected_by_net(laptop) == {NET, GROSS}


def test_shards_merge_in_any_order_and_checkout(shop, make_repo, tmp_path):
    files, empty = shards(shop, tmp_path), make_repo("empty")
    assert aftershock.import_footprints(*files, repo=shop.path) == 2
    ok(empty, "footprints", "import", *reversed(files))
    assert whole(shop).read_bytes() == whole(empty).read_bytes()
    assert (counts(shop), selected_by_net(shop)) == ({"good": 2}, {NET})
    assert codec.decode(whole(shop).read_bytes())[0].files["prices.py"].idle == ()
    for file in files:  # the tests of a missing shard are left to the graph
        ok(shop, "footprints", "import", file)
        assert NET in selected_by_net(shop)


def test_what_a_shard_ran_stands_over_what_the_others_carried_along(shop, tmp_path):
    def run(**env):
        ok(shop, "footprints", "import", *shards(shop, tmp_path, **env))
        return counts(shop)

    ok(shop, "tests", "--all", "--run")
    assert run(gross="fails") == {"good": 1, "failed": 1}
    assert run() == {"good": 2}
    shop.commit({"prices.py": PRICES.format(1, 2, "gross() if kind == 'net' else net()")})
    assert (run(), selected_by_net(shop)) == ({"good": 2}, {GROSS})


def test_shards_of_different_code_are_refused(shop, tmp_path):
    ok(shop, "tests", "--all", "--run")
    ok(shop, "footprints", "export", tmp_path / "old")
    shop.write({"prices.py": PRICES.format(3, 2, CHOICE)})
    for words in ("different texts of 'prices.py'", "different commits"):
        ok(shop, "tests", "--all", "--run")
        before = whole(shop).read_bytes()
        assert words in refusal(shop, "import", tmp_path / "old", whole(shop))
        assert whole(shop).read_bytes() == before
        shop.commit()


def test_a_bad_file_gets_one_line_and_nothing_is_lost(shop, tmp_path):
    ok(shop, "tests", "--all", "--run")
    good, file = whole(shop).read_bytes(), tmp_path / "bad"
    stored = codec.decode(good)[0]
    assert "Cannot read" in refusal(shop, "import", file)
    for content, words in [
        (b"", "malformed"),
        (good[:-1], "checksum"),
        (good.replace(b'"version":1', b'"version":99', 1), "Upgrade"),
        (codec.encode(replace(stored, sets=stored.sets[:1])), "malformed"),
    ]:
        file.write_bytes(content)
        assert words in refusal(shop, "import", whole(shop), file)
        assert (whole(shop).read_bytes(), file.read_bytes()) == (good, content)


def test_footprints_that_a_change_commits_are_not_read(shop):
    ok(shop, "tests", "--all", "--run")
    shop.commit({"kept/whole.footprints": whole(shop).read_bytes()})
    ok(shop, "footprints", "clear")
    done = shop.run("footprints", "show", env={"AFTERSHOCK_FOOTPRINTS_DIR": str(shop.path / "kept")})
    assert "git tracks" in done.stderr and "There are no footprints" in done.stdout


def test_every_store_carries_the_newest_through_a_prune(shop, laptop, store_url):
    assert aftershock.pull_footprints(repo=laptop.path) is None
    ok(shop, "tests", "--all", "--run")
    stored = codec.decode(whole(shop).read_bytes())[0]
    for commit in "abcd":
        whole(shop).write_bytes(codec.encode(replace(stored, commit=commit)))
        assert aftershock.push_footprints(repo=shop.path) == 2
    assert aftershock.list_snapshots(repo=shop.path) == ()
    ok(shop, "snapshots", "prune", "--keep", "0")
    assert "2 tests" in ok(laptop, "footprints", "pull")
    assert whole(laptop).read_bytes() == whole(shop).read_bytes()
    recent = Path(shutil.copy(whole(laptop), whole(laptop).with_stem("recent")))
    ok(laptop, "footprints", "pull")
    assert recent.exists()


def test_an_outage_is_a_note_for_pull_and_an_error_for_push(shop):
    ok(shop, "footprints", "import", SAMPLE)
    assert "AFTERSHOCK_STORE_URL" in refusal(shop, "pull")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        env = {"AFTERSHOCK_STORE_URL": f"http://127.0.0.1:{deaf.getsockname()[1]}", "AFTERSHOCK_STORE_TOKEN": "a"}
        env["AFTERSHOCK_STORE_TIMEOUT"] = "0.2"
        done = shop.run("footprints", "pull", env=env)
        refusal(shop, "push", env=env)
    assert (done.returncode, "No footprints were pulled" in done.stderr) == (0, True), done.stderr
    assert whole(shop).read_bytes() == SAMPLE.read_bytes()


def test_a_merge_requests_job_does_not_push_by_mistake(shop, use_store):
    use_store("sqlite")
    assert "default branch" in refusal(shop, "push", env={"CI_MERGE_REQUEST_IID": "5"})


@pytest.mark.heavy
def test_a_write_token_cannot_replace_hide_or_roll_back_footprints(shop, laptop, monkeypatch):
    tokens = {right: f"{right}-0123456789abcdef" for right in ("read", "write", "trusted")}
    lines = "".join(f"{token} {right} acme/shop\n" for right, token in tokens.items())
    stored = codec.decode(SAMPLE.read_bytes())[0]
    ok(shop, "footprints", "import", SAMPLE)
    with Server(env={"AFTERSHOCK_SERVER_TOKENS": lines}) as server:
        monkeypatch.setenv("AFTERSHOCK_STORE_URL", server.url)
        monkeypatch.setenv("AFTERSHOCK_STORE_TOKEN", tokens["trusted"])
        for commit in "abc":
            whole(shop).write_bytes(codec.encode(replace(stored, commit=commit)))
            aftershock.push_footprints(repo=shop.path)
        assert server.post("/v1/graph/purge", {}, token=tokens["trusted"]).status_code == 403

        monkeypatch.setenv("AFTERSHOCK_STORE_TOKEN", tokens["write"])
        assert "takes `trusted`" in refusal(shop, "push")
        with closing(stores.connect(server.url, write=True)) as connection:
            rows, artifacts = connection.snapshots("acme/shop"), connection.artifacts("acme/shop")
            latest, older = rows.page(10)
            other, own = hashlib.sha256().hexdigest(), artifacts.put(b"own")
            plain = Snapshot(other, 0, "", "", other, "PASS", 0, own, own, latest.created + 1)
            for names in ({"id": older.id}, *({it: latest.evidence} for it in ("id", "evidence", "commit"))):
                with pytest.raises(Forbidden):
                    rows.put(replace(plain, **names))
            for row in (latest, older):
                with pytest.raises(Forbidden):
                    rows.delete([row.id])
                assert not artifacts.delete(row.result)

        monkeypatch.setenv("AFTERSHOCK_STORE_TOKEN", tokens["read"])
        ok(laptop, "footprints", "pull")
        assert whole(laptop).read_bytes() == whole(shop).read_bytes()
        refusal(laptop, "pull", env={"AFTERSHOCK_STORE_TOKEN": "wrong"})


def test_the_sample_of_format_1_still_rules_a_test_out(shop):
    """Until format 1 is released, `RENEW_SAMPLE=1` records the sample anew. After that, never."""
    if os.getenv("RENEW_SAMPLE"):
        ok(shop, "tests", "--all", "--run")
        ok(shop, "footprints", "export", SAMPLE)
    ok(shop, "footprints", "import", SAMPLE)
    assert (counts(shop), selected_by_net(shop)) == ({"good": 2}, {NET})


@pytest.mark.parametrize("seed", range(3))
def test_large_shards_keep_who_ran_what(repo, tmp_path, seed):
    """Each test is fresh in one shard, and stale or missing in the others, which list it at another place."""
    chance, sample = random.Random(seed), codec.decode(SAMPLE.read_bytes())[0]
    ids, file = [f"t{number}" for number in range(300)], sample.files["prices.py"]
    entries, expected = codec.entries_of(file), defaultdict(set)
    for shard in range(3):
        listed = [it for place, it in enumerate(ids) if place // 100 == shard or chance.random() < seed / 2.1]
        own = {*ids[shard * 100 :][:100]}
        sets = [[], *(chance.sample(range(len(listed)), chance.choice((2, 90))) for _ in entries)]
        for name, places in zip(entries, sets[1:], strict=True):
            expected[name] |= own & {listed[it] for it in places}
        numbered = {name: replace(it, direct=place, lent=0) for place, (name, it) in enumerate(entries.items(), 1)}
        stored = replace(
            sample,
            tests=[codec.Test(it, "whole" if it in own else "stale", 1, 0, 0) for it in listed],
            files={"prices.py": replace(file, entries=codec.pack_entries(numbered), opened=0)},
            sets=[codec.pack_set(sum(1 << it for it in places)) for places in sets],
        )
        (tmp_path / str(shard)).write_bytes(codec.encode(stored))
    aftershock.import_footprints(*(tmp_path / it for it in "012"), repo=repo.path)
    merged = codec.decode(whole(repo).read_bytes())[0]
    for name, entry in codec.entries_of(merged.files["prices.py"]).items():
        assert {merged.tests[it].id for it in numbers_in(codec.set_of(merged, entry.direct))} == expected[name]
