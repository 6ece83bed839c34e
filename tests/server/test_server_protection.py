"""A token with `write` records reviews, and cannot make memory lose what another review found."""

import json

import pytest
from msgspec import to_builtins

import aftershock
from aftershock.review.stores.interface import node_id
from aftershock.support import clock

from servers.api import TOKEN, Server

WRITER = "writer-0123456789abcdef"
TITLE = "SQL injection"
A_REVIEW = {"ensure": [{"type": "REVIEW", "key": "2", "data": {}}]}


@pytest.fixture(scope="module")
def server():
    with Server(env={"AFTERSHOCK_SERVER_TOKENS": f"{WRITER} write *"}) as running:
        yield running


class Job:
    """Has recorded pull request 1, with one finding."""

    def __init__(self, server, repo, name):
        self.server, self.repo, self.name = server, repo, name
        repo.commit({"tax.py": "RATE = 1\n"})
        repo.git("switch", "-qc", "topic")
        repo.commit({"tax.py": "RATE = 2\n"})
        self.record(1)

    def record(self, pr, **changes):
        entry = {"title": TITLE, "rule": "sqli", "severity": "critical", "path": "tax.py", "line": 1} | changes
        return aftershock.record_review(pr=pr, base="main", entries=[entry], repo=self.repo.path)

    def post(self, path, body, token=WRITER):
        return self.server.post(f"/v1/{path}", body, token=token, repository=self.name)

    def node(self, type, **data):
        [node] = self.post("graph/list", {"type": type}).json()["items"]
        return node | {"data": node["data"] | data}

    def findings(self):
        return aftershock.show_memory(file="tax.py", repo=self.repo.path).findings

    def export(self):
        return aftershock.export_memory(repo=self.repo.path)


@pytest.fixture
def job(server, repo, name, monkeypatch):
    for variable, value in {"STORE_URL": server.url, "STORE_TOKEN": WRITER, "REPO_NAME": name}.items():
        monkeypatch.setenv(f"AFTERSHOCK_{variable}", value)
    return Job(server, repo, name)


def test_no_write_blanks_hides_or_disowns_a_finding(job):
    before, id = job.export(), job.node("FINDING")["id"]
    losses = [{"scanner": "x"}, {"rule": "x"}, {"title": " "}, {"paths": []}, {"reviews": [2]}, {"brought_by": []}]
    rewritings = [{"title": "x"}, {"severity": "info"}, {"state": "fixed"}, {"paths": ["x"]}, {"line": 9}]
    unlink = {"unlink": [{"source": id, "relation": "FOUND_IN"}]}
    batches = [
        *({"put": [job.node("FINDING", **it)]} | A_REVIEW for it in losses),
        *({"put": [job.node("FINDING", **it), job.node("REVIEW")]} for it in rewritings),
        {"put": [job.node("FINDING"), job.node("FINDING", state="dismissed", title="x")]},
        unlink,
        unlink | {"put": [job.node("FINDING")]},
        {"link": [{"source": id, "relation": "FOUND_IN", "target": node_id("FILE", "tax.py"), "weight": 0}]},
        {"put": [job.node("REVIEW", pushes=[])]},
        {"put": [job.node("RULE", name="x")]},
    ]
    assert [job.post("graph/write", it).status_code for it in batches] == [403] * len(batches)
    lowered = {"source": node_id("REVIEW", "1"), "relation": "PRODUCED", "target": id, "weight": 0}
    assert job.post("graph/write", {"link": [lowered]}).status_code == 200
    assert job.export() == before
    assert job.post("graph/write", batches[0], TOKEN).status_code == 200


def test_what_a_later_review_replaces_stays_in_the_findings_history(job):
    job.record(2, title="Builds a query", severity="low")
    [found] = job.findings()
    assert (found.title, found.severity, found.reviews) == ("Builds a query", "low", (1, 2))
    history = job.post("graph/observations", {"node": found.id, "limit": 9}).json()["items"]
    assert {it["source"]: it["content"] for it in history} == {"former title": TITLE, "former severity": "critical"}


def test_a_submitted_review_is_admitted_as_a_batch_is(job):
    def submitted(**changes):
        said = {"path": "tax.py", "line": 1, "scanner": "review", "rule": "sqli", "title": TITLE, "severity": "low"}
        said |= {field: stored[field] for field in ("definition", "code")}
        said |= {"category": "", "reviewed": True, "inherited": False}
        opinion = {"verdict": "PASS", "digest": "2", "sightings": [said | changes]}
        return {"push": {"pr": 2, "identity": "2"}, "opinion": opinion, "excerpt": {"files": {"tax.py": {}}}}

    before, stored = job.export(), job.node("FINDING")["data"]
    faulty = [{"title": " "}, {"line": -1}, {"title": "\0"}, {"rule": "x" * 30_000}]
    assert [job.post("graph/record", submitted(**it)).status_code for it in faulty] == [403, 422, 422, 422]
    assert job.export() == before
    assert job.post("graph/record", submitted(title=" "), TOKEN).json()["recorded"]["stored"]


def test_a_finding_is_still_dismissed_moved_fixed_and_reopened(job):
    [found] = job.findings()
    assert aftershock.dismiss_finding(found.id, reason="Constant", repo=job.repo.path).state == "dismissed"
    assert aftershock.dismiss_finding(found.id, undo=True, repo=job.repo.path).state == "open"
    job.repo.commit({"tax.py": "RATE = 3\n"})
    assert aftershock.record_review(pr=1, base="main", entries=[], repo=job.repo.path).fixed == 1
    job.repo.commit({"tax.py": "RATE = 2\n"})
    assert job.record(1).reopened == 1
    job.repo.git("branch", "-f", "main")
    job.repo.commit({"tax.py": None, "vat.py": "RATE = 2\n"})
    assert job.record(2, path="vat.py").new == 0


def test_an_import_adds_reviews_and_rewrites_no_finding(job, caplog):
    lines = [json.loads(line) for line in job.export().splitlines()]
    [finding] = [it for it in lines if it.get("type") == "FINDING"]
    finding["updated"] += 1
    finding["data"] |= {"title": "x", "state": "fixed", "reviews": [7]}
    assert aftershock.import_memory("\n".join(map(json.dumps, lines)).encode(), repo=job.repo.path)
    assert [(it.title, it.state, it.reviews) for it in job.findings()] == [(TITLE, "open", (1, 7))]
    assert "`admin` token" in caplog.text


def test_a_snapshot_is_neither_replaced_nor_passed_off_as_another(job):
    aftershock.check(base="main", repo=job.repo.path)
    [real] = aftershock.list_snapshots(repo=job.repo.path)
    other = to_builtins(real) | {"id": "1" * 64, "evidence": "2" * 64}
    forged = [{"commit": real.evidence}, {"evidence": real.id}, {"evidence": real.evidence, "verdict": "FAIL"}]
    assert [job.post("snapshots/put", other | it).status_code for it in forged] == [403] * 3
    job.post("snapshots/put", to_builtins(real) | {"result": real.recording})
    assert job.post("artifacts/delete", {"sha256": real.result}).json() == {"deleted": False}
    assert aftershock.list_snapshots(repo=job.repo.path) == (real,)
    assert job.post("snapshots/put", other | {"created": 2**52}).status_code == 200
    assert aftershock.list_snapshots(repo=job.repo.path)[0].created <= clock.now()
