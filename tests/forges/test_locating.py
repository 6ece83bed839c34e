"""The base and the head are found in every kind of pipeline, from a clone that has neither."""

import json
import os
import subprocess
import sys
from base64 import b64decode

import pytest

import aftershock
from aftershock.forges.address import github_address, gitlab_address

pytestmark = pytest.mark.heavy

LENIENT = {".aftershock.toml": "[files]\nignore = ['shop/**']\n"}


def checked(project, *args, **options):
    done = project.job("--format", "json", *args, **options)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def many_commits(repo, branch, count):
    stream = "".join(
        f"commit refs/heads/{branch}\ncommitter t <t@example.invalid> {1_600_000_000 + n} +0000\ndata 1\n{branch[0]}\n"
        + (f"from refs/heads/{branch}^0\n" if n == 0 else "")
        for n in range(count)
    )
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream.encode(), check=True)


def test_a_shallow_clone_is_deepened_only_as_needed(project):
    project.origin.git("switch", "-q", "main")
    many_commits(project.origin, "main", 1500)
    project.origin.git("switch", "-qC", "topic")
    many_commits(project.origin, "topic", 70)
    many_commits(project.origin, "main", 120)
    project.push({"shop/tax.py": None})
    clone = project.checkout()
    assert checked(project, clone=clone) == json.loads(project.report("json"))
    assert int(clone.git("rev-list", "--count", "origin/main")) < 1000


def test_a_merge_base_that_is_only_the_first_one_seen_is_not_taken(project):
    """The branch merged `main` once early and once late, and the late merge lies beyond the clone's depth."""
    origin = project.origin
    origin.git("branch", "side")
    project.on_main({"shop/new.py": "def untested():\n    return 1\n"})
    origin.git("merge", "-q", "main", "-m", "late")
    many_commits(origin, "topic", 30)
    origin.git("switch", "-q", "side")
    origin.commit({"notes.md": "side"})
    origin.git("switch", "-q", "topic")
    origin.git("merge", "-q", "side", "-m", "side")
    project.push({})
    report = checked(project, clone=project.checkout(depth=10))
    assert report["base"] == origin.git("rev-parse", "main")


def test_a_merged_result_is_judged_by_its_source_branch(project):
    tip = project.on_main({"shop/other.py": "def other():\n    return 1\n"})
    merge = project.test_merge()
    variables = {
        "CI_COMMIT_SHA": merge,
        "CI_MERGE_REQUEST_EVENT_TYPE": "merged_result",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": project.request.head,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": tip,
    }
    env = variables if project.is_gitlab else {"GITHUB_SHA": merge}
    assert checked(project, clone=project.checkout(merge), env=env) == json.loads(project.report("json"))
    assert len(project.ours) == 1


def test_coverage_from_a_test_merge_is_read_against_it(on_github):
    on_github.mend()
    on_github.on_main({"shop/cart.py": "from shop.tax import rate\n\n\n\n\ndef total():\n    return rate()\n"})
    merge = on_github.test_merge()
    lcov = "SF:shop/cart.py\nDA:1,1\nDA:6,1\nDA:7,0\nend_of_record\nSF:shop/tax.py\nDA:1,1\nDA:2,1\nend_of_record\n"
    report = checked(on_github, "--coverage", "lcov.info", clone=on_github.checkout(merge).write({"lcov.info": lcov}))
    assert [(gap["id"], gap["evidence"]) for gap in report["uncovered"]] == [("shop/cart.py::total", "coverage")]


def test_a_merge_train_and_a_merge_queue_check_what_is_about_to_merge(project):
    project.mend()
    project.push({"shop/tax.py": None, "shop/cart.py": "def total():\n    return 2\n"})
    ahead = project.on_main({"shop/till.py": "from shop.tax import rate\n\n\ndef close():\n    return rate()\n"})
    queued = project.test_merge()
    if project.is_gitlab:
        variables = project.variables() | {
            "CI_COMMIT_SHA": queued,
            "CI_MERGE_REQUEST_EVENT_TYPE": "merge_train",
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": project.request.head,
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ahead,
        }
    else:
        payload = {"merge_group": {"base_sha": ahead, "head_sha": queued}}
        variables = project.variables(event="merge_group", payload=payload)
    report = checked(project, clone=project.checkout(queued), variables=variables)
    assert (report["base"], report["head"], report["verdict"]) == (ahead, queued, "FAIL")
    assert "shop/till.py::close" in [use["id"] for use in report["broken"]]
    assert len(project.ours) == (1 if project.is_gitlab else 0)


