"""A store that is down never blocks a merge, and what it missed is sent later."""

import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import aftershock
from aftershock.review import outbox
from aftershock.support import clock

from servers import api, s3

pytestmark = pytest.mark.heavy

CHECK = ("check", "--base", "main", "--format", "json")
RECORD = ("memory", "record", "--pr", "3", "--base", "main")
TOKEN = "t0ken-of-the-store"
NO_STORE = {"AFTERSHOCK_STORE_URL": "ftp://nowhere"}


class Refusing(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_error(self.server.status, explain=str(self.headers))

    do_PUT = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def faulty_port(request):
    """Gives a port of our own that refuses connections, never answers, or answers with a status."""

    def start(fault):
        if isinstance(fault, int):
            server = ThreadingHTTPServer(("127.0.0.1", 0), Refusing)
            server.status = fault
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            request.addfinalizer(lambda: (server.shutdown(), server.server_close()))
            return server.server_port
        own = socket.socket()
        request.addfinalizer(own.close)
        own.bind(("127.0.0.1", 0))
        if fault == "hanging":
            own.listen()
        return own.getsockname()[1]

    return start


def leading_to(kind, port):
    address = f"http://127.0.0.1:{port}"
    keys = {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": TOKEN}
    return {
        "postgres": {"AFTERSHOCK_STORE_URL": f"postgresql://ci:{TOKEN}@127.0.0.1:{port}/memory"},
        "d1": {"AFTERSHOCK_STORE_URL": "d1://a/b", "CLOUDFLARE_API_BASE_URL": address, "AFTERSHOCK_STORE_TOKEN": TOKEN},
        "server": {"AFTERSHOCK_STORE_URL": address, "AFTERSHOCK_STORE_TOKEN": TOKEN},
        "bucket": {"AFTERSHOCK_ARTIFACT_URL": "s3://artifacts", "AWS_ENDPOINT_URL": address, **keys},
    }[kind]


def assert_survives(shop, env, words=""):
    expected = shop.check(snapshot=False)
    done = shop.run(*CHECK, env={"AFTERSHOCK_STORE_TIMEOUT": "0.5"} | env)
    assert (done.returncode, done.stdout) == (1, aftershock.dumps(expected))
    [line] = done.stderr.splitlines()
    assert line.startswith("aftershock: warning: context_graph_persist_failed: The snapshot is kept") and words in line
    assert TOKEN not in line and s3.SECRET not in line
    assert (len(shop.unsent()), shop.snapshots()) == (1, ())

    aftershock.sync_memory(repo=shop.path)
    assert (shop.unsent(), aftershock.replay(shop.head, repo=shop.path)) == ([], expected)


@pytest.mark.parametrize(
    ("kind", "fault"),
    [("postgres", "refused"), ("postgres", "hanging")]
    + [(kind, fault) for kind in ("d1", "server", "bucket") for fault in ("refused", "hanging", 401, 503)],
)
def test_a_check_outlives_a_fault_of_the_network(shop, store, faulty_port, kind, fault):
    assert_survives(shop, leading_to(kind, faulty_port(fault)))


@pytest.mark.parametrize(("fault", "in_doubt"), [("refused", False), (503, True)])
def test_only_a_write_that_was_sent_may_have_been_stored(shop, faulty_port, fault, in_doubt):
    done = shop.run(*CHECK, env=leading_to("server", faulty_port(fault)) | {"AFTERSHOCK_STORE_TIMEOUT": "3"})
    assert "is kept" in done.stderr and ("may or may not" in done.stderr) == in_doubt


@pytest.mark.parametrize(
    ("env", "words"),
    [
        (NO_STORE, "no store for ftp://"),
        ({"AFTERSHOCK_STORE_URL": ".git/HEAD/memory.db"}, "Cannot create"),
        ({"AFTERSHOCK_STORE_TIMEOUT": "soon"}, "a number of seconds"),
        ({"AFTERSHOCK_ARTIFACT_URL": "shop/tax.py"}, "cannot be used"),
        ({"AFTERSHOCK_ARTIFACT_URL": "gs://artifacts"}, "cannot go to gs://"),
    ],
)
def test_a_check_outlives_a_wrong_setting(shop, store, env, words):
    assert_survives(shop, env, words)


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"AWS_SECRET_ACCESS_KEY": TOKEN}, "refused the key"),
        ({"AFTERSHOCK_ARTIFACT_URL": f"s3://key:{TOKEN}@artifacts"}, "s3://BUCKET/PREFIX"),
    ],
)
def test_a_check_outlives_a_wrong_setting_of_a_real_bucket(shop, store, bucket, env, words):
    assert_survives(shop, env | {"AFTERSHOCK_STORE_TIMEOUT": "30"}, words)


