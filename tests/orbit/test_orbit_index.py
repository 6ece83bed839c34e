"""An index that is empty, partial, changing or elsewhere; pinned evidence; and replay."""

import gzip
import hashlib
import json

import pytest
from orbit_shop import CALLS, CART, DEFINITIONS, FAILING, FILES, PASSING, TAX, ids, notes

import aftershock
from aftershock import AftershockError

from standins.orbit import PATH
from standins.server import Reply


def test_an_empty_index_is_exit_2_with_the_way_out(project):
    project.start().orbit.empty()
    project.repo.write({"README.md": "Even for prose\n"})
    done = project.run()
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "is empty" in done.stderr
    assert "push a commit to the default branch" in done.stderr


@pytest.mark.parametrize("answered", range(1, 8))
def test_an_index_that_empties_at_any_point_of_a_run_gives_no_verdict(project, answered):
    project.start().orbit.after(answered, project.orbit.empty)
    with pytest.raises(AftershockError, match=r"Orbit's index .* indexed again"):
        project.check(FAILING)


@pytest.mark.parametrize("answered", [2, 3])
def test_an_index_that_is_empty_for_one_query_gives_no_verdict(project, answered):
    """A top-level call from a test would make this a PASS, were the other callers lost."""
    project.start(calls=[*CALLS, ("shop/cart_test.go", "shop.Round")]).orbit.after(answered, project.orbit.empty)
    project.orbit.after(answered, project.reindex)
    with pytest.raises(AftershockError, match="changed while it was being read"):
        project.check(FAILING)


def test_an_index_that_empties_in_mid_run_is_waited_for(project, monkeypatch):
    expected = project.start().check(FAILING)
    monkeypatch.setenv("AFTERSHOCK_ORBIT_WAIT", "0.06")
    project.orbit.after(3, project.orbit.empty)
    project.orbit.after(6, project.reindex)
    done = project.run("--format", "json")
    assert (done.returncode, done.stdout) == (1, aftershock.dumps(expected))
    assert "changed while it was being read; asking again" in done.stderr


def test_the_wait_is_bounded(project, monkeypatch):
    pauses = []
    monkeypatch.delenv("AFTERSHOCK_ORBIT_WAIT")
    project.start().orbit.empty()
    monkeypatch.setattr("aftershock.forges.orbit.time", type("Clock", (), {"sleep": pauses.append}))
    with pytest.raises(AftershockError, match="is empty"):
        project.check(PASSING)
    assert (sum(pauses), len(project.orbit.queries)) == (180, 7)


def _lose_a_file(project):
    project.orbit.index(project.repo, DEFINITIONS, CALLS, without=["README.md"])


def _lose_the_edges(project):
    project.orbit.edges.clear()


def _swap_one_row(project):
    next(node for node in project.orbit.nodes.values() if node.get("name") == "Refund")["commit_sha"] = "1" * 40


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(_lose_a_file, "has 3 of the 4 files"), (_lose_the_edges, "no definitions"), (_swap_one_row, "several commits")],
)
def test_a_partial_index_never_passes(project, damage, cause):
    damage(project.start())
    with pytest.raises(AftershockError, match=cause):
        project.check(PASSING)


def test_files_that_git_does_not_export_are_not_waited_for(project):
    files = FILES | {".gitattributes": "/extra export-ignore\r\n", "extra/a.go": "a\n"}
    report = project.start(files, without=["extra/a.go"]).check(PASSING)
    assert (report.verdict, "extra/a.go is export-ignore" in notes(report)) == ("PASS", True)


def _move_on(project, files):
    """The change is a branch from the base, and Orbit has indexed a later commit of main."""
    project.start().repo.git("switch", "-qc", "topic")
    project.repo.commit(FAILING | {"README.md": "Ours\n"})
    project.repo.git("switch", "-q", "main")
    project.repo.commit(files)
    project.reindex()
    project.repo.git("switch", "-q", "topic")


def test_an_index_at_another_commit_serves_if_the_changed_source_is_the_same(project):
    _move_on(project, {"shop/cart.go": CART + "// more\n", "README.md": "Theirs\n"})
    report = project.check()
    assert (report.verdict, len(report.uncovered)) == ("FAIL", 3)
    assert f"not at the base {project.base[:12]}" in notes(report)
    assert "1 other source file differs" in notes(report)


def test_a_test_that_only_the_later_commit_has_does_not_count(project):
    _move_on(project, {"shop/tax_test.go": "Close()\n"})
    project.orbit.index(project.repo, DEFINITIONS, [*CALLS, ("shop/tax_test.go", "shop.Close")])
    assert len(project.check().uncovered) == 3


def test_an_index_past_the_base_with_other_text_asks_for_a_rebase_at_once(project, monkeypatch):
    monkeypatch.setenv("AFTERSHOCK_ORBIT_WAIT", "0.06")
    _move_on(project, {"shop/tax.go": "// more\n" + TAX})
    with pytest.raises(AftershockError, match=r"'shop/tax\.go' is not as in the base .* Rebase"):
        project.check()
    assert len(project.orbit.queries) == 2


def test_an_index_before_the_base_is_waited_for(project, monkeypatch):
    monkeypatch.setenv("AFTERSHOCK_ORBIT_WAIT", "0.06")
    project.start().repo.commit({"shop/tax.go": TAX + "// more\n"})
    project.orbit.after(2, project.reindex)
    assert project.check({"shop/tax.go": PASSING["shop/tax.go"] + "// more\n"}).verdict == "PASS"