def test_the_policy_is_that_of_the_targets_tip_now(project):
    project.on_main(LENIENT)
    assert checked(project)["broken"] == []


def test_a_forks_own_main_is_not_the_base(on_gitlab, make_repo):
    fork = make_repo("someone/shop.git")
    fork.git("fetch", "-q", "--update-head-ok", str(on_gitlab.origin.path), "+refs/heads/*:refs/heads/*")
    fork.git("reset", "-q", "--hard")
    fork.commit(LENIENT)
    in_fork = {"CI_PROJECT_ID": "99", "CI_PROJECT_PATH": "someone/shop"}
    assert checked(on_gitlab, clone=on_gitlab.checkout(origin=fork), env=in_fork)["verdict"] == "FAIL"
    assert len(on_gitlab.ours) == 1


def test_pull_request_target_checks_the_pull_request_not_the_checkout(on_github):
    variables = on_github.variables(event="pull_request_target")
    report = checked(on_github, clone=on_github.checkout("main"), variables=variables)
    assert (report["head"], report["verdict"]) == (on_github.request.head, "FAIL")


@pytest.mark.parametrize("token", [True, False])
def test_an_empty_payload_is_made_up_for(on_github, token):
    variables = on_github.variables(payload={}) | ({} if token else {"GITHUB_TOKEN": ""})
    report = checked(on_github, clone=on_github.checkout(on_github.test_merge()), variables=variables)
    assert (report["head"], report["verdict"]) == (on_github.request.head, "FAIL")
    assert len(on_github.ours) == token


def test_a_rerun_after_the_merge_keeps_its_verdict(project):
    project.origin.git("update-ref", "refs/heads/main", project.test_merge())
    assert checked(project)["verdict"] == "FAIL"


def test_a_clone_that_cannot_fetch_uses_what_it_has_or_gives_no_answer(project):
    whole, shallow = project.checkout(depth=9), project.checkout()
    for clone in (whole, shallow):
        clone.git("remote", "set-url", "origin", f"{project.forge.url.replace('//', '//user:hush@')}/gone.git")
    done = project.job(clone=whole)
    assert done.returncode == 1 and "Cannot fetch 'main'" in done.stderr and len(project.ours) == 1
    project.forge.requests.clear()
    done = project.job(clone=shallow)
    assert done.returncode == 2 and "Cannot fetch the target branch 'main'" in done.stderr and "hush" not in done.stderr
    assert project.forge.writes == []


def over_ssh(clone, script):
    """The script takes the place of ssh, so nothing is contacted. Gives the file in which it notes each start."""
    ssh, starts = clone.path / ".git/ssh", clone.path / ".git/starts"
    ssh.write_text(f"#!/bin/sh\necho $$ >>'{starts}'\n{script}\n")
    ssh.chmod(0o755)
    clone.git("config", "core.sshCommand", str(ssh))
    clone.git("config", "ssh.variant", "ssh")
    clone.git("remote", "set-url", "origin", "git@forge.invalid:acme/shop.git")
    return starts


@pytest.mark.parametrize(("depth", "code"), [(1, 2), (9, 1)])
def test_an_ssh_that_never_answers_is_waited_for_once_and_ended(on_gitlab, depth, code):
    clone = on_gitlab.checkout(depth=depth)
    starts = over_ssh(clone, "trap '' TERM; exec sleep 600")
    done = on_gitlab.job(clone=clone, env={"AFTERSHOCK_FETCH_TIMEOUT": "1"})
    assert (done.returncode, "AFTERSHOCK_FETCH_TIMEOUT" in done.stderr) == (code, True), done.stderr
    [pid] = starts.read_text().split()
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    assert state.strip()[:1] in ("", "Z") and not list((clone.path / ".git").glob("*.lock"))


