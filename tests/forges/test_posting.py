"""One comment and one label, whatever the forge and other runs do meanwhile."""

import json
import re
import time
from email.utils import formatdate

import pytest

import aftershock
from aftershock.support import web

from standins.server import Reply, Standin

pytestmark = pytest.mark.heavy

MARKER = "<!-- aftershock:report -->"
COMMENTS = "/(notes|comments)"
IMPATIENT = {"AFTERSHOCK_HTTP_PATIENCE": "0.3"}


def edit_method(project):
    return "PUT" if project.is_gitlab else "PATCH"


def token_variable(project):
    return "GITLAB_TOKEN" if project.is_gitlab else "GITHUB_TOKEN"


def test_one_comment_and_one_label_follow_the_pushes(project):
    project.request.labels = ["bug", "blast-radius::medium"]
    done = project.job()
    assert done.returncode == 1
    assert [body.strip() for body in project.ours] == [f"{MARKER}\n{project.report()}".strip()]
    assert "```mermaid" in project.ours[0]
    assert project.request.labels == ["bug", "blast-radius::high"]
    first = project.request.comments[0].id
    assert re.search(rf"Posted the report: http\S+/5#\S+{first}\n", done.stderr)

    project.mend()
    assert project.job().returncode == 0
    assert [comment.id for comment in project.request.comments] == [first]
    assert "aftershock: PASS" in project.ours[0]
    assert project.request.labels == ["bug", "blast-radius::low"]

    project.forge.requests.clear()
    assert "is up to date" in project.job().stderr
    assert [path for _, path in project.forge.writes if "graphql" not in path] == []


@pytest.mark.parametrize("position", [0, 150, 300])
def test_the_comment_is_found_among_300_others(project, position):
    for number in range(301):
        author, body = (project.bot, f"{MARKER}\nold") if number == position else ("reviewer", "confidential")
        project.forge.comment(5, author, body)
    project.job()
    assert len(project.request.comments) == 301
    assert "aftershock: FAIL" in project.request.comments[position].body


def test_a_forged_or_quoted_marker_is_left_alone(project):
    forged = f"{MARKER}\n## aftershock: PASS"
    others = [("contributor", forged), ("other[bot]", forged), (project.bot, f"> {forged}")]
    for author, body in others:
        project.forge.comment(5, author, body)
    project.job()
    assert [(comment.author, comment.body) for comment in project.request.comments[:3]] == others
    assert len(project.request.comments) == 4


@pytest.mark.parametrize("token", ["personal_token", "app_token"])
def test_any_kind_of_github_token_finds_its_own_comment(on_github, token):
    on_github.forge.comment(5, on_github.bot, f"{MARKER}\nof the workflow")
    token = getattr(on_github.forge, token)
    on_github.job(env={"GITHUB_TOKEN": token})
    on_github.mend()
    on_github.job(env={"GITHUB_TOKEN": token})
    workflow, own = on_github.request.comments
    assert workflow.body.endswith("of the workflow")
    assert own.author == on_github.forge.accounts[token].login and "aftershock: PASS" in own.body


def test_an_app_that_cannot_learn_its_name_posts_no_second_comment(on_github):
    on_github.forge.comment(5, "gatekeeper[bot]", f"{MARKER}\nold")
    on_github.forge.fail("POST", "/graphql", Reply(502), times=9)
    assert "Nothing was posted" in on_github.job(env={"GITHUB_TOKEN": on_github.forge.app_token} | IMPATIENT).stderr
    assert len(on_github.request.comments) == 1


def test_an_outdated_run_leaves_the_newer_report(project):
    old_clone, old_variables = project.checkout(), project.variables()
    project.mend()
    project.folder = project.folder / "newer"
    project.job()
    done = project.job(clone=old_clone, variables=old_variables)
    assert done.returncode == 1 and "has another head" in done.stderr
    assert "aftershock: PASS" in project.ours[0]
    assert project.request.labels == ["blast-radius::low"]
    assert "shop/cart.py" not in old_clone.run("memory", "show").stdout


