"""Generated requests, and crashes in mid-write. For a longer run, set FUZZ_EXAMPLES or see benchmarks/server.py."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from aftershock.interfaces.server.routes import router
from aftershock.review import stores
from aftershock.review.memory import export

import programs
from servers.api import TOKEN, Server

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_schemathesis_finds_no_server_error(use_store, kind, tmp_path):
    url, examples = use_store(kind), os.getenv("FUZZ_EXAMPLES")
    command = [sys.executable, "-m", "schemathesis.cli", "run", "--seed", "1", "--checks", CHECKS]
    command += ["--max-examples", examples or "10", "--suppress-health-check", "all", "--request-timeout", "120"]
    command += ["--phases", "examples,coverage,fuzzing" if examples else "examples,fuzzing"]
    hooks = {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("fuzzing_hooks.py"))}
    with Server(env={"AFTERSHOCK_STORE_URL": url}) as server:
        command += ["--header", f"Authorization: Bearer {TOKEN}", f"{server.url}/openapi.json"]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | hooks, capture_output=True, encoding="utf-8")
        requests = [event for event in server.events() if event["event"] == "server_request"]
    print(done.stdout, f"{len(requests)} requests")
    assert done.returncode == 0 and max(it["status"] for it in requests) < 500, done.stdout + done.stderr
    assert {it["route"] for it in requests if it["status"] in (200, 404, 409)} >= {
        route.path for route in router.routes
    }
    written = {it["repository"] for it in requests if (it["route"], it["status"]) == ("/v1/graph/write", 200)}
    with closing(stores.connect(url, write=False)) as connection:
        for name in written:
            assert export.loaded(export.dumped(connection.graph(name).contents()), "the export").nodes


def test_each_acknowledged_review_outlives_a_server_and_the_database(postgres_server):
    command = [sys.executable, programs.ROOT / "benchmarks/server.py", "--clients", "6", "--reviews", "40"]
    env = os.environ | {"AFTERSHOCK_STORE_TIMEOUT": "1.5"}
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["Each is there exactly once."]), done.stderr
    assert "sent to the other server" in done.stdout