def test_a_partial_clone_does_not_wait_for_ever_either(on_gitlab, make_repo):
    on_gitlab.origin.git("config", "uploadpack.allowFilter", "true")
    clone = make_repo("partial")
    clone.git("remote", "add", "origin", on_gitlab.origin.path.as_uri())
    clone.git("fetch", "-q", "--filter=blob:none", "origin")
    over_ssh(clone, "exec sleep 600")
    for has_head in (True, False):
        done = on_gitlab.job(clone=clone, env={"AFTERSHOCK_FETCH_TIMEOUT": "1"})
        assert done.returncode == 2 and "AFTERSHOCK_FETCH_TIMEOUT" in done.stderr
        assert ("cannot fetch what it lacks" in done.stderr) == has_head
        on_gitlab.push({"NOTES.md": str(has_head)})


def test_ssh_has_no_terminal_to_ask_on_and_its_words_are_told(on_gitlab):
    clone = on_gitlab.checkout()
    over_ssh(clone, "(read -r answer </dev/tty) 2>/dev/null; echo 'Host key verification failed.' >&2; exit 255")
    ours, theirs = os.openpty()
    on_a_terminal = f"import os; os.login_tty({theirs}); os.execv({sys.executable!r}, [{sys.executable!r}, *ARGS])"
    arguments = ["-m", "aftershock", "check", "--publish"]
    done = subprocess.run(
        [sys.executable, "-c", on_a_terminal.replace("ARGS", repr(arguments))],
        cwd=clone.path,
        env=os.environ | on_gitlab.variables() | {"AFTERSHOCK_FETCH_TIMEOUT": "20"},
        pass_fds=[theirs],
    )
    said = os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert (done.returncode, b"(Host key verification failed)" in said) == (2, True), said


def test_a_clone_without_credentials_fetches_with_the_token(project):
    clone = project.checkout()
    clone.git("remote", "set-url", "origin", f"{project.forge.url}/acme/shop.git")
    project.job(clone=clone)
    sent = [it.headers.get("Authorization") for it in project.forge.requests if it.path.endswith("/info/refs")]
    assert sent[0] is None and b64decode(sent[1].split()[1]).decode().endswith(f":{project.forge.token}")
    assert project.forge.token not in (clone.path / ".git/config").read_text()


def test_a_number_is_enough_outside_ci(project):
    clone = project.checkout("main")
    url = f"{project.forge.url}/acme/shop.git"
    clone.git("config", f"url.{project.origin.path.as_uri()}.insteadOf", url)
    clone.git("remote", "set-url", "origin", url)
    flag, host, token = (
        ("--mr", "GITLAB_HOST", "GITLAB_TOKEN") if project.is_gitlab else ("--pr", "GH_HOST", "GH_TOKEN")
    )
    variables = {host: project.forge.url, token: project.forge.token}
    assert checked(project, flag, "5", clone=clone, variables=variables) == json.loads(project.report("json"))
    assert len(project.ours) == 1

    done = project.job(flag, "6", clone=clone, variables=variables)
    assert done.returncode == 2 and "Check the number" in done.stderr

    project.forge.requests.clear()
    done = project.job(flag, "5", clone=clone, variables={token: project.forge.token})
    assert done.returncode == 2 and f"Set {host}" in done.stderr and project.forge.requests == []


def test_a_forced_push_is_not_merged_with_what_it_dropped(on_gitlab, monkeypatch):
    dropped = on_gitlab.on_main({"NOTES.md": "Dropped\n"})
    push = {"CI_COMMIT_SHA": on_gitlab.request.head, "CI_COMMIT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": dropped}
    for name, value in (on_gitlab.forge.variables() | push).items():
        monkeypatch.setenv(name, value)
    assert aftershock.find_merge_request(repo=on_gitlab.checkout().path).base == on_gitlab.base


