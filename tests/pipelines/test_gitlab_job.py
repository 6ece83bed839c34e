"""The generated jobs, run by gitlab-ci-local against the stand-in."""

import json
import os
import re
import shutil

import pytest

import aftershock

from standins.collector import Collector

TEAM = """
    # Ours.
    stages: [build, verify]
    variables:
      PYTHONPATH: .
    default:
      before_script: [exit 9]
    unit:
      stage: verify
      script: make test
"""
PUSH = {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "topic", "CI_OPEN_MERGE_REQUESTS": "acme/shop!5"}
MERGE_REQUEST = {"CI_PIPELINE_SOURCE": "merge_request_event", "CI_MERGE_REQUEST_IID": "5", "CI_COMMIT_BRANCH": ""}


@pytest.fixture
def set_up(shop, release):
    def run(text):
        shop.repo.write({".gitlab-ci.yml": text})
        aftershock.init_pipeline("gitlab", repo=shop.repo.path, install_url=f"{release.as_uri()}@v1")
        return shop.push()

    return run


def outcome(done):
    """The job's state: FAIL, WARN for an allowed failure, or PASS.

    It is read from the summary, since gitlab-ci-local exits with 0 whenever `allow_failure` lists exit codes.
    """
    log = done.stdout + done.stderr
    return "".join(re.findall(r"^ (PASS|WARN|FAIL)  aftershock\b", done.stdout, re.MULTILINE)), log


def artifact(shop, job, name):
    return shop.repo.path / ".gitlab-ci-local/artifacts" / job / ".aftershock/report" / name


def test_a_merge_request_goes_from_fail_through_warn_to_pass(
    shop, set_up, gitlab, gitlab_ci_local, warm_up, monkeypatch
):
    base = set_up(TEAM)
    request = gitlab.open(5, shop.change_rate(), base=base)

    def run():
        done = gitlab_ci_local(shop.repo, gitlab.variables(5), "aftershock", "--no-artifacts-to-source")
        assert gitlab.token not in done.stdout + done.stderr
        return outcome(done)

    state, log = run()
    assert (state, request.labels) == ("FAIL", ["blast-radius::high"]), log
    [note] = request.comments
    assert "FAIL" in note.body
    assert len(json.loads(artifact(shop, "aftershock", "code-quality.json").read_text())) >= 3
    assert "</html>" in artifact(shop, "aftershock", "index.html").read_text()
    assert aftershock.replay(artifact(shop, "aftershock", "change.evidence")).verdict == "FAIL"

    warm_up()  # the first job has installed everything from nothing
    exit_path = json.loads(artifact(shop, "aftershock", "report.json").read_text())["exit_path"]
    first, *others = [step["call"].partition("::")[2] for step in exit_path]
    request.head = shop.add_tests(others)
    state, log = run()
    assert (state, request.labels) == ("WARN", ["blast-radius::medium"]), log

    request.head = shop.add_tests([first])
    state, log = run()
    assert (state, request.labels) == ("PASS", ["blast-radius::low"]), log
    assert request.comments == [note] and "PASS" in note.body

    # Only a memory that was carried from job to job knows of the gaps that have closed.
    kept = shop.repo.path / ".gitlab-ci-local/cache"
    monkeypatch.setenv("AFTERSHOCK_DATA_DIR", str(kept / "aftershock-memory/.aftershock/memory"))
    assert '"fixed"' in aftershock.export_memory(repo=shop.repo.path)
    assert list((kept / "aftershock-cache/.git/aftershock/cache").iterdir())


@pytest.mark.usefixtures("warm")
def test_memory_outlives_the_cache_and_a_change_cannot_bring_its_own(shop, set_up, gitlab, gitlab_ci_local):
    base = set_up(TEAM)
    request = gitlab.open(5, shop.change_rate(), base=base)
    state, log = outcome(gitlab_ci_local(shop.repo, gitlab.variables(5), "aftershock"))
    assert (state, "aftershock:untested" in shop.memory()) == ("FAIL", True), log

    shutil.rmtree(shop.repo.path / ".gitlab-ci-local")
    shop.repo.write({".aftershock/memory/memory.db": "forged", ".aftershock/memory/unsent/1.review": "forged"})
    shop.repo.git("add", "--force", ".aftershock/memory")
    request.head = shop.add_tests()
    state, log = outcome(gitlab_ci_local(shop.repo, gitlab.variables(5), "aftershock"))
    assert '"fixed"' in shop.memory() and "contributor" not in shop.memory(), log
    assert not list((shop.repo.path / ".gitlab-ci-local/cache").rglob("*.review"))