def test_a_shallow_pipeline_fetches_the_indexed_commit_and_posts_the_report(project, make_repo):
    _move_on(project, {"shop/cart.go": CART + "// more\n"})
    clone = make_repo("clone")
    clone.git("remote", "add", "origin", project.repo.path.as_uri())
    clone.git("fetch", "-q", "--depth=2", "origin", "topic")
    clone.git("checkout", "-q", "FETCH_HEAD")
    merge_request = project.gitlab.open(1, clone.git("rev-parse", "HEAD"), base=project.base)
    arguments = ("check", "--graph", "orbit", "--format", "markdown")
    local = clone.run(*arguments, "--base", project.base, "--head", "HEAD")
    assert (local.returncode, local.stderr) == (1, "")

    assert clone.run(*arguments, "--publish", env=project.gitlab.variables(1)).returncode == 1
    [note] = merge_request.comments
    assert (local.stdout.strip() in note.body, merge_request.labels) == (True, ["blast-radius::high"])


def test_an_indexed_commit_that_cannot_be_had_gives_no_verdict(project):
    for node in project.start().orbit.nodes.values():
        node["commit_sha"] = "1" * 40
    with pytest.raises(AftershockError, match=f"git fetch origin {'1' * 40}"):
        project.check(PASSING)


def test_replay_needs_no_orbit_and_the_evidence_holds_each_exchange(project, tmp_path):
    project.start().repo.write(FAILING)
    file = tmp_path / "change.evidence"
    done = project.run("--record", str(file), "--format", "markdown")
    asked = project.gitlab.requests.copy()
    again = project.repo.run("replay", str(file), "--format", "markdown", cwd=tmp_path)
    assert (again.returncode, again.stdout, again.stderr) == (1, done.stdout, "")
    assert project.gitlab.requests == asked

    inputs = json.loads(gzip.decompress(file.read_bytes().partition(b"\n")[2]).splitlines()[1])
    exchanged = [(it.json["query"], json.dumps(project.gitlab.handle(it).body)) for it in asked]
    assert [(it["query"], it["response"]) for it in inputs["orbit"]["queries"]] == [
        tuple(hashlib.sha256(text.encode()).hexdigest() for text in pair) for pair in exchanged
    ]
    assert (inputs["orbit"]["commit"], inputs["requires"]) == (project.base, ["orbit"])


def test_replay_takes_another_policy_and_verifies_what_git_can(project, tmp_path):
    file = tmp_path / "change.evidence"
    project.start().check(PASSING, record=file, hops=0)
    (tmp_path / "wide.toml").write_text("hops = 5\n")
    assert ids(aftershock.replay(file, config=tmp_path / "wide.toml").radius) == ["shop/cart.go::Cart.Total"]
    done = project.repo.run("replay", str(file), "--verify")
    assert (done.returncode, "not verified: the graph" in done.stderr) == (0, True)
    assert project.repo.write(FAILING).run("replay", str(file), "--verify").returncode == 2


@pytest.mark.parametrize("outage", ["empty", "no credits", "down"])
def test_pinned_evidence_of_this_change_stands_in(project, monkeypatch, outage):
    monkeypatch.setenv("AFTERSHOCK_HTTP_PATIENCE", "0")
    project.start().repo.write(FAILING)
    arguments = ("--pinned", "pin.evidence", "--record", "pin.evidence", "--format", "json")
    live = json.loads(project.run(*arguments).stdout)  # the file need not exist yet
    if outage == "empty":
        project.orbit.empty()
    else:
        project.gitlab.fail("POST", PATH, Reply(402 if outage == "no credits" else 503), times=9)
    done = project.run(*arguments)
    pinned = json.loads(done.stdout)
    assert (done.returncode, pinned["fingerprints"]) == (1, live["fingerprints"])
    assert "evidence that was pinned" in pinned["limitations"][0]["message"]
    assert project.run(*arguments).stdout == done.stdout


def test_pinned_evidence_is_judged_by_todays_policy_and_survives_a_commit(project, tmp_path):
    file = tmp_path / "pin.evidence"
    assert project.start().check(FAILING, record=file, hops=0).verdict == "WARN"
    project.repo.git("switch", "-qc", "topic")
    head = project.repo.commit()
    project.orbit.empty()
    report = project.check(head="HEAD", pinned=file)
    assert (report.verdict, report.head) == ("FAIL", head)


@pytest.mark.parametrize("other", ["content", "one more file", "base", "damaged", "missing"])
def test_pinned_evidence_of_anything_else_is_refused(project, tmp_path, other):
    file = tmp_path / "pin.evidence"
    project.start().check(PASSING, record=file)
    project.orbit.empty()
    {
        "content": lambda: project.repo.write(FAILING),
        "one more file": lambda: project.repo.write({"shop/cart.go": None}),
        "base": lambda: project.repo.git("commit", "-q", "--allow-empty", "-m", "next"),
        "damaged": lambda: file.write_bytes(file.read_bytes()[:-9]),
        "missing": file.unlink,
    }[other]()
    with pytest.raises(AftershockError, match=r"is empty.* indexed again.* --pinned does not serve"):
        project.check(pinned=file)


def test_a_live_index_wins_over_pinned_evidence(project, tmp_path):
    project.start().check(PASSING, record=tmp_path / "pin.evidence")
    assert "pinned" not in notes(project.check(pinned=tmp_path / "pin.evidence"))