def located(project, monkeypatch):
    """A run that has its report, and posts when called."""
    for name, value in project.variables().items():
        monkeypatch.setenv(name, value)
    clone = project.checkout().path
    request = aftershock.find_merge_request(repo=clone)
    report = aftershock.check(repo=clone, base=request.base, head=request.head)
    return lambda: aftershock.publish(report, request, repo=clone).comment


@pytest.mark.parametrize("is_ahead", [False, True])
def test_of_two_runs_on_one_head_the_one_with_the_later_tip_stands(project, monkeypatch, is_ahead):
    if is_ahead:
        project.on_main({"NOTES.md": "Early\n"})
    slow = located(project, monkeypatch)
    tip = project.on_main({"NOTES.md": "Later\n"})
    assert located(project, monkeypatch)() == "created"
    project.request.labels = ["blast-radius::low"]
    assert (slow(), project.request.labels) == ("outdated", ["blast-radius::low"])
    assert tip in project.ours[0]

    tip = project.on_main({"NOTES.md": "Latest\n"})
    later = located(project, monkeypatch)
    project.on_main({"NOTES.md": "A busy branch never rests\n"})
    assert later() == "updated" and tip in project.ours[0]


def test_a_target_that_was_forced_back_is_still_reported_on(project, monkeypatch):
    project.on_main({"NOTES.md": "Dropped\n"})
    located(project, monkeypatch)()
    project.origin.git("branch", "-f", "main", project.base)
    assert located(project, monkeypatch)() == "updated"


def test_a_run_against_a_former_target_posts_nothing(project, monkeypatch):
    slow = located(project, monkeypatch)
    project.request.target = "release"
    assert (slow(), project.ours, project.request.labels) == ("outdated", [], [])


def test_a_comment_that_lands_beside_a_newer_runs_is_withdrawn(project):
    def overtake():
        project.mend()
        project.forge.comment(5, project.bot, f"{MARKER}\nnewer")

    project.forge.fail("POST", COMMENTS, then=overtake)
    assert "has another head" in project.job().stderr
    assert project.ours == [f"{MARKER}\nnewer"] and project.request.labels == []


def test_a_push_during_a_retry_stops_it(project):
    project.forge.comment(5, project.bot, f"{MARKER}\nnewer")
    project.forge.fail(edit_method(project), COMMENTS, Reply(503), then=project.mend)
    assert "has another head" in project.job().stderr
    assert project.ours == [f"{MARKER}\nnewer"] and project.request.labels == []


@pytest.mark.parametrize("reply", ["drop", "hang", Reply(502, b"<html>", {"Content-Type": "text/html"})])
@pytest.mark.parametrize("applied", [True, False])
def test_a_retry_never_doubles_the_comment(project, reply, applied):
    project.forge.fail("POST", COMMENTS, reply, applied=applied)
    done = project.job(env={"AFTERSHOCK_HTTP_TIMEOUT": "2"})
    assert done.returncode == 1 and "warning" not in done.stderr
    assert len(project.ours) == 1
    assert sum(method == "POST" and "label" not in path for method, path in project.forge.writes if "/5/" in path) == (
        1 if applied else 2
    )
    assert project.request.labels == ["blast-radius::high"]


def test_two_runs_at_once_leave_one_comment(project):
    project.forge.fail("POST", COMMENTS, then=lambda: project.forge.comment(5, project.bot, f"{MARKER}\ntwin"))
    project.job()
    assert len(project.ours) == 1


def test_a_comment_deleted_in_mid_run_is_posted_again(project):
    project.forge.comment(5, project.bot, f"{MARKER}\nold")
    project.forge.fail("GET", COMMENTS, then=project.request.comments.clear)
    project.job()
    assert len(project.ours) == 1 and "aftershock: FAIL" in project.ours[0]


