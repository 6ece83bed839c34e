"""`aftershock init`: what it writes, what it keeps and what it refuses."""

import json

import pytest
import yaml

import aftershock
from aftershock.forges.pipelines.template import shipped

import programs

URL = "git+https://git.example.invalid/tools/aftershock.git@v1"
ROOT, OURS, WORKFLOW = ".gitlab-ci.yml", ".gitlab/aftershock.yml", ".github/workflows/aftershock.yml"
ENTRY = {"local": OURS}
JOB = "unit:\n  script: make\n"


def init(repo, forge="gitlab", **options):
    return aftershock.init_pipeline(forge, repo=repo.path, **{"install_url": URL} | options)


def load(repo, path):
    return list(yaml.load_all((repo.path / path).read_text("utf-8-sig"), yaml.BaseLoader))[-1]


def test_only_a_first_pipeline_file_is_said_to_turn_auto_devops_off(repo):
    repo.commit()
    assert ["Auto DevOps" in " ".join(init(repo).notes) for _ in range(2)] == [True, False]


def test_the_shipped_files_are_those_of_the_templates():
    assert {path: (programs.ROOT / path).read_text() for path in shipped()} == shipped()


@pytest.mark.parametrize(("forge", "path", "step"), [("gitlab", OURS, "GITLAB_TOKEN"), ("github", WORKFLOW, "Require")])
def test_a_second_run_changes_nothing_and_an_edit_is_only_replaced_by_force(repo, forge, path, step):
    repo.commit({"src/a.py": "", ROOT: JOB})
    command = ["init", forge, "--install-url", URL]
    first = repo.run(*command, cwd=repo.path / "src")
    assert f"created   {path}" in first.stdout and step in first.stdout
    repo.commit()
    assert f"unchanged {path}" in repo.run(*command).stdout
    assert repo.git("status", "--porcelain") == ""

    repo.commit({path: "# mine\n", ROOT: JOB})
    refused = repo.run(*command)
    assert (refused.returncode, repo.git("status", "--porcelain")) == (2, "")
    assert "--force" in refused.stderr
    assert f"replaced  {path}" in repo.run(*command, "--force").stdout


