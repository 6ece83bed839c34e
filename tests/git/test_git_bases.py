"""Where a change starts."""

import pytest

from aftershock import AftershockError, git


def start(repo, base=None, head=None):
    with git.Repository(repo.path) as opened:
        return git.compare(opened, base=base, head=head, staged=False, patch=None).base_commit


@pytest.fixture
def clone(repo, make_repo):
    def make(*options):
        repo.git("clone", "-q", *options, repo.path.as_uri(), "../clone")
        return make_repo("clone")

    return make


@pytest.fixture
def fork(repo):
    """The commit at which `feature`, which is checked out, left `main`, which has moved on."""
    commit = repo.commit({"a.py": "1"})
    repo.commit({"on_main.py": "1"})
    repo.git("switch", "-qc", "feature", commit)
    repo.commit({"on_feature.py": "1"})
    return commit


@pytest.mark.parametrize("name", ["main", "master", "trunk"])
def test_it_is_the_merge_base_with_the_default_branch(repo, fork, name):
    repo.git("branch", "-M", "main", name)
    repo.git("tag", name, "feature")
    assert start(repo) == fork


def test_a_detached_head_and_a_linked_worktree_start_there_too(repo, fork, make_repo):
    repo.git("worktree", "add", "-q", "--detach", "../linked", "feature")
    linked = make_repo("linked")
    assert start(linked) == fork
    with git.Repository(linked.path) as opened:
        assert opened.common_dir == (repo.path / ".git").resolve()


def test_the_remote_says_which_branch_is_the_default(repo, clone):
    repo.commit()
    repo.git("switch", "-qc", "stable")
    pushed = repo.commit({"a.py": "1"})
    local = clone()
    local.commit({"a.py": "2"})
    assert start(local) == pushed


def test_a_lone_branch_of_any_name_is_its_own_base(repo):
    commit = repo.commit()
    repo.git("branch", "-M", "work")
    assert start(repo) == commit


def test_a_clone_of_one_feature_branch_is_not_its_own_base(repo, fork, clone):
    repo.git("switch", "-q", "main")
    with pytest.raises(AftershockError, match=r"which branch is the default.*--base"):
        start(clone("--single-branch", "--branch", "feature"))


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("GITHUB_BASE_REF", "release/1"),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "release/1"),
        ("SYSTEM_PULLREQUEST_TARGETBRANCH", "refs/heads/release/1"),
    ],
)
def test_the_target_of_the_ci_comes_first_and_must_exist(repo, fork, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    monkeypatch.setenv("CI_DEFAULT_BRANCH", "main")
    with pytest.raises(AftershockError, match="git fetch origin release/1:refs/remotes/origin/release/1"):
        start(repo)

    repo.git("update-ref", "refs/remotes/origin/release/1", "HEAD")
    target = repo.git("rev-parse", "HEAD")
    repo.commit()
    assert (start(repo), start(repo, "main")) == (target, fork)


def test_what_an_unfinished_merge_brings_from_the_base_is_not_in_the_change(repo, fork):
    repo.git("merge", "-q", "--no-commit", "main")
    assert start(repo) == repo.git("rev-parse", "main")
    assert start(repo, head="HEAD") == fork


def test_an_annotated_tag_is_its_commit(repo, fork):
    repo.git("tag", "-am", "release", "v1", fork)
    assert start(repo, "v1", "v1") == fork


def test_a_shallow_clone_needs_the_merge_base(repo, fork, clone):
    shallow = clone("--depth=1", "--no-single-branch")
    with pytest.raises(AftershockError, match=r"shallow clone.*git fetch --unshallow"):
        start(shallow, "origin/main")
    with pytest.raises(AftershockError, match=r"'HEAD~1'.*git fetch --unshallow"):
        start(shallow, "HEAD~1")
    with pytest.raises(AftershockError, match="Did you mean 'origin/main'"):
        start(shallow, "main")

    shallow.git("fetch", "-q", "--unshallow")
    assert start(shallow, "origin/main") == fork


def test_unrelated_histories_are_an_error(repo):
    repo.commit({"a.py": "1"})
    repo.git("switch", "-q", "--orphan", "pages")
    repo.commit({"b.py": "1"})
    with pytest.raises(AftershockError, match="'main' and 'HEAD' share no history"):
        start(repo)


def test_a_bare_repository_serves_for_commits_only(repo, fork):
    repo.git("clone", "-q", "--bare", ".", "../bare")
    with git.Repository(repo.path.parent / "bare") as opened:
        assert git.compare(opened, base=None, head="feature", staged=False, patch=None).base_commit == fork
        with pytest.raises(AftershockError, match="no working tree"):
            git.working_tree(opened)


def test_the_relative_paths_of_a_hook_survive(repo, monkeypatch):
    repo.commit({"deep/a.py": "1", "b.py": "1"})
    monkeypatch.setenv("GIT_DIR", "../.git")
    monkeypatch.setenv("GIT_WORK_TREE", "..")
    with git.Repository(repo.path / "deep") as opened:
        assert list(git.working_tree(opened).files) == ["b.py", "deep/a.py"]
