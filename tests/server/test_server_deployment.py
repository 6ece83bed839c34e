"""What docs/guides/stores.md says to do, taken from that page and done."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import aftershock

import programs
from servers import postgres
from servers.api import TOKEN, Server

SETUP = "scripts/setup-stores"
PAGE = (programs.ROOT / "docs/guides/stores.md").read_text("utf-8")


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.fixture
def shop(repo):
    repo.commit({"tax.py": "def rate():\n    return 1\n", ".gitignore": "memory.*\nsnapshots\n"})
    repo.git("checkout", "-q", "-b", "change")
    repo.commit({"tax.py": "def rate():\n    return 2\n"})
    return repo


def review(shop, pr, env):
    """Gives the evidence of its snapshot."""
    done = shop.run("memory", "record", "--base", "main", "--pr", str(pr), env=env)
    assert (done.returncode, done.stderr) == (0, "")
    return shop.json("check", "--base", "main", "--pr", str(pr), env=env)["evidence"]


@contextmanager
def nginx(folder, servers):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
    command = [programs.program("openssl", SETUP), *request.split(), "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    port = postgres.free_port()
    ours = {":8081": f":{servers[0].port}", ":8082": f":{servers[1].port}", " 443 ": f" 127.0.0.1:{port} "}
    ours["/etc/aftershock"] = str(folder)
    site = re.sub("|".join(ours), lambda found: ours[found[0]], block("nginx"))
    scratch = "".join(f"{it}_temp_path {it};" for it in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    alone = "daemon off; master_process off; pid pid; events {}" + " user root;" * (os.geteuid() == 0)
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {scratch}\n{site} }}")
    with subprocess.Popen([programs.program("nginx", SETUP), "-p", folder, "-c", "nginx.conf", "-e", "log"]) as process:
        try:
            while True:
                assert process.poll() is None
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            yield f"https://127.0.0.1:{port}"
        finally:
            process.kill()


def test_two_servers_behind_tls_outlive_one_of_them_and_the_database(shop, postgres_server, tmp_path):
    for statement in block("sql").replace("'PASSWORD'", repr(postgres.PASSWORD)).splitlines():
        postgres.execute(postgres_server.url(), statement)
    store = {"AFTERSHOCK_STORE_URL": postgres_server.url("reviews", "aftershock")}
    with Server(env=store) as one, Server(env=store) as two, nginx(tmp_path, [one, two]) as url:
        env = {"AFTERSHOCK_STORE_URL": url, "AFTERSHOCK_STORE_TOKEN": TOKEN}
        assert "CERTIFICATE_VERIFY_FAILED" in shop.run("memory", "show", env=env).stderr
        env["SSL_CERT_FILE"] = str(tmp_path / "cert.pem")
        evidence = review(shop, 1, env)
        one.kill()
        postgres_server.stop()
        try:
            down = two.request("GET", "/health")
        finally:
            postgres_server.start()
        assert (down.status_code, "127.0.0.1" in down.text, two.request("GET", "/health").status_code) == (
            503,
            False,
            200,
        )
        review(shop, 2, env)
        assert shop.json("memory", "show", "--file", "tax.py", env=env)["files"][0]["reviews"] == 2
        assert shop.json("replay", evidence, env=env)["evidence"] == evidence
        assert "PostgreSQL" in two.log.read_text() and postgres.PASSWORD not in two.log.read_text()
    postgres_server.drop_database(store["AFTERSHOCK_STORE_URL"])
    postgres.execute(postgres_server.url(), "DROP ROLE aftershock")


@pytest.mark.parametrize("row", ["PostgreSQL", "SQLite", "Any"])
def test_a_backup_of_a_running_server_restores_memory_and_snapshots(shop, tmp_path, request, monkeypatch, row):
    backup, restore = re.search(rf"^\| {row}.*? \| `(.*)` \| `(.*)` \|$", PAGE, re.MULTILINE).groups()
    folders = [Path(sys.executable).parent, programs.search_path()]
    old, new = str(tmp_path / "old.db"), str(tmp_path / "new.db")
    if row == "PostgreSQL":
        database = request.getfixturevalue("postgres_server")
        old, new, folders = database.new_database(), database.new_database(), [postgres.binaries(), *folders]
    if row == "SQLite":
        programs.program("sqlite3", SETUP)

    def run(command, place, env):
        env = os.environ | env | {"URL": place, "FILE": place, "PATH": os.pathsep.join(map(str, folders))}
        subprocess.run(command, shell=True, cwd=shop.path, env=env, check=True)

    with Server(env={"AFTERSHOCK_STORE_URL": old}) as server:
        evidence = review(shop, 1, server.env)
        before = shop.run("memory", "export", env=server.env).stdout
        run(backup, old, server.env)
    monkeypatch.setenv("AFTERSHOCK_STORE_URL", new)
    run(restore, new, {})
    assert '"REVIEW"' in before and aftershock.export_memory(repo=shop.path) == before
    assert shop.json("replay", evidence)["evidence"] == evidence