@pytest.mark.parametrize(
    ("include", "kept"),
    [
        ("", []),
        ("include:\n", []),
        ("include: []\n", []),
        ("include: a.yml # why\n", ["a.yml"]),
        ("include:\n  'a.yml'\n", ["a.yml"]),
        ("include: [a.yml,\n  b.yml]\n", ["a.yml", "b.yml"]),
        ("include: {local: a.yml}\n", [{"local": "a.yml"}]),
        ("include: # why\n# first\n- a.yml\n", ["a.yml"]),
        ("include: &all\n    -   local: a.yml\n", [{"local": "a.yml"}]),
        ("include:\n  project: a/b\n  # why\n  file:\n  - c.yml\n\n# next\n", [{"project": "a/b", "file": ["c.yml"]}]),
        ("spec:\n  inputs: {}\n---\ninclude:\n  - a.yml\n", ["a.yml"]),
    ],
)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_every_form_of_include_gains_one_entry(repo, include, kept, mark, newline):
    text = f"# Größe 🚀\n{include}.x: &x {{script: [make]}}\nunit:\n  <<: *x  # shared\n  tags: !reference [.x, script]"
    repo.commit({ROOT: (mark + text.replace("\n", newline)).encode()})
    assert init(repo).files[ROOT] == "extended"
    assert load(repo, ROOT)["include"] == [ENTRY, *kept]
    after = (repo.path / ROOT).read_bytes().decode()
    assert after.startswith(f"{mark}# Größe") and after.count("\n") == after.count(newline)
    assert text[text.index(".x:") :].replace("\n", newline) in after
    assert all(line[line.index("#") :] in after for line in text.splitlines() if "#" in line)
    assert set(init(repo).files.values()) == {"unchanged"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (b"a: [\n", "not valid YAML at line 2"),
        (b"- a\n", "not a mapping"),
        (b"a: " + b"[" * 100 + b"]" * 100, "at line 1 .this is nested too deeply"),
        (b"a0: &a0 x\n" + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(30)), "aliases"),
        ("a: b".encode("utf-16"), "not UTF-8"),
        (b"{unit: {script: make}}\n", "Add `- local: .gitlab/aftershock.yml`"),
        (b".all: &all [a.yml]\ninclude: *all\n", "Add `- local: .gitlab/aftershock.yml`"),
        (b"aftershock:\n  script: aftershock check\n", "a job named `aftershock`"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_extended_is_left_and_nothing_is_written(repo, text, complaint):
    repo.commit({ROOT: text})
    with pytest.raises(aftershock.AftershockError, match=complaint):
        init(repo)
    assert repo.git("status", "--porcelain") == ""


def test_an_anchor_may_be_defined_again(repo):
    init(repo.write({ROOT: ".a: &x [one]\n.b: &x [two]\nstages: *x\n"}))
    assert load(repo, OURS)[".aftershock"]["stage"] == "two"


def test_nothing_is_written_through_a_link_out_of_the_repository(repo, tmp_path):
    (repo.path / ".gitlab").symlink_to(tmp_path)
    with pytest.raises(aftershock.AftershockError, match="leads out"):
        init(repo)


@pytest.mark.parametrize(
    ("files", "stage"),
    [
        ({ROOT: "stages: [build, test, ship]\n"}, "test"),
        ({ROOT: "stages: [build, verify, .post]\n"}, "verify"),
        ({ROOT: ".all: {stages: [a, b]}\nstages: [first, !reference [.all, stages]]\n"}, "b"),
        ({ROOT: "include: ci/**.yml\n", "ci/a/b.yml": "include: /ci/a/b.yml\nstages: ['no']\n"}, "no"),
    ],
)
def test_the_job_is_in_a_stage_that_exists(repo, files, stage):
    init(repo.write(files))
    assert load(repo, OURS)[".aftershock"]["stage"] == stage


@pytest.mark.parametrize(
    ("forge", "files", "has_pages"),
    [
        ("gitlab", {ROOT: JOB}, True),
        ("gitlab", {ROOT: "include: {template: Jobs/SAST.gitlab-ci.yml}\n"}, True),
        ("gitlab", {ROOT: "pages: {script: make, pages: false}\n"}, True),
        ("gitlab", {ROOT: "pages: {script: make}\n"}, False),
        ("gitlab", {ROOT: "include: a.yml\ndocs: {extends: .site}\n", "a.yml": ".site: {pages: {publish: a}}"}, False),
        ("gitlab", {ROOT: "include: {project: a/b, file: c.yml}\n"}, False),
        ("github", {}, True),
        ("github", {".github/workflows/docs.yaml": "- uses: actions/deploy-pages@v4\n"}, False),
        ("github", {"docs/CNAME": "example.invalid\n"}, False),
    ],
)
def test_a_site_that_may_be_there_is_not_replaced(repo, forge, files, has_pages):
    repo.commit(files)
    notes = init(repo, forge).notes
    jobs = load(repo, OURS) if forge == "gitlab" else load(repo, WORKFLOW)["jobs"]
    assert any(name.endswith("pages") for name in jobs) == has_pages
    assert any("Pages site" in note for note in notes) != has_pages


def test_jobs_that_a_merge_request_pipeline_leaves_out_are_told_of(repo):
    notes = init(repo.write({ROOT: JOB + "lint: {script: make, only: [merge_requests]}\n"})).notes
    assert any("only in branch pipelines" in note for note in notes)


ON_A_BRANCH = "$CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH"


@pytest.mark.parametrize(
    "files",
    [
        {ROOT: JOB + "include: [template: Security/SAST.gitlab-ci.yml]\n"},
        {ROOT: "include: [template: Jobs/Secret-Detection.latest.gitlab-ci.yml]\n"},
        {ROOT: JOB + "include: a.yml\n", "a.yml": "include: [template: Code-Quality.gitlab-ci.yml]\n"},
        {ROOT: JOB + "include: [component: example.invalid/components/sast/sast@1]\n"},
        {ROOT: "include: {project: a/b, file: c.yml}\n"},
        {ROOT: "include: [{local: a.yml, rules: [if: $CI_COMMIT_BRANCH]}]\n", "a.yml": JOB},
        {ROOT: JOB + "lint: {script: make, rules: [{if: $CI_MERGE_REQUEST_ID, changes: [web/*]}]}\n"},
    ],
)
def test_where_jobs_may_run_in_either_pipeline_the_gate_follows_them_and_starts_none(repo, files):
    init(repo.write(files))
    ours = load(repo, OURS)
    assert "workflow" not in load(repo, ROOT) and ours[".aftershock"]["stage"] == ".post"
    assert ours["aftershock"]["rules"][-1]["if"] == f"$CI_MERGE_REQUEST_IID || ({ON_A_BRANCH})"
    assert set(init(repo).files.values()) == {"unchanged"}


@pytest.mark.parametrize(
    ("job", "moves"),
    [
        ("{script: make, only: [main, tags]}", True),
        ("{script: make, rules: [if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $SHIP, if: $CI_COMMIT_TAG]}", True),
        ("{script: make, rules: [{if: $CI_PIPELINE_SOURCE != 'schedule', when: never}, when: always]}", True),
        ("{script: make, only: [/^release/]}", False),
        ("{script: make, rules: [if: $CI_COMMIT_BRANCH == 'staging']}", False),
        ("{script: make, rules: [if: $CI_COMMIT_BRANCH && $SET_IN_THE_SETTINGS]}", False),
        ("{trigger: {include: child.yml}}", False),
        ("{script: git diff $CI_COMMIT_BEFORE_SHA}", False),
        ("{script: ./ship.sh}", False),
    ],
)
def test_jobs_move_to_merge_request_pipelines_only_if_none_is_lost(repo, job, moves):
    repo.commit({ROOT: f"{JOB}other: {job}\n"} | ({"ship.sh": "ship $CI_COMMIT_BRANCH"} if "ship.sh" in job else {}))
    init(repo)
    assert ("workflow" in load(repo, ROOT)) == moves
    assert load(repo, OURS)["aftershock"]["rules"][-1]["if"] == ("$CI_MERGE_REQUEST_IID" if moves else ON_A_BRANCH)
    if moves:
        assert load(repo, ROOT)["workflow"]["rules"][0]["variables"] == {"AST_ENABLE_MR_PIPELINES": "true"}
    repo.commit()
    assert set(init(repo).files.values()) == {"unchanged"}


def test_a_first_file_keeps_auto_devops_and_a_second_run_changes_nothing(repo):
    init(repo)
    assert load(repo, ROOT)["include"][1]["template"] == "Auto-DevOps.gitlab-ci.yml"
    assert set(init(repo).files.values()) == {"unchanged"}


def test_only_the_job_that_runs_git_alone_may_push_and_the_gate_may_create_labels(repo):
    init(repo, "github")
    jobs = load(repo, WORKFLOW)["jobs"]
    assert [name for name, job in jobs.items() if job["permissions"].get("contents") == "write"] == ["memory"]
    assert jobs["aftershock"]["permissions"]["issues"] == "write"


def test_pages_cannot_be_asked_for_over_a_known_site(repo):
    with pytest.raises(aftershock.AftershockError, match="would replace"):
        init(repo.write({ROOT: "pages: {script: make}\n"}), pages=True)


def test_the_default_branch_is_the_remotes_or_else_must_be_named(repo):
    commit = repo.commit()
    repo.git("branch", "-m", "one")
    repo.git("update-ref", "refs/remotes/origin/release/c++", commit)
    with pytest.raises(aftershock.AftershockError, match="--default-branch"):
        init(repo, "github")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/c++")
    init(repo, "github")
    assert load(repo, WORKFLOW)["on"]["push"]["branches"] == [r"release/c\+\+"]


@pytest.fixture
def installed_from(repo, tmp_path):
    def run(record):
        folder = tmp_path / "site/aftershock-1.dist-info"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "METADATA").write_text("Name: aftershock\nVersion: 1\n")
        if record:
            (folder / "direct_url.json").write_text(json.dumps(record))
        return repo.run("init", "gitlab", env={"PYTHONPATH": str(folder.parent)})

    return run


