"""Events on standard error, and spans at a collector."""

import json
import subprocess
import sys

import pytest

from standins.collector import Collector
from standins.server import Reply

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
CHECK = ("check", "--base", "main")
RECORD = ("memory", "record", "--base", "main", "--pr", "3")


@pytest.fixture
def broken(repo):
    repo.commit({"tax.py": "def rate():\n    return 1\n", "cart.py": "import tax\n\ndef total():\n    tax.rate()\n"})
    repo.git("switch", "-qc", "topic")
    repo.commit({"tax.py": ""})
    return repo


@pytest.fixture
def collector():
    with Collector() as receiver:
        receiver.variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url}
        yield receiver


def events(done):
    return [json.loads(line) for line in done.stderr.splitlines()]


@pytest.mark.parametrize(
    ("before", "after", "env"),
    [
        (["--log-format", "json"], [], {}),
        ([], ["--log-format", "json"], {}),
        ([], [], {"AFTERSHOCK_LOG_FORMAT": "json"}),
    ],
)
def test_a_check_tells_its_start_and_its_counts(broken, before, after, env):
    plain, done = broken.run(*CHECK), broken.run(*before, *CHECK, *after, env=env)
    assert (done.returncode, done.stdout, plain.stderr) == (1, plain.stdout, "")
    started, completed = events(done)
    assert (started["event"], started["question"]) == ("context_graph_started", "check")
    expected = {"event": "context_graph_completed", "verdict": "FAIL", "files": 2, "changed": 1, "broken": 1}
    assert expected.items() <= completed.items()


def test_errors_are_json_too(broken):
    done = broken.run("check", "--base", "no\nwhere", "--log-format", "json")
    assert [(it["event"], it["level"]) for it in events(done)] == [
        ("context_graph_started", "info"),
        ("context_graph_failed", "warning"),
        ("message", "error"),
    ]
    assert events(broken.run("check", "--hops", "x", "--log-format", "json"))[0]["level"] == "error"
    assert "Set it to text or json" in broken.run(*CHECK, env={"AFTERSHOCK_LOG_FORMAT": "xml"}).stderr


def test_a_write_tells_how_it_ended(broken):
    persisted = events(broken.run(*RECORD, "--log-format", "json"))[-1]
    assert persisted["event"] == "context_graph_persisted" and persisted["nodes_written"] > 0
    (broken.path / ".git/aftershock/memory.db").write_text("no database" * 100)
    failed = events(broken.run(*RECORD, "--log-format", "json"))[-2]
    assert failed["event"] == "context_graph_persist_failed" and "is damaged" in failed["error"]


def test_spans_join_the_trace_of_the_ci_and_hold_counts(broken, collector):
    env = collector.variables | {"TRACEPARENT": f"00-{TRACE}-{PARENT}-01"}
    told = events(broken.run(*RECORD, "--log-format", "json", env=env))
    broken.run("context", "--base", "main", env=env)
    (write,), (read,) = collector.named("context.graph.write"), collector.named("context.graph.read")
    recording, asking = collector.named("context.graph")
    assert {span["trace"] for span in collector.spans} == {it["trace_id"] for it in told} == {TRACE}
    parents = [span["parent"] for span in (recording, asking, write, read)]
    assert parents == [PARENT, PARENT, recording["id"], asking["id"]]
    assert asking["attributes"]["aftershock.broken"] == 1 and asking["resource"]["service.name"] == "aftershock"
    assert write["attributes"]["aftershock.edges_written"] > 0 and read["attributes"]["aftershock.rows_read"] > 0
    assert "aftershock.edges_written" not in read["attributes"]


def test_the_standard_variables_are_obeyed(broken, collector):
    named = {"OTEL_SERVICE_NAME": "gate", "OTEL_RESOURCE_ATTRIBUTES": "team=tax", "OTEL_EXPORTER_OTLP_HEADERS": "key=k"}
    broken.run(*CHECK, env=collector.variables | named | {"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"})
    (span,) = collector.spans
    assert (span["resource"]["service.name"], span["resource"]["team"], span["parent"]) == ("gate", "tax", "")
    assert collector.requests[0].headers["key"] == "k"
    for off in (
        {"OTEL_SDK_DISABLED": "true"},
        {"OTEL_TRACES_EXPORTER": "none"},
        {"OTEL_TRACES_SAMPLER": "always_off"},
        {"TRACEPARENT": f"00-{TRACE}-{PARENT}-00"},
    ):
        assert broken.run(*CHECK, env=collector.variables | off).stderr == ""
    assert len(collector.spans) == 1


def test_grpc(broken, collector):
    with collector.over_grpc() as url:
        broken.run(*CHECK, env={"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"})
    assert [span["name"] for span in collector.spans] == ["context.graph"]


def test_a_run_with_no_answer_is_a_failed_span(broken, collector):
    assert broken.run("check", "--base", "nowhere", env=collector.variables).returncode == 2
    assert [span["failed"] for span in collector.spans] == [True]


@pytest.mark.heavy
@pytest.mark.parametrize("reply", [Reply(400), "hang"])
def test_a_collector_that_fails_changes_no_answer(broken, collector, reply):
    collector.fail("POST", "", reply, times=99)
    done = broken.run(*CHECK, env=collector.variables)
    assert done.returncode == 1 and done.stdout.startswith("FAIL")
    assert "trace was not delivered" in done.stderr and len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    "wrong",
    [
        {"OTEL_EXPORTER_OTLP_PROTOCOL": "smoke"},
        {"OTEL_TRACES_EXPORTER": "zipkin"},
        {"OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "x"},
    ],
)
def test_a_wrong_setting_is_one_warning(broken, collector, wrong):
    done = broken.run(*CHECK, env=collector.variables | wrong)
    assert done.returncode == 1 and "Nothing is traced" in done.stderr and len(done.stderr.splitlines()) == 1


def test_without_the_extra_only_a_run_that_asks_for_tracing_notices(broken, collector, monkeypatch):
    program = (
        "import sys; sys.modules['opentelemetry'] = None; from aftershock.interfaces.cli import main; sys.exit(main())"
    )

    def run():
        return subprocess.run([sys.executable, "-c", program, *CHECK], cwd=broken.path, capture_output=True, text=True)

    assert (run().returncode, run().stderr) == (1, "")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    assert run().returncode == 1 and "pip install '.[otel]'" in run().stderr