def test_a_bucket_is_not_opened_without_a_key_or_in_the_clear(monkeypatch):
    from aftershock.review.stores import s3 as buckets

    monkeypatch.setattr(buckets, "S3Store", lambda *_, **__: pytest.fail("it was opened"))
    with pytest.raises(aftershock.AftershockError, match="needs a key"):
        buckets.S3Bucket("s3://artifacts", "shop")
    for name, value in (leading_to("bucket", 1) | {"AWS_ENDPOINT_URL": "http://bucket.invalid"}).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(aftershock.AftershockError, match="not encrypted"):
        buckets.S3Bucket("s3://artifacts", "shop")


@pytest.mark.parametrize(
    ("kind", "module", "extra"), [("postgres", "psycopg", "postgres"), ("bucket", "obstore", "s3")]
)
def test_a_check_outlives_a_missing_extra(shop, store, faulty_port, tmp_path, kind, module, extra):
    (tmp_path / f"{module}.py").write_text("raise ImportError('it is not installed')")
    path = os.pathsep.join(filter(None, (str(tmp_path), os.getenv("PYTHONPATH"))))
    env = {"PYTHONPATH": path, "AFTERSHOCK_STORE_TIMEOUT": "30"}
    assert_survives(shop, leading_to(kind, faulty_port("refused")) | env, f"pip install '.[{extra}]'")


def test_the_failure_is_an_event_and_a_folder_that_cannot_keep_it_is_no_obstacle(shop):
    done = shop.run(*CHECK, "--log-format", "json", env=NO_STORE | {"AFTERSHOCK_DATA_DIR": ".git/HEAD"})
    *_, completed, failed, said = map(json.loads, done.stderr.splitlines())
    assert (done.returncode, completed["event"]) == (1, "context_graph_completed")
    assert (failed["event"], failed["subject"]) == ("context_graph_persist_failed", "snapshot")
    assert "nor can it be kept" in said["message"]


class Reviews:
    def __init__(self, shop, monkeypatch):
        self.shop, self._monkeypatch = shop, monkeypatch

    def record(self, *titles, down=False, **options):
        entries = [{"title": title, "severity": "HIGH", "path": "shop/tax.py", "line": None} for title in titles]
        with self._monkeypatch.context() as outage:
            if down:
                outage.setenv("AFTERSHOCK_STORE_URL", NO_STORE["AFTERSHOCK_STORE_URL"])
            done = aftershock.record_review(
                pr=3, base="main", entries=entries, keep=True, repo=self.shop.path, **options
            )
        assert (done.kept, done.stored) == (down, not down)

    def states(self):
        found = aftershock.show_memory(file="shop/tax.py", repo=self.shop.path).findings
        return {it.title: it.state for it in found}

    def sync(self):
        aftershock.sync_memory(repo=self.shop.path)


@pytest.fixture
def reviews(shop, monkeypatch):
    return Reviews(shop, monkeypatch)