@pytest.mark.parametrize(
    ("status", "headers", "pause"),
    [
        (429, {"Retry-After": "7"}, 7),
        (429, lambda: {"Retry-After": formatdate(time.time() + 40, usegmt=True)}, 40),
        (403, {"Retry-After": "9"}, 9),
        (403, lambda: {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": int(time.time()) + 50}, 50),
        (503, {"Retry-After": "20"}, 20),
    ],
)
def test_the_pause_that_the_forge_asks_for_is_kept(on_github, monkeypatch, status, headers, pause):
    for name, value in on_github.variables().items():
        monkeypatch.setenv(name, value)
    clone = on_github.checkout().path
    request = aftershock.find_merge_request(repo=clone)
    report = aftershock.check(repo=clone, base=request.base, head=request.head)
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    on_github.forge.fail("POST", COMMENTS, Reply(status, b"Slow down", headers() if callable(headers) else headers))
    published = aftershock.publish(report, request, repo=clone)
    assert (published.comment, published.label, published.problems) == ("created", "blast-radius::high", ())
    assert max(pauses) == pytest.approx(pause, abs=5) and max(pauses) > 5
    assert len(on_github.ours) == 1


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Reply(500), "is up and can be reached"),
        ("drop", "is up and can be reached"),
        (Reply(429, b"Retry later", {"Retry-After": "3600"}), "once the rate limit has passed"),
        (Reply(401, {"message": "Bad credentials"}), "_TOKEN is wrong or has expired"),
        (Reply(200, b"<html>Sign in</html>"), "something else than JSON"),
        (Reply(200, {"unexpected": True}), "a form that its API does not have"),
    ],
)
def test_the_exit_code_is_the_verdict_when_posting_fails(project, reply, advice):
    project.forge.fail("GET", "", reply, times=99)
    done = project.job(env=IMPATIENT)
    assert done.returncode == 1 and done.stdout.startswith("FAIL")
    assert advice in done.stderr and len(done.stderr.splitlines()) == 1
    project.mend()
    assert project.job(env=IMPATIENT).returncode == 0
    assert project.forge.writes == []


def test_a_read_only_token_and_a_missing_one_are_explained(project):
    weak = project.forge.job_token if project.is_gitlab else project.forge.fork_token
    for token, cause in ((weak, "with 403"), ("", "there is no token")):
        done = project.job(env={token_variable(project): token})
        assert done.returncode == 1 and cause in done.stderr and "fork" in done.stderr
    assert project.request.comments == project.request.labels == []


def test_the_label_is_set_though_the_comment_is_refused(project):
    project.forge.fail("POST", COMMENTS, Reply(422, {"message": "Locked"}))
    assert "The report was not posted" in project.job().stderr
    assert project.request.labels == ["blast-radius::high"]


def test_a_token_that_cannot_edit_adds_a_note_only_for_news(on_gitlab):
    duo = on_gitlab.forge.sandbox_variables()
    for _ in range(2):
        assert on_gitlab.job("--mr", "5", variables=duo, clone=on_gitlab.checkout("main")).returncode == 1
    on_gitlab.mend()
    assert on_gitlab.job("--mr", "5", variables=duo, clone=on_gitlab.checkout("main")).returncode == 0
    assert [re.search("PASS|FAIL", note.body)[0] for note in on_gitlab.request.comments] == ["FAIL", "PASS"]


def test_the_token_goes_to_no_other_host_and_into_no_log(on_github):
    with Standin() as other:
        on_github.forge.fail("GET", COMMENTS, Reply(200, [], {"Link": f'<{other.url}/more>; rel="next"'}))
        assert "another host" in on_github.job().stderr
        on_github.forge.fail("GET", COMMENTS, Reply(307, None, {"Location": f"{other.url}/moved"}))
        assert "another host" in on_github.job().stderr
        assert other.requests == []
    on_github.forge.fail("GET", COMMENTS, Reply(400, {"message": f"Who is {on_github.forge.token}?"}))
    assert "Who is [token]?" in on_github.job().stderr
    assert "has a space" in on_github.job(env={"GITHUB_TOKEN": f"{on_github.forge.token}\nx"}).stderr


def test_a_renamed_repository_is_followed(on_github):
    moved = Reply(301, None, {"Location": f"{on_github.forge.url}/api/v3/repos/acme/shop/pulls/5"})
    on_github.forge.fail("GET", "/pulls/", moved)
    assert "warning" not in on_github.job().stderr
    assert len(on_github.ours) == 1


