"""Orbit's limits, paging and errors."""

import pytest
from orbit_shop import CALLS, DEFINITIONS, FAILING, FILES, PASSING, ids, notes

from aftershock import AftershockError
from aftershock.support.web import Client, WebError

from standins.orbit import PATH
from standins.server import Reply


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(project, monkeypatch):
    clock = Clock()
    project.orbit.clock = clock.monotonic
    monkeypatch.setattr("aftershock.forges.orbit.queries.time", clock)
    return clock


def with_callers(project, paths, each):
    """The shop, with more callers of `Rate`."""
    more = [(path, "Function", f"p{at}.F{n}", n + 1, n + 1) for at, path in enumerate(paths) for n in range(each)]
    calls = [(it[2], "shop.Rate") for it in more]
    return project.start(FILES | dict.fromkeys(paths, "x\n"), DEFINITIONS + more, CALLS + calls)


def test_short_and_empty_pages_are_not_the_end(project):
    expected = project.start().check(FAILING)
    project.orbit.hidden = 1999
    assert project.check().fingerprints == expected.fingerprints


def test_many_files_and_callers_are_batched_and_paged(project):
    report = with_callers(project, [f"more/f{n}.go" for n in range(120)], 10).check(PASSING)
    assert len(report.radius) == 1201


def test_long_paths_are_batched_by_size(project):
    paths = [f"{'é' * 100}/{'b' * 200}/f{n}.go" for n in range(90)]
    assert len(with_callers(project, paths, 1).check(PASSING).radius) == 91


def test_a_batch_with_more_rows_than_can_be_skipped_is_split(project, clock):
    with_callers(project, ["a.go", "b.go"], 300)
    project.orbit.hidden = 10_500
    report = project.check(PASSING)
    assert "more callers than can be read" in notes(report)  # the 601 of `Rate` alone
    assert {it.id.partition("::")[0] for it in report.radius} >= {"a.go", "b.go"}

    project.orbit.index(
        project.repo,
        [*DEFINITIONS, *((f"{p}.go", "Function", f"{p}.F{n}", n + 1, n + 1) for p in "ab" for n in range(300))],
        [*CALLS, ("a.F0", "shop.Rate"), ("b.F299", "shop.Rate")],
    )
    clock.sleep(60)
    report = project.check()
    assert ids(report.radius) == ["a.go::F0", "b.go::F299", "shop/cart.go::Cart.Total"]
    assert "more callers" not in notes(report)


def test_a_long_walk_keeps_to_60_queries_a_minute(project, clock):
    chain = [("deep.go", "Function", f"F{n}", n + 1, n + 1) for n in range(70)]
    calls = [("F0", "shop.Round"), *((f"F{n + 1}", f"F{n}") for n in range(69)), ("shop.TestTotal", "F69")]
    report = project.start(FILES | {"deep.go": "x\n"}, DEFINITIONS + chain, CALLS + calls).check(FAILING)
    assert ids(report.uncovered) == ["shop/cart.go::Close", "shop/cart.go::Refund"]
    assert (project.orbit.throttled, clock.now) == (0, 60)


def test_a_walk_that_is_cut_does_not_pass(project, monkeypatch):
    monkeypatch.setattr("aftershock.forges.orbit.walk.MOST_DEFINITIONS", 2)
    report = project.start().check(PASSING)
    assert (report.uncovered, report.verdict) == ((), "WARN")


def test_a_path_stays_text_in_a_query(project):
    paths = ["it's.go", "back\\slash.go", "new\nline.go", "{x}'] RETURN d.go", "naïve 😀.go"]
    assert {it.path for it in with_callers(project, paths, 1).check(PASSING).radius} == {*paths, "shop/cart.go"}


def test_callers_in_other_projects_are_left_out(project):
    for node in project.start().orbit.nodes.values():
        node["project_id"] = 8 if node.get("name") == "Refund" else 7
    assert ids(project.check(FAILING).radius) == ["shop/cart.go::Close"]


@pytest.mark.parametrize("reply", [Reply(429, b"Retry later", {"Retry-After": 0}), Reply(504), "drop"])
def test_a_passing_fault_leaves_no_trace(project, reply):
    expected = project.start().check(FAILING)
    project.gitlab.fail("POST", PATH, reply, skip=3)
    assert project.check() == expected


@pytest.mark.parametrize(
    ("reply", "fix"),
    [
        (Reply(400, {"code": "compile_error", "message": "expected JSON"}), "19.6"),
        (Reply(401), "read_api"),
        (Reply(402, {"code": "quota_exhausted", "message": "no quota"}), "Credits"),
        (Reply(403), "Premium"),
        (Reply(404), "turned on"),
        (Reply(200, b"<html>"), "cannot be read"),
        (Reply(200, {"result": {"nodes": []}}), "cannot be read"),
    ],
)
def test_a_refusal_names_its_fix(project, reply, fix):
    project.start().gitlab.fail("POST", PATH, reply, skip=3)
    with pytest.raises(AftershockError, match=fix) as caught:
        project.check(PASSING)
    assert "\n" not in str(caught.value)


def test_outside_ci_the_project_comes_from_the_remote(project, monkeypatch):
    for name in project.gitlab.variables().keys() - {"GITLAB_TOKEN"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GITLAB_HOST", project.gitlab.url)
    project.start().repo.git("remote", "add", "origin", f"{project.gitlab.url}/acme/shop.git")
    assert project.check(FAILING).verdict == "FAIL"
    monkeypatch.delenv("GITLAB_TOKEN")
    with pytest.raises(AftershockError, match="Set GITLAB_TOKEN"):
        project.check()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"graph": "other"}, "no graph"),
        ({"graph": "native", "pinned": "x"}, "Add --graph"),
        ({"coverage": "x"}, "Leave"),
    ],
)
def test_options_that_do_not_fit_are_refused(project, options, message):
    with pytest.raises(AftershockError, match=message):
        project.start().check(**options)


@pytest.mark.parametrize(
    "query",
    [
        {"query_type": "traversal"},
        "MATCH (f:File) RETURN f",
        "MATCH (f:File {project_id: 7}) RETURN count(*)",
        "MATCH (f:File {project_id: '7'}) RETURN f",
        "MATCH (f:File {project_id: 7}) RETURN f LIMIT 1001",
        "MATCH (f:File {project_id: 7}) RETURN f SKIP 10001",
        "MATCH (f:File) WHERE f.path = 'a' OR f.path = 'b' RETURN f",
        "MATCH (f:File) WHERE f.path = 'a\nb' RETURN f",
        "MATCH (f:File {project_id: 7})-[:EXTENDS]->(d:Definition) RETURN f",
        pytest.param(f"MATCH (f:File) WHERE f.path IN {['a'] * 101} RETURN f", id="101 texts"),
        pytest.param(f"MATCH (f:File) WHERE f.id IN {[1] * 501} RETURN f", id="501 ids"),
        pytest.param(f"MATCH (f:File) WHERE f.path = '{'a' * 32768}' RETURN f", id="too long"),
    ],
)
def test_the_stand_in_refuses_what_orbit_does(project, query):
    with Client("GitLab", project.gitlab.url, project.gitlab.token) as client, pytest.raises(WebError, match="400"):
        client.send("POST", PATH, json={"query": query, "response_format": "raw"})