def test_kept_reviews_give_the_memory_that_a_sound_store_would_have(shop, store_url, reviews, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: 1_800_000_000_000)
    exports = []
    for down in (False, True):
        monkeypatch.setenv("AFTERSHOCK_REPO_NAME", f"shop-{down}")
        shop.git("switch", "-q", "topic")
        reviews.record("Rounds down", author="ann", down=down)
        shop.write(
            {"shop/tax.py": "def rate():\n    return 3\n", "shop/mail.py": None, "caf\udce9.py": "import shop\n"}
        )
        reviews.record("Is not cached", down=down)
        shop.git("stash", "-qu")
        shop.git("switch", "-q", "main")
        kept = {file: file.read_bytes() for file in shop.unsent()}
        reviews.sync()
        exports.append(aftershock.export_memory(repo=shop.path))
    assert len(kept) == 2 and exports[0] == exports[1]
    assert reviews.states() == {"Rounds down": "fixed", "Is not cached": "open"}


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_write_that_is_sent_again_adds_nothing(shop, store, reviews, is_committed):
    for number in range(2):
        (shop.commit if is_committed else shop.write)({"shop/tax.py": f"def rate():\n    return {number + 5}\n"})
        reviews.record(f"Doubt {number}", down=True)
    shop.run(*CHECK, env=NO_STORE)
    kept = {file: file.read_bytes() for file in shop.unsent()}
    assert "Sent 3 of 3 kept writes" in shop.run("memory", "sync").stderr
    assert reviews.states() == {"Doubt 0": "fixed", "Doubt 1": "open"}
    before = aftershock.export_memory(repo=shop.path), shop.snapshots()
    for file, content in kept.items():  # as if the first sync had died before it deleted them
        file.write_bytes(content)
    reviews.sync()
    assert (aftershock.export_memory(repo=shop.path), shop.snapshots()) == before


@pytest.mark.parametrize("push", ["commit", "force", "working tree"])
def test_an_older_kept_push_does_not_undo_a_newer_one(shop, store, reviews, push):
    reviews.record("Rounds down", down=True)
    if push == "force":
        shop.git("reset", "-q", "--hard", "main")
    (shop.write if push == "working tree" else shop.commit)({"shop/tax.py": "def rate():\n    return 3\n"})
    reviews.record("Is not cached")
    reviews.sync()
    assert (reviews.states(), shop.unsent()) == ({"Is not cached": "open"}, [])


@pytest.mark.parametrize(
    ("kind", "fault", "code"),
    [("postgres", "refused", 0), ("postgres", "hanging", 0), ("server", 413, 2), ("server", 429, 0)]
    + [(kind, *it) for kind in ("d1", "server") for it in (("refused", 0), (503, 0), (401, 2), (403, 2), (404, 2))],
)
def test_record_fails_unless_a_retry_may_store_the_review(shop, faulty_port, kind, fault, code):
    env = leading_to(kind, faulty_port(fault)) | {"AFTERSHOCK_STORE_TIMEOUT": "10" if code else "1"}
    done = shop.run(*RECORD, env=env)
    assert (done.returncode, done.stderr.count("\n"), len(shop.unsent())) == (code, 1, 1), done.stderr


def test_record_fails_on_a_wrong_setting_and_sync_sends_it_once_that_is_mended(shop, postgres_url, faulty_port):
    plain = leading_to("server", faulty_port(503))
    wrong = [
        NO_STORE,
        plain | {"AFTERSHOCK_STORE_TOKEN": ""},
        plain | {"AFTERSHOCK_STORE_URL": plain["AFTERSHOCK_STORE_URL"].replace("http:", "https:")},
        {"AFTERSHOCK_STORE_URL": ".git/HEAD"},
        {"AFTERSHOCK_STORE_URL": f"{postgres_url}_missing"},
        {"AFTERSHOCK_STORE_URL": postgres_url.replace("admin", "nobody")},
    ]
    for env in wrong:
        done = shop.run(*RECORD, env=env | {"AFTERSHOCK_STORE_TIMEOUT": "30"})
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert "Sent 6 of 6" in shop.run("memory", "sync", env={"AFTERSHOCK_STORE_URL": postgres_url}).stderr


