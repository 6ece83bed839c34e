"""What `aftershock init gitlab --duo` writes."""

import os
import subprocess
import sys

import pytest
import yaml

import aftershock
from aftershock.forges.pipelines.duo import AGENT_FILE, FLOW_FILE
from aftershock.forges.pipelines.duo_sandbox import CONFIG_FILE, VENV

URL = "https://git.example.invalid/tools/aftershock.git@1234abc#subdirectory=python"


def init(repo, url=URL, **options):
    return aftershock.init_pipeline("gitlab", duo=True, install_url=url, repo=repo.path, **options)


def read(repo, path):
    return yaml.safe_load((repo.path / path).read_bytes())


def test_the_files_are_written_once(repo):
    done = repo.run("init", "gitlab", "--duo", "--install-url", URL)
    assert (done.returncode, done.stderr) == (0, "")
    assert all(f"created   {path}\n" in done.stdout for path in (FLOW_FILE, AGENT_FILE, CONFIG_FILE))
    assert "aftershock duo register" in done.stdout
    assert set(init(repo).files.values()) == {"unchanged"}
    assert list(read(repo, CONFIG_FILE)) == ["setup_script"]  # another image would be without GitLab's sandbox


def test_only_gitlab_has_duo(repo):
    done = repo.run("init", "github", "--duo", "--install-url", URL)
    assert (done.returncode, repo.git("status", "--porcelain")) == (2, "")
    assert "Leave out --duo" in done.stderr


def test_the_flow_is_one_step_with_no_model_no_goal_and_no_way_back(repo):
    init(repo)
    flow = read(repo, FLOW_FILE)
    (step,) = flow["components"]
    assert step["type"] == "DeterministicStepComponent"
    assert step["inputs"] == [
        {"from": f"{VENV}/bin/aftershock", "as": "program", "literal": True},
        {"from": "duo run", "as": "args", "literal": True},
        {"from": "1800", "as": "timeout", "literal": True},
    ]
    assert flow["routers"] == [{"from": step["name"], "to": "end"}]
    assert "prompts" not in flow


def test_the_agent_can_only_read_and_is_told_to_give_no_verdict(repo):
    init(repo)
    agent = read(repo, AGENT_FILE)
    assert {tool.partition("_")[0] for tool in agent["tools"]} == {"get", "list"}
    assert "Never compute, estimate, predict or adjust a verdict" in agent["system_prompt"]


def test_an_edited_prompt_is_not_overwritten(repo):
    init(repo)
    repo.write({AGENT_FILE: "system_prompt: Ours.\n"})
    with pytest.raises(aftershock.AftershockError, match="--force"):
        init(repo)
    assert read(repo, AGENT_FILE) == {"system_prompt": "Ours."}


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.rstrip()])
@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("# ours\n", []),
        ("---\nimage: node:22  # ours\n", []),
        ("setup_script:  # ours\nimage: node:22\n", []),
        ("setup_script:\n  - npm ci  # ours\n  - make\n\ncache:\n  paths: [a]\n", ["npm ci", "make"]),
        ("setup_script:\n- npm ci\n# ours\nimage: node:22\n", ["npm ci"]),
        ("setup_script:\n    - |-\n      a\n      b\n# ours\nimage: node:22\n", ["a\nb"]),
        ("setup_script: echo 'é'  # ours\nimage: node:22\n", ["echo 'é'"]),
        ("# ours\nsetup_script: |\n  a\n  b\nimage: node:22\n", ["a\nb\n"]),
        ("image: node:22\nsetup_script: [npm ci,\n  make]  # ours\n", ["npm ci", "make"]),
    ],
)
def test_an_existing_configuration_keeps_all_that_it_said(repo, make_repo, text, script, saved):
    fresh = make_repo("fresh")
    init(fresh)
    repo.write({CONFIG_FILE: saved(text).encode()})
    before = read(repo, CONFIG_FILE) or {}
    assert init(repo).files[CONFIG_FILE] == "extended"
    assert read(repo, CONFIG_FILE) == before | {"setup_script": script + read(fresh, CONFIG_FILE)["setup_script"]}
    after = (repo.path / CONFIG_FILE).read_bytes().decode()
    assert "# ours" in after
    assert after.startswith("\ufeff") == saved(text).startswith("\ufeff")
    assert after.count("\r\n") == (after.count("\n") if "\r\n" in saved(text) else 0)
    assert init(repo).files[CONFIG_FILE] == "unchanged"


def test_a_new_install_url_replaces_only_ours(repo):
    repo.write({CONFIG_FILE: "setup_script:\n  - pip install git+https://git.example.invalid/theirs\n"})
    init(repo)
    before = (repo.path / CONFIG_FILE).read_text()
    init(repo, URL.replace("1234abc", "5678def"), force=True)
    assert (repo.path / CONFIG_FILE).read_text() == before.replace("1234abc", "5678def") != before


@pytest.mark.parametrize(
    "content",
    [
        *(b"image: [", b"- a\n", b"{image: a}\n", b"a: 1\na: 2\n", b"a: 1\n---\nb: 2\n", "a: 1".encode("utf-16")),
        *(b"setup_script: [yes, 12:30]\n", b"a: !!timestamp x\n", b"a: !!bool x\n"),
    ],
)
def test_a_configuration_that_cannot_be_extended_stops_everything(repo, content):
    repo.commit({CONFIG_FILE: content})
    with pytest.raises(aftershock.AftershockError, match=CONFIG_FILE):
        init(repo, force=True)
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.heavy
def test_the_set_up_runs_nothing_of_the_checkout_and_its_failure_stops_no_other_flow(repo, tmp_path):
    init(repo, f"file://{tmp_path}/missing")
    repo.write(dict.fromkeys(["venv.py", "pip.py"], "open('ran', 'w')\n"))
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "python3").symlink_to(os.path.realpath(sys.executable))
    (tools / "apt-get").symlink_to("/bin/false")
    script = "\n".join(read(repo, CONFIG_FILE)["setup_script"]).replace(VENV, str(tmp_path / "venv"))
    environment = os.environ | {"PATH": f"{tools}:{os.environ['PATH']}", "PIP_NO_INDEX": "1"}
    done = subprocess.run(["sh", "-ec", script], cwd=repo.path, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "aftershock could not be installed\n")
    assert "git clone" in done.stderr
    assert not (repo.path / "ran").exists()