@pytest.mark.parametrize("url", ["https://me:s3cret@example.invalid/a.git", "ssh://git@example.invalid:22/a.git"])
def test_the_install_url_is_this_copys_at_its_commit_without_credentials(repo, installed_from, url):
    installed_from({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc1", "requested_revision": "main"}})
    variables = load(repo, OURS)[".aftershock"]["variables"]
    assert variables["AFTERSHOCK_INSTALL_URL"] == "git+https://example.invalid/a.git@abc1"


def test_a_copy_from_a_clone_gives_its_last_pushed_commit(make_repo, installed_from):
    clone = make_repo("my clone")
    pushed = clone.commit()
    clone.git("remote", "add", "origin", "git@example.invalid:tools/a.git")
    clone.git("update-ref", "refs/remotes/origin/main", pushed)
    clone.commit()
    done = installed_from({"url": clone.path.as_uri(), "dir_info": {}})
    assert f"git+https://example.invalid/tools/a.git@{pushed}\n" in done.stdout


def test_a_copy_that_is_on_no_server_serves_this_machine_and_says_so(make_repo, installed_from):
    clone = make_repo("my clone")
    commit = clone.commit()
    for source in ({"dir_info": {}}, {"vcs_info": {"vcs": "git", "commit_id": commit}}):
        done = installed_from({"url": clone.path.as_uri(), **source})
        assert f"git+{clone.path.as_uri()}@{commit}\n" in done.stdout
        assert "1. Your copy of aftershock is on no git server" in done.stdout


@pytest.mark.parametrize(
    "record",
    [
        None,
        {"url": "file:///a.whl", "archive_info": {}},
        {"url": "file:///gone", "dir_info": {}},
    ],
)
def test_an_unknown_origin_is_one_line(installed_from, record):
    done = installed_from(record)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "--install-url" in done.stderr


@pytest.mark.parametrize(
    "url", ["https://s3cret@h.invalid/a", "ssh://a:s3cret@h.invalid/a", "https://h.invalid/a?t=s3cret", "", "s3cret $X"]
)
def test_an_install_url_with_a_credential_or_syntax_is_refused_unquoted(repo, url):
    with pytest.raises(aftershock.AftershockError, match="install URL") as refusal:
        init(repo, install_url=url)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(("forge", "path"), [("gitlab", ROOT), ("gitlab", OURS), ("github", WORKFLOW)])
def test_a_folder_in_a_files_place_is_named(repo, forge, path):
    repo.commit({f"{path}/kept": "", ".github/workflows/old.yml/kept": ""})
    with pytest.raises(aftershock.AftershockError, match=path):
        init(repo, forge, force=True)
    assert repo.git("status", "--porcelain") == ""