def test_forget_erases_this_machines_copies_even_while_the_store_is_down(shop, reviews, monkeypatch):
    def traces():
        files = (file for file in (shop.path / ".git/aftershock").rglob("*") if file.is_file())
        return sorted(file.suffix for file in files if b"zq-" in file.read_bytes().lower())

    aftershock.record_review(pr=1, base="main", author="zq-old@example.invalid", repo=shop.path)
    for author in ("Zq-Zoë", "ann"):
        reviews.record(down=True, author=author)
    kept = shop.unsent()[0]
    for name in (".0a.tmp", "9-cut.review"):  # as a run that was killed leaves one, and a full disk
        kept.with_name(name).write_bytes(kept.read_bytes()[:-20])
    shop.write({".mailmap": "Zq-Zoë <zq-old@example.invalid>\n"})
    assert traces() == [".db", ".review", ".review", ".tmp"]
    assert shop.run("memory", "forget", "--author", "zq-zoë", env=NO_STORE).returncode == 2
    assert traces() == [] and b'"ann"' in shop.unsent()[1].read_bytes()


def test_record_goes_on_and_sync_fails_while_the_store_is_down(shop, store, faulty_port):
    done = shop.run(*RECORD, "--author", "ann", env=leading_to("postgres", faulty_port("refused")))
    assert done.returncode == 0 and "not recorded yet" in done.stdout and "context_graph_persist_failed" in done.stderr
    assert shop.run("memory", "sync", env=NO_STORE).returncode == 2
    assert "Set AFTERSHOCK_STORE_URL" in shop.run("memory", "sync", env={"AFTERSHOCK_STORE_URL": ""}).stderr
    aftershock.forget_author("Ann", repo=shop.path)
    assert "Sent 1 of 1" in shop.run("memory", "sync").stderr
    assert "AUTHOR" not in aftershock.export_memory(repo=shop.path)


def test_a_write_that_cannot_be_sent_stays_and_holds_no_other_back(shop, store, reviews):
    shop.run(*CHECK, env=NO_STORE)
    reviews.record("Damaged", down=True)
    reviews.record("Rounds down", down=True)
    shop.unsent()[1].write_bytes(b"{")
    done = shop.run("memory", "sync", env={"AFTERSHOCK_ARTIFACT_URL": "gs://artifacts"})
    assert done.returncode == 2 and "is damaged" in done.stderr and "Sent 1 of 3" in done.stderr
    assert (reviews.states(), len(shop.unsent())) == ({"Rounds down": "open"}, 2)


def test_writes_that_the_server_always_refuses_wait_and_the_rest_are_sent(shop, reviews, monkeypatch):
    many = [os.urandom(200).hex() for _ in range(2000)]
    monkeypatch.setenv("AFTERSHOCK_STORE_URL", NO_STORE["AFTERSHOCK_STORE_URL"])
    entries = [{"title": title, "severity": "low", "path": "shop/mail.py", "line": None} for title in many]
    aftershock.record_review(pr=1, base="main", entries=entries, keep=True, repo=shop.path)
    for pr in (1, 2, 3):
        shop.check(pr=pr, repo_name="another")
    aftershock.record_review(pr=2, base="main", keep=True, repo_name="another", repo=shop.path)
    refused = {file: file.read_bytes() for file in shop.unsent()}
    reviews.record("Rounds down", down=True)
    shop.check(pr=3)

    with api.Server("--max-body", "1", env={"AFTERSHOCK_SERVER_TOKENS": f"{TOKEN} write shop"}) as server:
        monkeypatch.setenv("AFTERSHOCK_STORE_URL", server.url)
        monkeypatch.setenv("AFTERSHOCK_STORE_TOKEN", TOKEN)
        done = shop.run("memory", "sync")
        assert done.returncode == 2 and "Sent 2 of 7" in done.stderr, done.stderr
        assert all(words in done.stderr for words in (min(refused).name, "--max-body", "and 2 more", "'another'"))
        assert (reviews.states(), [it.pr for it in shop.snapshots()]) == ({"Rounds down": "open"}, [3])
        assert {file: file.read_bytes() for file in shop.unsent()} == refused
    with api.Server() as server:
        assert "Sent 5 of 5" in shop.run("memory", "sync", env=server.env).stderr


