"""Who gets in. The routes are taken from the application, so a new one is tested without being named here."""

import socket

import pytest

import aftershock
from aftershock.interfaces.server import routes, tokens
from aftershock.review.snapshots import surfaces
from aftershock.review.stores.interface import node_id

from servers.api import TOKEN, Server

READER, SHOP, ADMIN, OTHER = (f"{who}-0123456789abcdef" for who in ("reader", "shop", "admin", "other"))
ROUTES = [(method, route.path) for route in routes.router.routes for method in sorted(route.methods)]
ROUTES += [("GET", "/openapi.json"), ("HEAD", "/openapi.json")]
UNKNOWN = [("GET", "/"), ("GET", "/docs"), ("GET", "/health/"), ("OPTIONS", "/health"), ("PUT", "/v1/graph/write")]
# A route must be named here before a token that only reads may use it.
READING = {"health", "openapi.json", "get", "list", "follow", "count", "observations", "contents", "unused"}


@pytest.mark.parametrize(("method", "path"), ROUTES + UNKNOWN)
def test_a_missing_or_wrong_token_is_refused(server, method, path):
    wrong = ["", "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}0", f"Bearer {TOKEN.upper()}", TOKEN]
    for header in (None, *wrong, f"Basic {TOKEN}", b"Bearer \xff"):
        answer = server.request(method, path, token=None, headers={} if header is None else {"Authorization": header})
        assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_a_token_has_its_repository_and_its_access(server, method, path):
    def refused(token, repository):
        status = server.request(method, path, token=token, repository=repository, json={}).status_code
        assert status in (200, 403, 422)
        return status == 403

    writes = path.rpartition("/")[2] not in READING
    assert [refused(OTHER, name) for name in ("acme/shop", "acme/shop-two/x", "acme", "*")] == [True] * 4
    assert [refused(SHOP, "acme/shop"), refused(SHOP, "ACME/shop")] == [path.endswith("/purge")] * 2
    assert [refused(ADMIN, "acme/shop"), refused(TOKEN, "acme/shop"), refused(ADMIN, "acme")] == [False, False, True]
    assert [refused(READER, "acme/shop"), refused(SHOP, "acme/library")] == [writes] * 2


@pytest.mark.parametrize(
    "batch",
    [
        {"delete": [node_id("FILE", "a.py")]},
        {"prune": [node_id("FINDING", "a")]},
        {"unlink": [{"source": node_id("REVIEW", "1"), "relation": "PRODUCED"}]},
    ],
)
def test_a_batch_that_erases_takes_admin(server, batch):
    assert [server.post("/v1/graph/write", batch, token=it).status_code for it in (SHOP, ADMIN)] == [403, 200]


def test_a_jobs_token_does_all_that_a_job_does_and_erases_nothing(server, connection, repo, monkeypatch):
    def run(*args, token=SHOP):
        return repo.run(*args, env={"AFTERSHOCK_STORE_TOKEN": token})

    for name, value in (server.env | {"AFTERSHOCK_REPO_NAME": "acme/shop"}).items():
        monkeypatch.setenv(name, value)
    repo.commit({"tax.py": "def rate():\n    return 1\n", "cart.py": "import tax\n", "old.py": "import tax\n"})
    repo.git("switch", "-qc", "topic")
    for files in (
        {"tax.py": "def rate():\n    return 2\n", "test_it.py": "def test_it():\n    pass\n"},
        {"tax.py": None, "vat.py": "def rate():\n    return 2\n", "cart.py": "import vat\n", "old.py": None},
        {"cart.py": "def total():\n    pass\n"},
    ):
        repo.commit(files)
        for command in ("memory record --base main --pr 1 --author ann", "map export --store"):
            done = run(*command.split())
            assert (done.returncode, "warning" in done.stderr) == (0, False), done.stderr
    assert [run(*it.split()).returncode for it in ("check --base main", "memory sync", "memory learn")] == [0] * 3
    rows = connection.snapshots("acme/shop").page(10)
    assert sorted(map(surfaces.is_surface, rows)) == [False, True, True]

    memory = aftershock.export_memory(repo=repo.path)
    erasing = [("memory", "forget", "--author", "ann"), ("snapshots", "prune", "--keep", "0")]
    for command in erasing:
        done = run(*command)
        assert (done.returncode, done.stderr.count("\n"), "takes `admin`" in done.stderr) == (2, 1, True)
    latest = next(filter(surfaces.is_surface, rows))
    assert server.post("/v1/snapshots/delete", {"ids": [latest.id]}, token=SHOP).status_code == 403
    assert (aftershock.export_memory(repo=repo.path), connection.snapshots("acme/shop").page(10)) == (memory, rows)
    assert [run(*command, token=ADMIN).returncode for command in erasing] == [0, 0]
    assert "AUTHOR" not in aftershock.export_memory(repo=repo.path) and not aftershock.list_snapshots(repo=repo.path)


