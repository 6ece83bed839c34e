"""The commands on every kind of store, many repositories in one, and moving between any two."""

import itertools
import json
import os
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

import aftershock
from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review import stores
from aftershock.review.memory import export, merge
from aftershock.review.stores.counted import Counted
from aftershock.review.stores.interface import Contents

from file_graphs import file, fill
from servers.fixtures import KINDS

EXPORT = Path(__file__).parent / "formats/export-1.jsonl"
SAMPLE = export.loaded(EXPORT.read_bytes(), "the sample")


@pytest.mark.heavy
def test_the_commands_work_alike(project, store_url):
    def run(*arguments, **options):
        done = project.repo.run(*arguments, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    project.merged(1, {"shop/jobs.py": "# note\n" + project.jobs}, entries=[project.entry(line=5)], author="zebedee")
    project.branch("work", {"shop/jobs.py": "# note\n" + project.jobs.replace("None", "0")})
    recording = "memory", "record", "--base", "main", "--pr", "2", "--author", "zebedee", "--findings", "-"
    assert run(*recording, stdin=json.dumps([project.entry(line=5)])).endswith("1 file touched, 1 finding.\n")
    assert "Swallows errors" in run("context", "--base", "main")
    [finding] = project.repo.json("memory", "show", "--file", "shop/jobs.py")["findings"]
    assert finding["reviews"] == [1, 2]
    run("memory", "dismiss", finding["id"], "--reason", "On purpose")
    assert "Swallows errors" not in run("context", "--base", "main")
    assert "zebedee" in project.export()
    assert run("memory", "forget", "--author", "Zebedee") == "Forgot the author.\n"
    assert ("zebedee" in project.export(), project.database.exists()) == (False, False)


def test_clones_share_a_memory_and_other_repositories_do_not(make_project, store_url):
    shop, clone, other = map(make_project, ("one", "two", "three"))
    shop.repo.git("remote", "add", "origin", "https://ci:token@example.invalid/Acme/Shop.git")
    clone.repo.git("remote", "add", "origin", "git@example.invalid:acme/shop")
    other.repo.git("remote", "add", "origin", "https://example.invalid/other/shop")
    shop.record(1, entries=[shop.entry()])
    before = shop.export()
    assert (clone.export(), other.show(file="shop/jobs.py").findings) == (before, ())
    assert other.record(1, entries=[other.entry()]).new == 1
    assert aftershock.forget_author("ann", repo=other.repo.path)
    assert shop.export() == before


SHOP = {"origin": "https://example.invalid/acme/shop.git"}


@pytest.mark.parametrize(
    ("remotes", "env", "name"),
    [
        ({}, {}, "project"),
        ({"origin": "/srv/git/Shop.git/"}, {}, "shop"),
        ({"origin": "ssh://git@example.invalid:2222/acme/team/shop.git/"}, {}, "acme/team/shop"),
        ({"origin": "git@example.invalid:me/shop.git", "upstream": SHOP["origin"]}, {}, "acme/shop"),
        (SHOP, {"AFTERSHOCK_REPO_NAME": " Mine ", "GITHUB_REPOSITORY": "acme/shop"}, "mine"),
        ({}, {"GITHUB_REPOSITORY": "Acme/Shop"}, "acme/shop"),
        ({"origin": "https://example.invalid/me/shop"}, {"GITHUB_REPOSITORY": "acme/shop"}, "acme/shop"),
        (SHOP, {"CI_PROJECT_PATH": "acme/shop", "CI_MERGE_REQUEST_PROJECT_PATH": "big/store"}, "big/store"),
        (SHOP, {"CI_PROJECT_PATH": "acme/pipelines"}, "acme/shop"),
    ],
)
def test_a_repositorys_name(project, use_store, monkeypatch, remotes, env, name):
    url = use_store("sqlite")
    for remote, address in remotes.items():
        project.repo.git("remote", "add", remote, address)
    for variable, value in env.items():
        monkeypatch.setenv(variable, value)
    aftershock.sync_memory(repo=project.repo.path)
    with closing(stores.connect(url, write=False)) as connection:
        assert len(connection.graph(name).all("FILE")) == 3


@pytest.mark.parametrize(
    ("written", "made"),
    [
        ("{}/a%20b.db", "a%20b.db"),
        ("file://{}/a%20b.db", "a b.db"),
        ("file://localhost{}/m.db", "m.db"),
        ("FILE:{}/m.db", "m.db"),
        ("sqlite:///{}/m.db", "m.db"),
        ("sqlite:m.db", "m.db"),
        ("sqlite://m.db", "m.db"),
        ("~/m.db", "m.db"),
        ("{}", "memory.db"),
        ("new/", "new/memory.db"),
        ("sqlite://", None),
        ("sqlite:///:memory:", None),
        ("file:m.db?mode=ro", None),
        ("file:m%00.db", None),
        ("postgresql:/me:sesame@db/name", None),
        ("me:sesame@db/name", None),
        ("'postgresql://me:sesame@db/name'", None),
        ("jdbc:postgresql://db/name?password=sesame", None),
        ("host=db password=sesame", None),
        ("$STORE", None),
        ("mysql://me:sesame@db/name", None),
        ("10.0.0.5:8080", None),
        ("memory.example.com:8443/aftershock", None),
    ],
)
def test_a_file_is_named_in_the_usual_ways_and_a_mistyped_url_is_none(project, tmp_path, monkeypatch, written, made):
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("AFTERSHOCK_STORE_URL", written.format(folder))
    if made:
        aftershock.sync_memory(repo=project.repo.path)
        assert (folder / made).is_file()
        return
    with pytest.raises(MemoryUnavailable, match="AFTERSHOCK_STORE_URL") as caught:
        aftershock.import_memory(EXPORT, repo=project.repo.path)
    assert (os.listdir(folder), "sesame" in str(caught.value)) == ([], False)


def test_beside_a_token_a_host_without_a_scheme_is_no_file(project):
    def sync(url):
        return project.repo.run("memory", "sync", env={"AFTERSHOCK_STORE_URL": url, "AFTERSHOCK_STORE_TOKEN": "t"})

    done = sync("memory.example.com")
    assert (done.returncode, "https://" in done.stderr, project.repo.git("status", "--short")) == (2, True, "")
    assert [sync(path).returncode for path in ("team.db", "team.sqlite3", "./memory.example.com")] == [0] * 3


@pytest.mark.parametrize(("source", "target"), list(itertools.permutations(KINDS, 2)))
def test_memory_moves_between_any_two(project, use_store, source, target):
    use_store(source)
    aftershock.import_memory(EXPORT, repo=project.repo.path)
    exported = project.export()
    use_store(target)
    assert project.export() != exported
    aftershock.import_memory(exported.encode(), repo=project.repo.path)
    assert project.export() == exported == EXPORT.read_text(encoding="utf-8")
    assert project.show(author="ann").author.severities == {"high": 1}


def test_an_import_takes_odd_text_alike(project, store_url):
    odd = replace(SAMPLE.observations[0], source="s" * 3000, kind="k\0", content="a\0\n" + "b" * 3000)
    content = export.dumped(replace(SAMPLE, observations=[odd]))
    assert [bool(aftershock.import_memory(content, repo=project.repo.path)) for _ in range(2)] == [True, False]
    [stored] = export.loaded(project.export().encode(), "it").observations
    assert (stored.source, stored.kind, stored.content) == ("s" * 64, "k\\x00", "a\\x00 " + "b" * 493 + "…")
    with pytest.raises(aftershock.AftershockError, match=r"Line 2 .* NUL"):
        named = Contents([file("a\0")], [], [])
        aftershock.import_memory(export.dumped(named), repo=project.repo.path)


class Small(Counted):
    """Takes five items at a time, and fails after some writes."""

    def __init__(self, store, writes=-1):
        super().__init__(store, Counter())
        self.max_items, self.writes = 5, writes

    def write(self, batch):
        assert len(batch.put) + len(batch.link) + len(batch.observe) <= self.max_items
        if not self.writes:
            raise MemoryUnavailable("Gone.")
        self.writes -= 1
        super().write(batch)


def test_an_import_in_parts_can_be_repeated_wherever_it_stopped(store_url):
    with closing(stores.connect(store_url, write=True)) as connection:
        total = merge.merge(whole := Small(connection.graph("whole")), SAMPLE)
        assert (total, merge.merge(whole, SAMPLE)) == (EXPORT.read_text(encoding="utf-8").count("\n") - 1, 0)
        for writes in range(1, -(-total // 5)):
            store = connection.graph(f"stopped-{writes}")
            with pytest.raises(MemoryUnavailable):
                merge.merge(Small(store, writes), SAMPLE)
            assert 0 < merge.merge(Small(store), SAMPLE) < total
            assert store.contents() == whole.contents()


def test_an_import_in_parts_goes_on_after_another_writer(use_store, monkeypatch):
    with closing(stores.connect(use_store("sqlite"), write=True)) as connection:
        store, write = Small(connection.graph("one")), connection.graph("one").write
        findings = [node for node in SAMPLE.nodes if node.type == "FINDING"]

        def raced(batch):
            if findings and findings[0] in batch.put:
                write(replace(batch, put=[findings.pop(0)], link=[], observe=[]))
            write(batch)

        monkeypatch.setattr(store, "write", raced)
        merge.merge(store, SAMPLE)
        assert (findings, export.dumped(store.contents())) == ([], EXPORT.read_bytes())


def test_an_export_that_another_writer_overtakes_is_valid_and_the_next_completes_it(use_store, monkeypatch):
    with closing(stores.connect(use_store("sqlite"), write=True)) as connection:
        busy, copy = Small(source := connection.graph("busy")), connection.graph("copy")
        merge.merge(source, SAMPLE)
        page, names = busy.page, (f"n{number}" for number in itertools.count())
        monkeypatch.setattr(busy, "page", lambda *at: fill(source, (next(names), next(names))) or page(*at))
        overtaken = export.loaded(export.dumped(busy.contents()), "the export")
        assert len(overtaken.edges) < len(source.contents().edges)
        for contents in (Contents(overtaken.nodes, [], []), overtaken, source.contents()):
            merge.merge(copy, replace(contents, nodes=[replace(node, revision=0) for node in contents.nodes]))
        assert export.dumped(copy.contents()) == export.dumped(source.contents())