def test_a_push_is_checked_and_nothing_is_posted(project):
    head = project.request.head
    for branch, before in (("topic", "0" * 40), ("main", project.base)):
        if project.is_gitlab:
            variables = project.forge.variables()
            variables |= {"CI_COMMIT_SHA": head, "CI_COMMIT_BRANCH": branch, "CI_COMMIT_BEFORE_SHA": before}
        else:
            variables = project.forge.variables(None, project.folder, event="push", payload={"before": before})
            variables |= {"GITHUB_SHA": head, "GITHUB_REF": f"refs/heads/{branch}"}
        done = project.job(variables=variables)
        assert done.returncode == 1 and "for no merge request" in done.stderr
        project.origin.git("update-ref", "refs/heads/main", head)
    assert project.forge.requests == []


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--mr", "5", "--pr", "5"], "only one of them"),
        (["--dry-run"], "Add --publish"),
        (["--publish", "--staged"], "Leave out --staged"),
        (["--publish", "--mr", "5", "--pr", "5"], "only one of them"),
        (["--publish", "--mr", "0"], "--mr"),
    ],
)
def test_options_that_do_not_fit_get_one_line(repo, args, message):
    repo.commit({"a.py": ""})
    done = repo.run("check", *args)
    assert done.returncode == 2 and message in done.stderr and len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("address", "project", "host", "public"),
    [
        (gitlab_address, "CI_PROJECT_ID", "GITLAB_HOST", "gitlab.com"),
        (github_address, "GITHUB_REPOSITORY", "GH_HOST", "github.com"),
    ],
)
def test_naming_a_project_does_not_choose_the_public_forge_for_a_clone_of_another(
    monkeypatch, address, project, host, public
):
    monkeypatch.setenv(project, "7")
    own = {"origin": "git@git.example.invalid:acme/shop.git"}
    with pytest.raises(aftershock.AftershockError, match=f"Set {host}"):
        address(own)
    for remotes in ({}, own | {"mirror": f"git@{public}:acme/shop.git"}):
        assert (address(remotes).server, address(remotes).project) == (f"https://{public}", "7")
    monkeypatch.setenv(host, "git.example.invalid")
    assert address(own).server == "https://git.example.invalid"


def test_a_branch_pipeline_gates_its_own_commit_even_if_the_forge_does_not_answer(on_gitlab):
    failing, clone = on_gitlab.request.head, on_gitlab.checkout()
    push = {"CI_COMMIT_SHA": failing, "CI_COMMIT_BRANCH": "topic", "CI_OPEN_MERGE_REQUESTS": "else/where!6,acme/shop!5"}
    options = {"clone": clone, "variables": on_gitlab.forge.variables() | push}
    done = on_gitlab.job("--mr", "5", env={"GITLAB_TOKEN": "expired"}, **options)
    assert (done.returncode, "taken to be the default branch" in done.stderr, on_gitlab.ours) == (1, True, [])

    assert (on_gitlab.job("--mr", "5", **options).returncode, len(on_gitlab.ours)) == (1, 1)
    posted = on_gitlab.ours
    on_gitlab.mend()
    done = on_gitlab.job("--mr", "5", **options)
    assert (done.returncode, "another head by now" in done.stderr, on_gitlab.ours) == (1, True, posted)


def test_a_branch_pipeline_learns_its_target_with_the_jobs_own_token(on_gitlab, monkeypatch):
    on_gitlab.origin.git("branch", "release", on_gitlab.on_main({"NOTES.md": "Released\n"}))
    on_gitlab.on_main({"NOTES.md": "Later\n"})
    on_gitlab.request.target = "release"
    push = {"CI_COMMIT_SHA": on_gitlab.request.head, "CI_OPEN_MERGE_REQUESTS": "acme/shop!5"}
    tokens = {"GITLAB_TOKEN": "", "CI_JOB_TOKEN": on_gitlab.forge.job_token}
    for name, value in (on_gitlab.forge.variables() | push | tokens).items():
        monkeypatch.setenv(name, value)
    found = aftershock.find_merge_request(mr=5, repo=on_gitlab.checkout().path)
    assert (found.base, found.head) == (on_gitlab.origin.git("rev-parse", "release"), on_gitlab.request.head)


def test_a_use_that_the_target_has_gained_since_the_event_is_judged(project):
    project.push({"shop/tax.py": "def tariff():\n    return 1\n", "shop/cart.py": "def total():\n    return 1\n"})
    clone, variables = project.checkout(project.test_merge()), project.variables()
    assert project.job(clone=clone, variables=variables).returncode == 0
    project.on_main({"shop/till.py": "from shop.tax import rate\n\n\ndef close():\n    return rate()\n"})
    assert project.job(clone=clone, variables=variables).returncode == 1
    assert "shop/till.py" in project.ours[0]
