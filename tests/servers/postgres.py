"""A real PostgreSQL on loopback, for tests and benchmarks.

with Postgres() as server:
    url = server.new_database()
    server.restart()
"""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg

PASSWORD = "pg-secret-word"


def binaries():
    """The folder of the server's programs, which Debian keeps off the PATH. None without them."""
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    return next((it.parent for it in [*on_path, *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[::-1]]), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def unprivileged():
    """Options for `subprocess`: these servers refuse to run as root."""
    return {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def wait_for(url, process, log):
    deadline = time.monotonic() + 120
    while True:
        try:
            return psycopg.connect(url).close()
        except psycopg.OperationalError:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)


class Postgres:
    """Runs until its `with` block ends. Like most, it asks for a password and does not sort text by its bytes."""

    def __init__(self, *, durable=False):
        """Unless `durable`, it does not wait for the disk, which only a benchmark would notice."""
        self._durable, self._process, self._numbers = durable, None, itertools.count(1)
        self.port = free_port()

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self.data, self.log = self.folder / "data", self.folder / "log"
        (self.folder / "password").write_text(PASSWORD)
        if unprivileged():
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        options = "--username=admin --pwfile=password --auth=scram-sha-256 --no-sync --encoding=UTF8 --locale=C"
        command = [binaries() / "initdb", *options.split(), "--locale-provider=icu", "--icu-locale=en-US", self.data]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **unprivileged())
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def start(self):
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        settings.append(f"fsync={'on' if self._durable else 'off'}")
        command = [binaries() / "postgres", "-D", self.data, *(f"--{setting}" for setting in settings)]
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **unprivileged())
        wait_for(self.url(), self._process, self.log)

    @property
    def pid(self):
        return self._process.pid

    def stop(self, *, crash=False):
        """After a crash, the next start recovers from the log."""
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._process.wait(120)

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    def url(self, database="postgres", user="admin"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """Its URL."""
        name = f"db{next(self._numbers)}"
        execute(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def drop_database(self, url):
        execute(self.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


def execute(url, sql):
    """The rows, if there are any. Aftershock's tables are in the schema `aftershock`."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None
