"""The store behind an `https://` or `http://` URL. What all stores share is in the contract suite."""

import json
import socket
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

import aftershock
from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review import stores
from aftershock.review.stores import wire
from aftershock.review.stores.interface import Batch, Conflict, Edge, Hop, Node, Observation, node_id
from aftershock.support import web

from servers.api import TOKEN, Server

FINDINGS = [{"title": "Too low", "severity": "high", "path": "tax.py", "line": 2}]


def file(path):
    return Node(node_id("FILE", str(path)), "FILE", str(path))


@pytest.fixture
def change(repo, server, name, monkeypatch):
    repo.commit({"tax.py": "def rate():\n    return 1\n"})
    repo.git("checkout", "-q", "-b", "change")
    repo.commit({"tax.py": "def rate():\n    return 2\n"})
    (repo.path / ".git/findings.json").write_text(json.dumps(FINDINGS))
    for variable, value in (server.env | {"AFTERSHOCK_REPO_NAME": name}).items():
        monkeypatch.setenv(variable, value)
    return repo


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr(web, "_FIRST_PAUSE", 0.001)


@contextmanager
def relay(server, meddle):
    """Passes requests on. `meddle(path, forward)` gives the answer, or None to drop the connection."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            answer = meddle(self.path, lambda: server.request("POST", self.path, content=body, repository=None))
            if answer is not None:
                self.send_response(answer.status_code)
                self.end_headers()
                self.wfile.write(answer.content)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}"
        listener.shutdown()


def losing_the_first_write(*, lands, meanwhile=lambda: None):
    lost = []

    def meddle(path, forward):
        if not ("/write" in path or "/record" in path) or lost:
            return forward()
        lost.append(lands and forward().raise_for_status())
        meanwhile()
        return None

    return meddle


@pytest.mark.parametrize("lands", [True, False])
def test_a_review_whose_answer_was_lost_lands_once(server, change, store, monkeypatch, no_pauses, lands):
    with relay(server, losing_the_first_write(lands=lands)) as url:
        monkeypatch.setenv("AFTERSHOCK_STORE_URL", url)
        recorded = aftershock.record_review(
            pr=7, author="ann", base="main", findings=change.path / ".git/findings.json", repo=change.path
        )
    [review] = store.all("REVIEW")
    assert (recorded.stored, review.revision, len(json.loads(review.data)["pushes"])) == (not lands, 1, 1)
    assert ([it.revision for it in store.all("FINDING")], len(store.observations(file("tax.py").id, 9))) == ([1, 1], 1)


def recorded_through(server, repo, monkeypatch, pr, refusal=None):
    """What was recorded, and the last word of each request's route."""
    routes = []

    def meddle(path, forward):
        routes.append(path.partition("?")[0].rpartition("/")[2])
        return httpx.Response(refusal) if refusal and routes[-1] == "record" else forward()

    with relay(server, meddle) as url:
        monkeypatch.setenv("AFTERSHOCK_STORE_URL", url)
        return aftershock.record_review(pr=pr, base="main", entries=FINDINGS, repo=repo.path), routes


def test_a_review_is_one_request_even_beside_the_findings_of_other_branches(server, change, monkeypatch):
    for pr in (1, 2, 3):
        change.git("checkout", "-q", "-b", f"topic{pr}", "main")
        change.commit({"tax.py": f"def rate():\n    return -{pr}\n\ndef only{pr}():\n    return print()\n"})
        recorded, routes = recorded_through(server, change, monkeypatch, pr)
        assert (recorded.findings, recorded.fixed, routes) == (3, 0, ["record"])


def test_the_server_asks_for_what_it_was_not_told(server, change, monkeypatch):
    change.commit({"new.py": "def only():\n    return print()\n"})
    recorded_through(server, change, monkeypatch, 1)
    change.git("checkout", "-q", "-b", "other", "main")
    change.git("branch", "-qD", "change")  # its commit is still there, and on no branch
    change.commit({"tax.py": "def rate():\n    return 3\n"})
    recorded, routes = recorded_through(server, change, monkeypatch, 2)
    assert (recorded.stored, recorded.fixed, routes) == (True, 0, ["record", "record"])


@pytest.mark.parametrize("refusal", [404, 413, 422])
def test_a_server_that_does_not_take_a_review_is_sent_the_batch(server, change, monkeypatch, refusal):
    recorded, routes = recorded_through(server, change, monkeypatch, 1, refusal)
    assert (recorded.new, routes[0], routes[-1]) == (2, "record", "write")


def test_another_writers_work_is_not_taken_for_our_own(server, store, name, no_pauses):
    def other_writer():
        store.write(Batch(put=[file("a")]))

    lossy = losing_the_first_write(lands=False, meanwhile=other_writer)
    with relay(server, lossy) as url, closing(stores.connect(url, write=True)) as ours, pytest.raises(Conflict):
        ours.graph(name).write(Batch(put=[file("a"), file("b")]))