def test_the_document_has_every_route(server):
    paths = server.request("GET", "/openapi.json", token=OTHER, repository=None).json()["paths"]
    documented = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert documented == {route for route in ROUTES if route[1] != "/openapi.json"} >= {("POST", "/v1/graph/write")}


@pytest.mark.parametrize("repository", [None, "", ["acme/shop-two", "acme/shop"], "a\0b", "é" * 128])
def test_exactly_one_repository_is_named(server, repository):
    answer = server.post("/v1/graph/contents", {}, token=OTHER, repository=repository)
    assert (answer.status_code, answer.json()["code"]) == (422, "invalid")


@pytest.mark.parametrize(("token", "length", "status"), [("wrong", 99, 401), (READER, 99, 403), (TOKEN, 2**23, 413)])
def test_a_refusal_does_not_wait_for_the_body(server, token, length, status):
    head = f"POST /v1/graph/write?repository=a HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token}\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as client:
        client.sendall(f"{head}Content-Length: {length}\r\n\r\n".encode())
        assert client.recv(12) == f"HTTP/1.1 {status}".encode()


def test_the_log_is_json_and_has_no_token(server, name):
    server.request("GET", f"/{TOKEN}", token=OTHER[:-1])
    server.request("GET", f"/health?token={TOKEN}", repository=None)
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as client:
        client.sendall(f"Authorization: Bearer {TOKEN}\r\n\r\n".encode())
        assert client.recv(12) == b"HTTP/1.1 400"
    server.post("/v1/graph/list", {"type": "FILE"}, repository=name)
    event = server.wait_for(event="server_request", repository=name)
    assert (event["method"], event["route"], event["status"]) == ("POST", "/v1/graph/list", 200)
    assert "0123456789abcde" not in server.log.read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_tokens_file_as_editors_save_it(tmp_path, encoding):
    file = tmp_path / "tokens"
    file.write_bytes("a#1\tREAD\tacme/café  # the bot\r\n\r\n# old write *\r\nb write *".encode(encoding))
    known = tokens.configured(file)
    assert [known.grants(token) for token in (b"a#1", b"b", b"old", b"")] == [
        [tokens.Grant(tokens.Right.READ, "acme/café")],
        [tokens.Grant(tokens.Right.WRITE, "*")],
        [],
        [],
    ]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "does not start without a token"),
        ("# none yet\n", "does not start without a token"),
        ("a read *\nsecret write\n", "Line 2 of"),
        ("secret\n", "Line 1 of"),
        ("write secret *\n", "Line 1 of"),
        ("secret write acme/*\n", "is a pattern"),
        ("secreté write *\n", "is not ASCII"),
    ],
)
def test_it_does_not_start_without_valid_tokens(repo, content, said):
    repo.write({"tokens": content or ""})
    options = ["--tokens", "tokens"] if content else []
    done = repo.run("serve", "--port", "0", *options, env={"AFTERSHOCK_SERVER_TOKEN": " "})
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert said in done.stderr and "secret" not in done.stderr


def test_a_file_alone_is_enough_and_a_short_token_is_warned_of(tmp_path):
    (tmp_path / "tokens").write_text("short read *\n")
    with Server("--tokens", str(tmp_path / "tokens"), env={"AFTERSHOCK_SERVER_TOKEN": ""}) as server:
        assert [server.request("GET", "/health", token=it).status_code for it in ("short", TOKEN)] == [200, 401]
        assert "may be guessed" in server.wait_for(level="warning")["message"]