def test_a_review_that_cannot_be_worked_out_again_holds_no_other_back(shop, store, reviews):
    shop.commit({"shop/mail.py": "def post():\n    pass\n"})
    reviews.record("Lost", down=True)
    lost = shop.git("rev-parse", "HEAD^{tree}")
    shop.git("reset", "-q", "--hard", "HEAD^")
    reviews.record("Rounds down", down=True)
    (shop.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    done = shop.run("memory", "sync")
    assert done.returncode == 2 and "git fsck" in done.stderr and "Sent 1 of 2" in done.stderr
    assert (reviews.states(), len(shop.unsent())) == ({"Rounds down": "open"}, 1)


def test_writes_that_use_up_the_time_go_behind_the_rest(shop, store, faulty_port):
    for pr in range(1, 5):
        shop.run(*CHECK, "--pr", str(pr), env=NO_STORE)
    before = [file.read_bytes() for file in shop.unsent()]
    hanging = leading_to("bucket", faulty_port("hanging")) | {"AFTERSHOCK_STORE_TIMEOUT": "0.3"}
    assert shop.run("memory", "sync", env=hanging).returncode == 2
    assert [file.read_bytes() for file in shop.unsent()] in (before[1:] + before[:1], before[2:] + before[:2])


def test_a_review_that_an_earlier_release_kept_is_still_sent(shop, store, reviews):
    """The sample is never regenerated. It names the commits of `shop`, and holds an edit of that working tree."""
    sample = (Path(__file__).parent / "formats/kept-1.review").read_bytes()
    shop.write({".git/aftershock/unsent/1-sample.review": sample})
    reviews.sync()
    found = aftershock.show_memory(author="ann", repo=shop.path).findings
    expected = {("rounding", "shop/tax.py::rate", 2), ("untested", "shop/tax.py::fee", 5)}
    assert {(it.rule, it.definition, it.line) for it in found} == expected
    assert shop.unsent() == []


def test_a_kept_review_waits_for_its_commit(shop, store, reviews, make_repo, monkeypatch):
    reviews.record("Rounds down", down=True)
    (other := make_repo("other")).commit()
    monkeypatch.setenv("AFTERSHOCK_DATA_DIR", str(shop.path / ".git/aftershock"))
    assert "Fetch it" in other.run("memory", "sync").stderr
    other.git("fetch", "-q", str(shop.path), "topic")
    assert "Sent 1 of 1" in other.run("memory", "sync").stderr
    assert reviews.states() == {"Rounds down": "open"}


@pytest.mark.parametrize("bound", ["MAX_FILES", "MAX_BYTES"])
def test_a_full_outbox_refuses_and_drops_nothing(shop, store, reviews, monkeypatch, caplog, bound):
    reviews.record("Rounds down", down=True)
    with monkeypatch.context() as outage:
        outage.setenv("AFTERSHOCK_STORE_URL", NO_STORE["AFTERSHOCK_STORE_URL"])
        for pr in (1, 2, 2):
            shop.check(pr=pr)
        assert len(shop.unsent()) == 3
        outage.setattr(outbox, bound, 3 if bound == "MAX_FILES" else sum(it.stat().st_size for it in shop.unsent()))
        shop.check(pr=2)  # takes its own place
        assert "it is full" not in caplog.text
        shop.check(pr=3)
        assert "The snapshot is not stored" in caplog.text
        with pytest.raises(aftershock.AftershockError, match="it is full"):
            reviews.record("Is not cached", down=True)
    reviews.sync()
    assert ([it.pr for it in shop.snapshots()], reviews.states()) == ([2, 1], {"Rounds down": "open"})
