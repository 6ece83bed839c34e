"""The routes as a bot uses them, with the OpenAPI document and no code of ours."""

import json

import jsonschema
import pytest

from aftershock.review.stores import wire
from aftershock.review.stores.interface import node_id

from servers.api import Server

A, B = node_id("FILE", "a"), node_id("FILE", "b")
FINDING = {"scanner": "bot", "rule": "r", "title": "t", "severity": "low"}
OUT = {"relation": "IMPORTS", "direction": "out"}


def node(type="FILE", key="a", data=None, **more):
    return {"type": type, "key": key, "data": {} if data is None else data, **more}


def test_the_documents_examples_record_a_review_that_the_command_line_shows(server, name, repo):
    document = server.request("GET", "/openapi.json").json()
    answers = {}
    for action in ("write", "get", "list", "follow", "count", "observations", "contents"):
        operation = document["paths"][path := f"/v1/graph/{action}"]["post"]
        asked, given = (
            it["content"]["application/json"] for it in (operation["requestBody"], operation["responses"]["200"])
        )
        jsonschema.validate(asked["example"], document | asked["schema"])
        answers[action] = server.post(path, asked["example"], repository=name).raise_for_status().json()
        jsonschema.validate(answers[action], document | given["schema"])
    assert [step["node"]["data"]["title"] for step in answers["follow"]["items"]] == ["Swallows errors"]
    env = server.env | {"AFTERSHOCK_REPO_NAME": name}
    [shown] = repo.json("memory", "show", "--rule", "bare-except", env=env)["findings"]
    assert (shown["path"], shown["line"], shown["reviews"]) == ("shop/jobs.py", 4, [12])


@pytest.mark.parametrize(
    ("batch", "status", "said"),
    [
        ({"put": [node(data=[])]}, 422, "$.put[0]"),
        ({"put": [node(data={"commits": "3"})]}, 422, "Expected `int`"),
        ({"put": [node(data={"commits": -1})]}, 422, "below 0"),
        ({"put": [node(data={"partners": {"b": 10**400}})]}, 422, "$.put[0]"),
        ({"put": [node(data={"colour": 1})]}, 422, "upgrade the server"),
        ({"put": [node("FINDING")]}, 422, "`scanner`"),
        ({"put": [node("FINDING", data=FINDING | {"severity": "dire"})]}, 422, "dire"),
        ({"put": [node("FINDING", data=FINDING | {"commit": "a\0"})]}, 422, "NUL"),
        ({"put": [node("FINDING", data=FINDING | {"title": "\ud800"})]}, 422, "not valid"),
        ({"put": [node(key="a\0")]}, 422, "$.put[0].key"),
        ({"put": [node(updated=2**63)]}, 422, "$.put[0].updated"),
        ({"put": [node(id=B)]}, 409, "another key"),
        ({"put": [node(revision=2**53)]}, 409, "Read it again"),
        ({"link": [{"source": A, "relation": "TOUCHED", "target": A}]}, 422, "from REVIEW to FILE"),
        ({"link": [{"source": A, "relation": "IMPORTS", "target": B}]}, 409, "is missing"),
        ({"link": [{"source": A, "relation": "IMPORTS", "target": A, "weight": -1}]}, 422, "weight"),
        ({"observe": [{"node": A, "source": "s" * 81, "kind": "k", "content": "c"}]}, 422, "source"),
        ({"links": []}, 422, "unknown field `links`"),
    ],
)
def test_what_a_reader_could_not_read_is_not_stored(server, name, store, batch, status, said):
    body = json.dumps({"ensure": [node()], **batch})
    answer = server.request("POST", "/v1/graph/write", content=body, repository=name)
    assert (answer.status_code, said in answer.json()["message"]) == (status, True), answer.text
    assert store.contents().nodes == []


def test_data_is_stored_on_one_line_as_an_export_needs_it(server, name, store):
    body = json.dumps({"put": [node(data={"gone": False, "commits": 2})]}, indent=2)
    server.request("POST", "/v1/graph/write", content=body, repository=name).raise_for_status()
    assert store.get([A])[A].data == '{"commits":2}'


@pytest.mark.parametrize(
    "body", [b"", b"{", b"\xff", b'{"put":[{"data":' + b"[" * 100_000, b'{"delete":["\xff"]}'], ids=len
)
def test_a_body_that_is_no_json(server, body):
    answer = server.request("POST", "/v1/graph/write", content=body)
    assert (answer.status_code, answer.json()["code"]) == (422, "invalid")


