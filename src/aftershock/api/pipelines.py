"""Put the gate into a repository's CI."""

from pathlib import Path
from typing import TYPE_CHECKING, Final

from aftershock import git
from aftershock.api.workspace import StrPath, opened
from aftershock.model.answers.pipelines import PipelineSetup
from aftershock.model.errors import AftershockError
from aftershock.support.files import ensure_writable, save

if TYPE_CHECKING:
    from aftershock.forges.pipelines import Plan

_ONLY_HERE: Final = (
    "Your copy of aftershock is on no git server, so only a runner on this machine can install it. For any other, "
    "push it to one, and run this again with --install-url URL@COMMIT --force."
)


def init_pipeline(
    forge: str,
    /,
    *,
    install_url: str | None = None,
    pages: bool | None = None,
    default_branch: str | None = None,
    duo: bool = False,
    force: bool = False,
    repo: StrPath = ".",
) -> PipelineSetup:
    """Write the pipeline for "gitlab" or "github". If a file is in the way, none is written."""
    from aftershock.forges.pipelines import github, gitlab, source
    from aftershock.forges.pipelines.duo import add_to as add_duo

    if forge not in ("gitlab", "github"):
        raise AftershockError(f"There is no pipeline for {forge!r}. Choose gitlab or github.")
    if duo and forge != "gitlab":
        raise AftershockError("Duo is GitLab's. Leave out --duo.")
    with opened(repo, None, False, None) as workspace:
        repository = workspace.repo
        if not repository.has_work_tree:
            raise AftershockError("This repository has no working tree to write to. Run this in a clone.")
        url = source.install_url(install_url)
        branch = _default_branch(repository, default_branch)
        if forge == "gitlab":
            plan = gitlab.plan(repository, url, pages, branch or "main")
            if duo:
                add_duo(plan, repository.root, url)
        elif branch:
            plan = github.plan(repository, url, pages, branch)
        else:
            raise AftershockError("Cannot tell which branch is the default. Pass --default-branch.")
        if install_url is None and url.startswith("git+file:"):
            plan.steps.insert(0, _ONLY_HERE)
        return PipelineSetup(url, _write(repository.root, plan, force), tuple(plan.notes), tuple(plan.steps))


def _default_branch(repo: git.Repository, given: str | None) -> str | None:
    if given is not None:
        if "${{" in given or repo.git.attempt("check-ref-format", f"refs/heads/{given}").returncode:
            raise AftershockError(f"{given!r} is not a branch's name. Check --default-branch.")
        return given
    from aftershock.git.base import default_base

    try:
        ref = default_base(repo)
    except AftershockError:
        if repo.find("HEAD"):
            return None
        ref = repo.git.output("symbolic-ref", "HEAD").decode().strip()  # before the first commit
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def _write(root: Path, plan: "Plan", force: bool) -> dict[str, str]:
    contents = {path: text.encode() for path, text in (plan.files | plan.edits).items()}
    states = {}
    for path, content in contents.items():
        file = root / path
        if not file.resolve().is_relative_to(root):
            raise AftershockError(f"{path} is a link that leads out of the repository. Remove the link.")
        if not file.exists():
            states[path] = "created"
        elif not file.is_file():
            raise AftershockError(f"{path} is not a file, so nothing was written. Move it away.")
        elif file.read_bytes().replace(b"\r\n", b"\n") == content.replace(b"\r\n", b"\n"):
            states[path] = "unchanged"
        elif path in plan.edits:
            states[path] = "extended"
        elif force:
            states[path] = "replaced"
        else:
            raise AftershockError(f"{path} exists and differs, so nothing was written. Pass --force to replace it.")
    due = [path for path in contents if states[path] != "unchanged"]
    for path in due:
        ensure_writable(root / path, "repository")
    for path in due:
        save(root / path, contents[path], "repository")
    return states