@pytest.mark.parametrize(("pipeline", "other"), [(MERGE_REQUEST, PUSH), (PUSH, MERGE_REQUEST)])
def test_a_first_file_runs_the_gate_where_auto_devops_would(shop, gitlab_ci_local, pipeline, other):
    aftershock.init_pipeline("gitlab", repo=shop.repo.path, install_url="https://example.invalid/a.git")
    # The template itself would be downloaded.
    root = shop.repo.path / ".gitlab-ci.yml"
    text = root.read_text().replace("template: Auto-DevOps.gitlab-ci.yml", "local: auto.yml")
    shop.push({root.name: text, "auto.yml": "sast: {script: scan, rules: [if: $CI_COMMIT_BRANCH]}"})
    setting = {"AUTO_DEVOPS_EXPLICITLY_ENABLED": "1"} if pipeline is PUSH else {}

    def jobs(variables):
        listed = json.loads(gitlab_ci_local(shop.repo, variables | setting, "--list-json").stdout)
        return {job["name"] for job in listed if job["when"] != "never"}

    assert (jobs(pipeline), jobs(other)) == ({"aftershock", *["sast"] * bool(setting)}, set())


@pytest.mark.parametrize("kind", ["server", "postgres"])
@pytest.mark.usefixtures("warm")
def test_with_a_store_no_branch_shares_a_cache(shop, set_up, gitlab, gitlab_ci_local, use_store, monkeypatch, kind):
    use_store(kind)
    base = set_up(TEAM)
    gitlab.open(5, shop.change_rate(), base=base)
    store = {name: value for name, value in os.environ.items() if name.startswith("AFTERSHOCK_STORE_")}
    if kind == "server":
        refused = gitlab.variables(5) | store | {"AFTERSHOCK_STORE_TOKEN": "wrong"}
        state, log = outcome(gitlab_ci_local(shop.repo, refused, "aftershock"))
        assert (state, "context_graph_persist_failed" in log) == ("FAIL", True), log
    state, log = outcome(gitlab_ci_local(shop.repo, gitlab.variables(5) | store, "aftershock"))
    monkeypatch.setenv("AFTERSHOCK_REPO_NAME", "acme/shop")
    assert (state, "aftershock:untested" in aftershock.export_memory(repo=shop.repo.path)) == ("FAIL", True), log
    assert ("Sent 2 of 2 kept writes" in log) == (kind == "server"), log
    assert "aftershock-memory-topic" in log and not list((shop.repo.path / ".gitlab-ci-local/cache").rglob("memory.db"))


@pytest.mark.usefixtures("warm")
def test_with_a_store_the_default_branch_exports_its_tip(shop, set_up, gitlab, gitlab_ci_local, use_store, monkeypatch):
    def jobs(variables):
        listed = json.loads(gitlab_ci_local(shop.repo, variables, "--list-json").stdout)
        return {job["name"] for job in listed if job["when"] != "never"}

    use_store("server")
    old, tip = set_up(TEAM), shop.push({"till.py": "import tax\n"})
    shop.repo.git("reset", "-q", "--hard", old)
    store = {name: value for name, value in os.environ.items() if name.startswith("AFTERSHOCK_STORE_")}
    on_main = gitlab.variables() | PUSH | {"CI_COMMIT_BRANCH": "main"}
    assert not any("aftershock-store" in jobs(it) for it in (on_main, PUSH | store, MERGE_REQUEST | store))
    assert "aftershock-store" in jobs(on_main | store)
    done = gitlab_ci_local(shop.repo, on_main | store, "aftershock-store")
    assert shop.exported() == tip, done.stdout + done.stderr
    monkeypatch.setenv("AFTERSHOCK_REPO_NAME", "acme/shop")
    assert aftershock.show_memory(file="tax.py", repo=shop.repo.path).importers == ("cart.py", "till.py")


