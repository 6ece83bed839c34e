"""`init --footprints`: the default branch records in shards, and a merge request runs and is judged by that."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from test_github_workflow import WORKFLOW, actionlint, run_gate  # noqa: F401
from test_gitlab_job import MERGE_REQUEST, PUSH, artifact

import aftershock
from aftershock.forges.pipelines.template import render, shipped

import programs
from standins.server import Reply

PROJECT_FILES = {"gitlab": ".gitlab/aftershock-project.yml", "github": ".github/actions/aftershock-project/action.yml"}
PRICES = (
    "def net():\n    return {}\n\ndef gross():\n    return 2\n\ndef price(it):\n    return net() if it else gross()\n"
)
TEST = "from prices import price\n\ndef test_it():\n    assert price({})\n"
ENVIRONMENT = str(Path(sys.executable).parent.parent)
ON_MAIN = PUSH | {"CI_COMMIT_BRANCH": "main", "CI_OPEN_MERGE_REQUESTS": ""}


@pytest.fixture
def prices(shop):
    """This pipeline runs the project's code, so the traps go."""
    traps = dict.fromkeys(f"{name}.py" for name in ("pip", "venv", "aftershock", "sitecustomize", "json"))
    tests = {"test_net.py": TEST.format(1), "test_gross.py": TEST.format(0), "pytest.ini": "[pytest]\n"}
    ignored = ".aftershock/\n.gitlab-ci-local/\n__pycache__/\n"
    shop.push({"prices.py": PRICES.format(1), ".gitignore": ignored, **tests, **traps})
    return shop


@pytest.mark.parametrize("forge", PROJECT_FILES)
def test_the_teams_file_is_written_once_and_keeps_the_wiring(repo, forge):
    def init(*args):
        done = repo.run("init", forge, "--install-url", "https://example.invalid/a.git@v1", *args)
        return done.stdout, (repo.path / (WORKFLOW if forge == "github" else ".gitlab/aftershock.yml")).read_text()

    said, plain = init()
    assert "--footprints" in said and "footprints" not in plain
    said, wired = init("--footprints", "--force")
    assert f"1. Say in {PROJECT_FILES[forge]}" in said
    repo.write({PROJECT_FILES[forge]: "# ours\n"})
    assert init("--force")[1] == wired != plain
    assert (repo.path / PROJECT_FILES[forge]).read_text() == "# ours\n"
    assert init("--force", "--no-footprints")[1] == plain


@pytest.mark.parametrize("pages", [True, False])
def test_the_workflow_passes_actionlint(repo, pages):
    url = "https://example.invalid/a.git@v1"
    aftershock.init_pipeline("github", repo=repo.path, install_url=url, pages=pages, footprints=True)
    assert actionlint(repo) == (0, "")


def test_the_workflow_that_others_call_passes_actionlint(repo):
    path = ".github/workflows/footprints.yml"
    caller = {"on": "pull_request", "jobs": {"gate": {"uses": f"./{path}", "with": {"install-url": "a", "args": "b"}}}}
    repo.write({path: shipped()[path], WORKFLOW: yaml.safe_dump(caller)})
    repo.write({PROJECT_FILES["github"]: render("github-project.yml")})
    assert actionlint(repo) == (0, "")


@pytest.mark.parametrize("is_component", [False, True], ids=["init", "component"])
def test_only_the_default_branch_has_the_jobs_that_share(shop, gitlab_ci_local, is_component):
    shop.repo.write({".gitlab-ci.yml": "unit: {script: make}\n"})
    url = "https://example.invalid/a.git"
    if is_component:
        ours = {"include": [{"local": "it.yml", "inputs": {"install_url": url}}], ".aftershock-project": {"image": "a"}}
        shop.repo.write({"it.yml": shipped()["templates/footprints.yml"], ".gitlab-ci.yml": json.dumps(ours)})
    else:
        aftershock.init_pipeline("gitlab", repo=shop.repo.path, install_url=url, pages=False, footprints=True)
    shop.push()

    def jobs(variables):
        listed = json.loads(gitlab_ci_local(shop.repo, variables, "--list-json").stdout)
        return {job["name"].removeprefix("aftershock-") for job in listed if job["when"] != "never"} - {"unit"}

    assert jobs(MERGE_REQUEST) == {"fetch", "tests", "aftershock"}
    assert jobs(ON_MAIN) == {"fetch", "record", "footprints"}