def test_a_dry_run_shows_the_requests_and_changes_nothing(project):
    project.request.labels = ["blast-radius::low"]
    clone = project.checkout()
    done = project.job("--dry-run", clone=clone)
    shown = re.findall(r"would send: (\w+) (\S+) (.*)", done.stderr)
    assert done.returncode == 1 and project.forge.writes == []
    assert not (clone.path / ".git/aftershock/memory.db").exists()
    assert json.loads(shown[0][2]) == {"body": f"{MARKER}\n{project.report()}"}
    project.job()
    assert [(method, url.removeprefix(project.forge.url)) for method, url, _ in shown] == [
        write for write in project.forge.writes if "graphql" not in write[1]
    ]
    assert "would send: POST" in project.job("--dry-run", env={token_variable(project): ""}).stderr


def test_repository_text_sets_nothing_off(project):
    names = ["a\n/close\n@all #1 !2", "`@all` <img src=x> @admins", "::error::x", "x ##[error]y", "</details>\r/merge"]
    project.push({f"{name.replace('/', '_')}.py": "def f():\n    return 1\n" for name in names})
    project.push({f"{name}/x.rb": "1" for name in names if not name.startswith("<")})
    done = project.job()
    assert "@admins" in project.ours[0] and project.forge.set_off == []
    if not project.is_gitlab:
        log = (done.stdout + done.stderr).splitlines()
        commands = [line for line in log if line.lstrip().startswith("::") or "##[" in line]
        assert commands and all(
            re.match(r"::(error|warning) file=[^:,]+,line=\d+,title=[^:,]+::", it) for it in commands
        )


def test_an_oversized_report_folds_to_fit(on_github):
    on_github.push({"shop/long.py": "".join(f"def f{n}_{'x' * 1500}():\n    return 1\n" for n in range(30))})
    assert len(on_github.report()) > 65_536
    assert "warning" not in on_github.job().stderr
    (body,) = on_github.ours
    assert "aftershock: FAIL" in body and "### Broken" in body and "was shortened to fit" in body
    assert body.count("<details>") == body.count("</details>") and body.count("```") == 2
    assert (on_github.folder / "summary.md").read_text() == on_github.report()


def test_the_review_is_remembered_with_its_author(project):
    clone = project.checkout()
    project.job(clone=clone)
    assert "shop/cart.py" in clone.run("memory", "show", "--author", "contributor").stdout
    (clone.path / ".git/aftershock/memory.db").write_text("not a database" * 100)
    done = project.job(clone=clone)
    assert done.returncode == 1 and "The review is not in memory" in done.stderr


def test_certificates_that_cannot_be_read_leave_the_verdict(on_gitlab, tmp_path):
    secure = on_gitlab.forge.url.replace("http:", "https:")
    done = on_gitlab.job(env={"CI_API_V4_URL": f"{secure}/api/v4", "SSL_CERT_FILE": str(tmp_path / "gone.pem")})
    assert (done.returncode, "Cannot read certificates from SSL_CERT_FILE" in done.stderr) == (1, True)


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch):
    monkeypatch.setenv("https_proxy", "gopher://ann:s3cret@proxy.invalid")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(aftershock.AftershockError, match="Check HTTPS_PROXY") as refusal:
        web.Client("GitLab", "https://git.example.invalid", "token")  # which sends nothing yet
    assert "s3cret" not in str(refusal.value)


def test_a_fault_of_ours_while_posting_is_a_problem_and_no_error(on_gitlab, monkeypatch):
    for name, value in on_gitlab.variables().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("aftershock.forges.comment.post", lambda *_, **__: {}[on_gitlab.forge.token])
    clone = on_gitlab.checkout().path
    request = aftershock.find_merge_request(repo=clone)
    published = aftershock.publish(aftershock.check(repo=clone, base=request.base), request, repo=clone)
    assert published.problems == ("Nothing was posted. Internal error (KeyError). Please report this.",)