@pytest.mark.parametrize(
    ("field", "most"),
    [("ids", [A] * wire.MAX_IDS), ("hops", [OUT] * wire.MAX_HOPS), ("limit", wire.MAX_WALK), ("page_size", 10_000)],
)
def test_a_limit_is_named_when_it_is_passed(server, field, most):
    body = {"ids": [A], "hops": [OUT], "limit": 1}
    assert server.post("/v1/graph/follow", body | {field: most}).status_code == 200
    over, number = (most + most[:1], len(most)) if isinstance(most, list) else (most + 1, most)
    answer = server.post("/v1/graph/follow", body | {field: over})
    assert answer.status_code == 422 and f"<= {number} - at `$.{field}`" in answer.json()["message"]


def test_a_body_of_unstated_length_is_bounded_too(server):
    def spaced(mebibytes):
        return server.request("POST", "/v1/graph/write", content=iter([b" " * (mebibytes * 2**20 - 2), b"{}"]))

    assert spaced(4).status_code == 200
    assert (spaced(5).status_code, "4 MiB" in spaced(5).json()["message"]) == (413, True)


def test_no_edge_is_missed_when_weights_change_between_pages(server, name):
    files = [node(key=str(number)) for number in range(10)]
    targets = [node_id("FILE", file["key"]) for file in files]

    def weigh(order):
        edges = [{"source": A, "relation": "IMPORTS", "target": id, "weight": n} for n, id in enumerate(order)]
        server.post("/v1/graph/write", {"ensure": [node(), *files], "link": edges}, repository=name).raise_for_status()

    seen, after = [], ""
    while after is not None:
        weigh(targets := targets[::-1])
        body = {"ids": [A], "hops": [OUT], "limit": 99, "page_size": 3, "after": after}
        page = server.post("/v1/graph/follow", body, repository=name).json()
        seen, after = [*seen, [step["node"]["id"] for step in page["items"]]], page["next"]
    assert (list(map(len, seen)), {id for page in seen for id in page}) == ([3, 3, 3, 1], set(targets))


def test_an_artifact_stays_in_its_repository(server, name):
    stored = server.request("POST", "/v1/artifacts/put", content=b"\xffsecret", repository=name).json()
    assert server.post("/v1/artifacts/get", stored, repository=name).content == b"\xffsecret"
    other = server.post("/v1/artifacts/get", stored, repository=f"{name}/other")
    assert (other.status_code, other.json()["code"]) == (404, "no_artifact")


@pytest.mark.parametrize(("method", "path", "status"), [("GET", "/v2/graph/get", 404), ("GET", "/v1/graph/get", 405)])
def test_an_unknown_route_points_to_the_document(server, method, path, status):
    answer = server.request(method, path)
    assert (answer.status_code, "/openapi.json" in answer.json()["message"]) == (status, True)


def test_the_default_store_is_a_local_file_and_the_default_address_loopback(server, repo):
    started = server.wait_for(event="server_started")
    assert started["store"] == str(server.folder / "aftershock/memory.db")
    assert started["url"].startswith("http://127.0.0.1:")
    with Server(cwd=repo.path) as inside:
        inside.post("/v1/graph/write", {"ensure": [node(key="a.py")]}, repository="default").raise_for_status()
        inside.process.terminate()
        assert inside.process.wait(60) == 0
    assert '"key":"a.py"' in repo.run("memory", "export").stdout


def test_what_keeps_it_from_starting_is_one_line(server, repo):
    repo.write({"notes.txt": "Not a database, whatever it is named for.\n"})
    for arguments, url, said in [
        (["--port", str(server.port)], "", "Address already in use. Choose another"),
        (["--port", str(server.port)], server.url, "own address"),
        (["--port", "0", "--host", ""], "", "--host is empty"),
        (["--port", "0"], "notes.txt", "is damaged"),
    ]:
        done = repo.run("serve", *arguments, env={"AFTERSHOCK_SERVER_TOKEN": "t" * 16, "AFTERSHOCK_STORE_URL": url})
        assert (done.returncode, done.stderr.count("\n"), said in done.stderr) == (2, 1, True), done.stderr


def test_a_faulty_bucket_keeps_it_from_starting(repo):
    env = {"AFTERSHOCK_SERVER_TOKEN": "t" * 16, "AFTERSHOCK_ARTIFACT_URL": "ftp://artifacts.invalid"}
    done = repo.run("serve", "--port", "0", env=env)
    assert (done.returncode, "Set AFTERSHOCK_ARTIFACT_URL" in done.stderr) == (2, True)


def test_a_missing_extra_names_its_install_command(repo):
    repo.write({"fastapi.py": "raise ImportError('No module named fastapi')\n"})
    done = repo.run("serve", env={"PYTHONPATH": str(repo.path)})
    assert (done.returncode, "pip install '.[server]'" in done.stderr) == (2, True)