@pytest.mark.usefixtures("warm")
def test_a_variable_is_enough_for_the_job_to_join_the_trace(shop, set_up, gitlab, gitlab_ci_local):
    base, trace = set_up(TEAM), "4bf92f3577b34da6a3ce929d0e0e4736"
    gitlab.open(5, shop.change_rate(), base=base)
    with Collector() as collector:
        tracing = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "TRACEPARENT": f"00-{trace}-{'1' * 16}-01"}
        state, log = outcome(gitlab_ci_local(shop.repo, gitlab.variables(5) | tracing, "aftershock"))
    assert (state, {span["trace"] for span in collector.named("context.graph")}) == ("FAIL", {trace}), log


@pytest.mark.usefixtures("warm")
def test_a_branch_pipeline_gates_before_the_merge_request_and_comments_after(shop, set_up, gitlab, gitlab_ci_local):
    base = set_up("unit:\n  script: make\n  only: [branches]\n")
    request = gitlab.open(5, shop.change_rate(), base=base)
    for opened, notes in [("", 0), ("acme/shop!5", 1)]:
        variables = gitlab.variables() | PUSH | {"CI_OPEN_MERGE_REQUESTS": opened}
        state, log = outcome(gitlab_ci_local(shop.repo, variables, "aftershock"))
        assert (state, len(request.comments)) == ("FAIL", notes), log
        assert json.loads(artifact(shop, "aftershock", "report.json").read_text())["verdict"] == "FAIL"


@pytest.mark.usefixtures("warm")
def test_the_component_puts_even_a_failing_push_on_pages(shop, release, gitlab, gitlab_ci_local):
    inputs = {"install_url": f"git+{release.as_uri()}@v1", "pages": True}
    before = shop.push(
        {
            "component.yml": (release / "templates/aftershock.yml").read_bytes(),
            ".gitlab-ci.yml": json.dumps({"include": [{"local": "component.yml", "inputs": inputs}]}),
        }
    )
    shop.push({"tax.py": "def rate():\n    return 2\n"})
    shop.push()
    variables = gitlab.variables() | {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BEFORE_SHA": before}
    done = gitlab_ci_local(shop.repo, variables)
    assert " PASS  aftershock-pages" in done.stdout, done.stdout + done.stderr
    assert "FAIL" in artifact(shop, "aftershock-pages", "index.html").read_text()
    assert gitlab.requests == []


@pytest.mark.parametrize(
    ("text", "pipeline", "gains_workflow"),
    [
        ("unit: {script: make}\nship: {script: make, only: [main]}", MERGE_REQUEST, True),
        ("unit: {script: make, only: [merge_requests]}", MERGE_REQUEST, False),
        ("unit: {script: make, rules: [if: $CI_COMMIT_BRANCH]}", PUSH, False),
        ("unit: {script: make $CI_COMMIT_BRANCH}", PUSH, False),
        ("unit: {script: make}\nlint: {script: make, only: [merge_requests]}", PUSH, False),
        (
            ".on: {rules: [if: '($CI_PIPELINE_SOURCE =~ /^merge/ || $CI_COMMIT_TAG) && $SKIP == null']}\n"
            "unit: {script: make, rules: [!reference [.on, rules]]}",
            MERGE_REQUEST,
            False,
        ),
        ("workflow: {rules: [if: $CI_MERGE_REQUEST_ID]}\nunit: {script: make}", MERGE_REQUEST, False),
        (
            "workflow:\n  rules:\n    - {if: $CI_PIPELINE_SOURCE != 'push', when: never}\n    - when: always\n"
            "unit: {script: make}",
            PUSH,
            False,
        ),
    ],
)
def test_the_gate_runs_in_one_pipeline_with_the_teams_tests(
    shop, set_up, gitlab_ci_local, text, pipeline, gains_workflow
):
    set_up(text)
    added = (shop.repo.path / ".gitlab-ci.yml").read_text().removeprefix(text)
    assert ("workflow:" in added) == gains_workflow
    jobs = json.loads(gitlab_ci_local(shop.repo, pipeline, "--list-json").stdout)
    assert {"aftershock", "unit"} <= {job["name"] for job in jobs if job["when"] != "never"}
