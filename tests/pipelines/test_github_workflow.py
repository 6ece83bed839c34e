"""The workflow and the action: linted by actionlint, and their gate step run against the stand-in."""

import json
import os
import re
import shutil
import subprocess

import pytest
import yaml

import aftershock

import programs

SETUP = "scripts/setup-pipelines"
WORKFLOW = ".github/workflows/aftershock.yml"


def actionlint(repo):
    command = [programs.program("actionlint", SETUP), "-shellcheck", programs.program("shellcheck", SETUP)]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, encoding="utf-8")
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("pages", [True, False])
def test_the_workflow_passes_actionlint(repo, pages):
    options = {"install_url": "https://example.invalid/a.git@v1", "pages": pages, "default_branch": "c++/trunk"}
    aftershock.init_pipeline("github", repo=repo.path, **options)
    assert actionlint(repo) == (0, "")


def test_the_action_passes_actionlint(repo):
    """It checks only an action's metadata, so the steps are linted as those of a workflow with the same inputs."""
    action = yaml.safe_load((programs.ROOT / "action.yml").read_bytes())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    use = [{"id": "it", "uses": "./", "with": {"args": "--hops 2"}}, {"run": "echo '${{ steps.it.outputs.verdict }}'"}]
    jobs = {
        name: {"runs-on": "ubuntu-latest", "steps": it} for name, it in [("a", action["runs"]["steps"]), ("b", use)]
    }
    repo.write({WORKFLOW: json.dumps({"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs}, indent=1)})
    shutil.copy(programs.ROOT / "action.yml", repo.path)
    assert actionlint(repo) == (0, "")


@pytest.fixture
def run_gate(shop, github, job_environment, tmp_path):
    """Runs a step as a runner would. Gives the exit code, the step's outputs and its log."""

    def run(steps, variables, expressions, id="gate"):
        [step] = [step for step in steps if step.get("id") == id]
        python = shutil.which("python3", path=job_environment["PATH"])
        known = {"steps.python.outputs.python-path": python, "github.event.before": ""} | expressions

        def value(expression):
            """A secret, a variable or an input that is not set is empty."""
            return next(filter(None, (known.get(name) for name in expression[1].split(" || "))), "")

        env = {name: re.sub(r"\$\{\{ (.*?) }}", value, text) for name, text in step["env"].items()}
        runner = {name: value for name, value in variables.items() if name != "GITHUB_TOKEN"}
        (tmp_path / "step.sh").write_text(step["run"])
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", tmp_path / "step.sh"],
            cwd=shop.repo.path,
            env=job_environment | runner | {"RUNNER_TEMP": str(tmp_path / "runner temp"), "PYTHONPATH": "."} | env,
            capture_output=True,
            encoding="utf-8",
        )
        with open(variables["GITHUB_OUTPUT"]) as lines:
            outputs = dict(line.rstrip("\n").split("=", 1) for line in lines)
        assert github.token not in done.stdout + done.stderr
        return done.returncode, outputs, done.stdout + done.stderr

    return run


def test_the_action_gates_a_pull_request_and_a_forks(shop, github, release, run_gate, tmp_path):
    action = yaml.safe_load((release / "action.yml").read_bytes())
    base = shop.repo.git("rev-parse", "HEAD")
    request = github.open(5, shop.change_rate(), base=base)

    def run(token, args):
        shop.repo.git("switch", "-q", "--detach", base)  # GitHub checks out a trial merge
        shop.repo.git("merge", "-q", "--no-ff", "-m", "Merge", request.head)
        variables = github.variables(5, tmp_path / "event") | {"GITHUB_ACTION_PATH": str(release)}
        inputs = {"inputs.token": token, "inputs.args": args, "inputs.install-url": ""}
        return run_gate(action["runs"]["steps"], variables, inputs)

    code, outputs, log = run(github.token, "")
    assert (code, outputs.get("verdict"), request.labels) == (1, "FAIL", ["blast-radius::high"]), log
    assert outputs.keys() == action["outputs"].keys()
    assert len(request.comments) == 1 and "FAIL" in (tmp_path / "event/summary.md").read_text()
    report = tmp_path / "runner temp/aftershock/report"
    assert json.loads((report / "report.sarif").read_text())["runs"][0]["results"]
    assert aftershock.replay(report / "change.evidence").evidence == outputs["evidence"]

    # upload-sarif asks git for the commit at its `checkout_path`.
    variables, steps = github.variables(5, tmp_path / "event"), action["runs"]["steps"]
    assert run_gate(steps, variables, {"github.event.pull_request.head.sha": request.head}, "head")[0] == 0
    checkout = steps[-1]["with"]["checkout_path"].replace("${{ runner.temp }}", str(tmp_path / "runner temp"))
    assert shop.repo.git("-C", checkout, "rev-parse", "HEAD") == request.head != shop.repo.git("rev-parse", "HEAD")

    shop.repo.git("switch", "-q", "topic")
    request.head = shop.add_tests(["total", "quote"])
    code, outputs, log = run(github.fork_token, "--warn-exit-code\n7\n")
    assert (code, outputs.get("verdict"), request.labels) == (7, "WARN", ["blast-radius::high"]), log


@pytest.mark.usefixtures("warm")
def test_the_workflow_gates_the_queue_and_remembers_what_merged(shop, github, release, run_gate, tmp_path, monkeypatch):
    programs.program("curl", SETUP)
    aftershock.init_pipeline("github", repo=shop.repo.path, install_url=f"{release.as_uri()}@v1")
    jobs = yaml.safe_load((shop.repo.path / WORKFLOW).read_bytes())["jobs"]
    steps = jobs["aftershock"]["steps"]
    before = shop.push()
    rebased = [shop.push({"tax.py": "def rate():\n    return 2\n"}), shop.push({"README.md": "Rates\n"})]
    head = shop.push({"NOTES.md": "Pushed directly\n"})

    def pulls(request, commit):
        github.account(request)
        merged = {"number": 5, "merged_at": "2020-01-01T00:00:00Z", "user": {"login": "ada"}}
        return [{"number": 6, "merged_at": None, "user": None}, *[merged] * (commit in rebased)]

    github.route("GET", r"/api/v3/repos/acme/shop/commits/(\w+)/pulls", pulls)
    expressions = {"github.token": github.token}
    group = {"base_sha": before, "head_sha": head, "base_ref": "refs/heads/main"}
    queue = github.variables(None, tmp_path / "event", event="merge_group", payload={"merge_group": group})
    code, outputs, log = run_gate(steps, queue, expressions)
    assert (code, outputs.get("verdict")) == (1, "FAIL"), log

    push = github.variables(None, tmp_path / "event", event="push", payload={"before": before, "after": head})
    code, outputs, log = run_gate(steps, push, expressions | {"github.event.before": before})
    assert (code, github.writes, outputs["backup"]) == (0, [], "true"), log
    memory = tmp_path / "runner temp/aftershock/memory"
    assert (memory / "recorded").read_text().strip() == head
    monkeypatch.setenv("AFTERSHOCK_DATA_DIR", str(memory))
    remembered = aftershock.export_memory(repo=shop.repo.path)
    assert '"ada"' in remembered and "aftershock:untested" in remembered and '"fixed"' not in remembered

    assert run_gate(jobs["memory"]["steps"], push, {}, "backup")[2] == ""
    assert "aftershock:untested" in shop.memory() and '"ada"' not in shop.memory()
    (memory.parent / "backup/memory.jsonl").write_text("of a run that has not seen that copy")
    assert "was not copied" in run_gate(jobs["memory"]["steps"], push, {}, "backup")[2]
    shutil.rmtree(memory)
    code, _, log = run_gate(steps, queue, expressions)
    assert "aftershock:untested" in aftershock.export_memory(repo=shop.repo.path), log


def test_python_starts_from_a_folder_that_it_was_not_built_for(shop, github, release, run_gate, tmp_path):
    python = tmp_path / "tools/x64/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\necho "libraries=$LD_LIBRARY_PATH"\nexit 9\n')
    python.chmod(0o755)
    steps = yaml.safe_load((release / "action.yml").read_bytes())["runs"]["steps"]
    variables = github.variables(None, tmp_path / "event", event="push", payload={})
    variables |= {"GITHUB_ACTION_PATH": str(release), "LD_LIBRARY_PATH": "/opt/lib"}
    _, _, log = run_gate(steps, variables, {"steps.python.outputs.python-path": str(python)})
    assert log == f"libraries={tmp_path}/tools/x64/lib:/opt/lib\n"


@pytest.mark.parametrize(("way", "kind"), [("workflow", "server"), ("action", "server"), ("workflow", "postgres")])
@pytest.mark.usefixtures("warm")
def test_a_pull_request_is_recorded_in_the_store(
    shop, github, release, run_gate, tmp_path, use_store, monkeypatch, way, kind
):
    url, token = use_store(kind), os.getenv("AFTERSHOCK_STORE_TOKEN")
    if way == "action":
        steps = yaml.safe_load((release / "action.yml").read_bytes())["runs"]["steps"]
        given = {"inputs.token": github.token, "inputs.store-url": url, "inputs.store-token": token}
    else:
        aftershock.init_pipeline("github", repo=shop.repo.path, install_url=f"{release.as_uri()}@v1")
        steps = yaml.safe_load((shop.repo.path / WORKFLOW).read_bytes())["jobs"]["aftershock"]["steps"]
        given = {"github.token": github.token, "secrets.AFTERSHOCK_STORE_TOKEN": token}
        given[f"{'vars' if token else 'secrets'}.AFTERSHOCK_STORE_URL"] = url
    base = shop.push()
    github.open(5, shop.change_rate(), base=base)
    variables = github.variables(5, tmp_path / "event") | {"GITHUB_ACTION_PATH": str(release)}
    unsent = tmp_path / "runner temp/aftershock/memory/unsent"
    if way == "action":
        code, _, log = run_gate(steps, variables, given | {"inputs.store-token": ""})
        assert (code, "AFTERSHOCK_STORE_TOKEN is not set" in log, bool(list(unsent.glob("*.review")))) == (
            1,
            True,
            True,
        )
    code, _, log = run_gate(steps, variables, given)
    assert not list(unsent.glob("*.review"))
    monkeypatch.setenv("AFTERSHOCK_REPO_NAME", "acme/shop")
    assert (code, "aftershock:untested" in aftershock.export_memory(repo=shop.repo.path)) == (1, True), log
    assert (token or url) not in log and not (tmp_path / "runner temp/aftershock/memory/memory.db").exists()


@pytest.mark.parametrize("way", ["workflow", "action"])
@pytest.mark.usefixtures("warm")
def test_with_a_store_the_default_branch_exports_its_tip(shop, github, release, run_gate, tmp_path, use_store, way):
    url, token = use_store("server"), os.getenv("AFTERSHOCK_STORE_TOKEN")
    if way == "action":
        steps = yaml.safe_load((release / "action.yml").read_bytes())["runs"]["steps"]
        given = {"inputs.store-url": url, "inputs.store-token": token, "github.event.repository.default_branch": "main"}
    else:
        aftershock.init_pipeline("github", repo=shop.repo.path, install_url=f"{release.as_uri()}@v1")
        steps = yaml.safe_load((shop.repo.path / WORKFLOW).read_bytes())["jobs"]["aftershock"]["steps"]
        given = {"secrets.AFTERSHOCK_STORE_URL": url, "secrets.AFTERSHOCK_STORE_TOKEN": token}
    old, tip = shop.push(), shop.push({"till.py": "import tax\n"})
    shop.repo.git("reset", "-q", "--hard", old)
    push = github.variables(None, tmp_path / "event", event="push", payload={}) | {"GITHUB_ACTION_PATH": str(release)}
    for branch, exported in (("release", None), ("main", tip)):
        code, _, log = run_gate(steps, push | {"GITHUB_REF": f"refs/heads/{branch}"}, given)
        assert (code, shop.exported()) == (0, exported), log
    code, _, log = run_gate(steps, push, {name: "wrong" if it == token else it for name, it in given.items()})
    assert (code, "lacks the latest surface" in log) == (0, True), log