@pytest.mark.parametrize("way", ["artifact", "server"])
@pytest.mark.usefixtures("warm")
def test_on_gitlab(prices, release, gitlab, gitlab_ci_local, use_store, way):
    programs.program("curl", "scripts/setup-pipelines")
    repo, kept = prices.repo, prices.repo.path / ".gitlab-ci-local"
    repo.write({".gitlab-ci.yml": "variables: {A: b}\n"})
    url = f"{release.as_uri()}@v1"
    aftershock.init_pipeline("gitlab", repo=repo.path, install_url=url, pages=False, footprints=True)
    ours = {".aftershock-project": {"before_script": [f"export VIRTUAL_ENV={ENVIRONMENT}"]}}
    base = prices.push({PROJECT_FILES["gitlab"]: json.dumps(ours | {"aftershock-record": {"parallel": 2}})})
    store, trusted, latest = {}, {}, []
    if way == "server":
        use_store("server")
        store = {name: value for name, value in os.environ.items() if name.startswith("AFTERSHOCK_STORE_")}
        trusted = {"AFTERSHOCK_FOOTPRINTS_TOKEN": store["AFTERSHOCK_STORE_TOKEN"]}

    def download(request):
        gitlab.account(request)
        raise Reply(200, latest[0]) if latest else Reply(404, {"message": "404 Not found"})

    def run(variables, job):
        done = gitlab_ci_local(repo, variables | store, job, "--needs", "--no-artifacts-to-source")
        assert gitlab.token not in done.stdout + done.stderr
        return done.stdout + done.stderr

    gitlab.route(
        "GET", r"/api/v4/projects/\d+/jobs/artifacts/main/raw/.aftershock/footprints/whole.footprints", download
    )
    log = run(gitlab.variables() | ON_MAIN | trusted, "aftershock-footprints")
    assert "Imported the footprints of 3 tests" in log and " PASS  aftershock-footprints" in log, log
    if way == "artifact":
        latest.append((kept / "artifacts/aftershock-footprints/.aftershock/footprints/whole.footprints").read_bytes())
    shutil.rmtree(kept)

    repo.git("switch", "-qc", "topic")
    gitlab.open(5, prices.push({"prices.py": PRICES.format(0)}), base=base)
    log = run(gitlab.variables(5), "aftershock")
    assert re.search(r"aftershock-tests .* 1 failed in", log) and " FAIL  aftershock-tests" in log, log
    report = json.loads(artifact(prices, "aftershock", "report.json").read_text())
    assert [it["id"] for it in report["tests"]] == ["test_net.py::test_it"], log
    assert "recent" in json.dumps(report["footprints"]) and "whole" in json.dumps(report["footprints"])


@pytest.mark.usefixtures("warm")
def test_on_github(prices, release, github, run_gate, tmp_path):  # noqa: F811
    repo, folder = prices.repo, tmp_path / "runner temp/aftershock/footprints"
    aftershock.init_pipeline("github", repo=repo.path, install_url=f"{release.as_uri()}@v1", footprints=True)
    base, jobs = prices.push(), yaml.safe_load((repo.path / WORKFLOW).read_bytes())["jobs"]

    def run(job, step, variables, files, **shard):
        """On a new runner, which has downloaded `files`. Gives what is in that folder afterwards."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        known = {"github.token": github.token, "runner.temp": str(tmp_path / "runner temp")}
        known |= {"matrix.shard": shard.get("number", "1"), "strategy.job-total": shard.get("total", "1")}
        project = {"VIRTUAL_ENV": ENVIRONMENT} if job == "tests" else {}
        code, _, log = run_gate(jobs[job]["steps"], variables | project, known, step)
        assert code == 0, log
        return {file.name: file.read_bytes() for file in folder.iterdir()}, log

    push, shards = github.variables(None, tmp_path / "event", event="push", payload={}), {}
    for number in "12":
        name = f"shard-{number}.footprints"
        shards[name] = run("tests", "tests", push, {}, number=number, total="2")[0][name]
    cached, log = run("footprints", "merge", push, shards)
    assert ([*cached], "Imported the footprints of 3 tests" in log) == (["whole.footprints"], True), log
    assert run("tests", "tests", push, cached, number="9", total="9")[0] == cached  # a shard that has no test

    repo.git("switch", "-qc", "topic")
    request = github.open(5, prices.push({"prices.py": PRICES.format(3)}), base=base)
    repo.git("switch", "-q", "--detach", base)
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", request.head)
    files, log = run("tests", "tests", github.variables(5, tmp_path / "event"), cached)
    assert "1 passed" in log and files["whole.footprints"] == cached["whole.footprints"]
    run("aftershock", "gate", github.variables(5, tmp_path / "event"), files)
    report = json.loads((folder.parent / "report/report.json").read_text())
    assert [it["id"] for it in report["tests"]] == ["test_net.py::test_it"]
    assert "recent" in json.dumps(report["footprints"])