def test_what_is_over_a_limit_comes_whole(server, store, name, monkeypatch):
    files = [file(number) for number in range(20)]
    ids, hops = [it.id for it in files], [Hop("IMPORTS", "out"), Hop("IMPORTS", "in", 1)]
    edges = [Edge(a, "IMPORTS", b, (i * j) % 3) for i, a in enumerate(ids) for j, b in enumerate(ids[:4])]
    said = [Observation(ids[0], "s", "k", f"line {number}", number // 2) for number in range(20)]
    store.write(Batch(ensure=files, link=edges, observe=said))
    monkeypatch.setattr(wire, "MAX_PAGE", 7)
    monkeypatch.setattr(wire, "MAX_IDS", 6)

    def answers(it):
        walks = [it.follow(ids, hops, limit) for limit in (0, 5, 30, 2**31 - 1)]
        walks = [[(edge.weight, node) for edge, node in walk] for walk in walks] + [set(walks[-1])]
        histories = [it.observations(ids[0], limit) for limit in (9, 2**31 - 1)]
        return walks, histories, it.get([*ids, "no id"]), it.all("FILE"), it.count(ids, hops), it.contents()

    with closing(stores.connect(str(server.folder / "aftershock/memory.db"), write=False)) as direct:
        assert answers(store) == answers(direct.graph(name))
    monkeypatch.setattr(wire, "MAX_WALK", 10)
    with pytest.raises(MemoryUnavailable, match="more than the 10 rows"):
        store.follow(ids, hops, 2**31 - 1)


def test_more_than_a_real_page(store):
    files = [file(number) for number in range(wire.MAX_PAGE + 1)]
    hub, ids = files[0].id, [it.id for it in files]
    store.write(Batch(ensure=files, link=[Edge(id, "IMPORTS", hub) for id in ids]))
    found = store.follow([hub], [Hop("IMPORTS", "in")], 2**31 - 1)
    assert {len(it) for it in (found, store.get(ids), store.all("FILE"), store.contents().edges)} == {len(files)}


def test_a_write_that_is_too_large_says_so(store):
    with pytest.raises(MemoryUnavailable, match=r"413 .*4 MiB.*--max-body"):
        store.write(Batch(ensure=[file(f"{number}{'x' * 9000}") for number in range(600)]))


@pytest.mark.parametrize(
    ("env", "said"),
    [
        ({"AFTERSHOCK_STORE_TOKEN": ""}, "AFTERSHOCK_STORE_TOKEN is not set"),
        ({"AFTERSHOCK_STORE_TOKEN": "wrong-0123456789abcdef"}, "Check AFTERSHOCK_STORE_TOKEN"),
        ({"AFTERSHOCK_STORE_TOKEN": "two 0123456789abcdef"}, "has a space"),
        ({"AFTERSHOCK_STORE_TOKEN": "other-0123456789abcdef"}, "not for the repository"),
        ({"AFTERSHOCK_STORE_URL": "https://"}, "is not valid"),
        ({"AFTERSHOCK_STORE_URL": "{url}/v1"}, "is the address of `aftershock serve`"),
    ],
)
def test_a_wrong_setting_is_a_warning_for_context_and_an_error_for_memory(server, change, env, said):
    env = {name: value.format(url=server.url) for name, value in env.items()}
    for arguments, code in ((["context", "--base", "main"], 0), (["memory", "show"], 2)):
        done = change.run(*arguments, env=env)
        assert (done.returncode, said in done.stderr) == (code, True), done.stderr
        assert "0123456789abcdef" not in done.stdout + done.stderr


def test_plain_http_beyond_loopback_needs_consent(monkeypatch):
    """To connect sends nothing."""
    monkeypatch.setenv("AFTERSHOCK_STORE_TOKEN", TOKEN)
    for url in ("http://localhost:1", "http://[::1]:1", "http://127.0.0.2", "https://memory.invalid"):
        stores.connect(url, write=True).close()
    for url in ("http://memory.invalid", "HTTP://127.0.0.1.invalid", "http://localhost@memory.invalid"):
        with pytest.raises(MemoryUnavailable, match="AFTERSHOCK_STORE_ALLOW_HTTP=1"):
            stores.connect(url, write=True)
    monkeypatch.setenv("AFTERSHOCK_STORE_ALLOW_HTTP", "1")
    stores.connect("http://memory.invalid", write=True).close()


def test_a_proxy_is_not_given_the_token_for_loopback(server, change):
    asked = []
    with relay(server, lambda path, forward: asked.append(path)) as proxy:
        done = change.run("memory", "show", env={"http_proxy": proxy, "no_proxy": "", "NO_PROXY": ""})
    assert (done.returncode, asked) == (0, [])


def test_a_server_that_never_answers_is_not_waited_for(monkeypatch):
    monkeypatch.setenv("AFTERSHOCK_STORE_TOKEN", TOKEN)
    monkeypatch.setenv("AFTERSHOCK_STORE_TIMEOUT", "0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        connection = stores.connect(f"http://127.0.0.1:{silent.getsockname()[1]}", write=False)
        with closing(connection), pytest.raises(MemoryUnavailable, match=r"did not answer in 0\.1 s"):
            connection.graph("a").all("FILE")


def test_requests_join_the_clients_trace(change):
    trace, tracing = "4bf92f3577b34da6a3ce929d0e0e4736", {"OTEL_TRACES_EXPORTER": "console"}
    with Server(env=tracing) as server:
        done = change.run("memory", "show", env=server.env | tracing | {"TRACEPARENT": f"00-{trace}-{'1' * 16}-01"})
        server.process.terminate()
        server.process.wait(60)
        log = server.log.read_text()
    assert done.returncode == 0 and f'"trace_id": "{trace}"' in log
    assert '"name": "server.request"' in log and f'"trace_id": "0x{trace}"' in log and TOKEN not in log
