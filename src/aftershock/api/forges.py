"""GitLab and GitHub: put the gate into their CI and into Duo, find a run's merge request, and post on it."""

from collections.abc import Callable
from typing import Final

from msgspec.structs import replace

from aftershock.api.workspace import Progress, StrPath, check_number, opened
from aftershock.forges import actions
from aftershock.forges.address import address_of, gitlab_address
from aftershock.forges.events import Event
from aftershock.forges.merge_request import locate
from aftershock.git.remotes import remotes
from aftershock.model.answers.pipelines import PipelineSetup
from aftershock.model.answers.publishing import MergeRequest, Published
from aftershock.model.answers.report import Report
from aftershock.model.errors import AftershockError, cause_of

_ONLY_HERE: Final = (
    "Your copy of aftershock is on no git server, so only a runner on this machine can install it. For any other, "
    "push it to one, and run this again with --install-url URL@COMMIT --force."
)


def find_merge_request(
    *,
    mr: int | None = None,
    pr: int | None = None,
    base: str | None = None,
    head: str | None = None,
    repo: StrPath = ".",
) -> MergeRequest:
    """The change that this CI job is for, or GitLab's merge request `mr`, or GitHub's pull request `pr`.

    It fetches what the clone lacks, so that the answer's `base` and `head` can be given to `check`.
    """
    if mr is not None and pr is not None:
        raise AftershockError("--mr is for GitLab, and --pr for GitHub. Give only one of them.")
    number = pr if mr is None else mr
    if number is not None:
        check_number(number)
    named = Event(forge="GitLab" if mr else "GitHub", number=number) if number else None
    with opened(repo, None, False, None) as workspace:
        return locate(workspace.repo, named, base, head)


def publish(report: Report, merge_request: MergeRequest, /, *, dry_run: bool = False, repo: StrPath = ".") -> Published:
    """Post the report as one comment and one label; in GitHub Actions, as the step's summary and outputs too.

    What cannot be posted is among the answer's `problems`, and raises nothing. A dry run reads, and writes nothing.
    """
    published = _posted(report, merge_request, dry_run, repo)
    published = replace(published, author=published.author or merge_request.author)
    if actions.is_running() and not dry_run:
        published = replace(published, problems=(*published.problems, *actions.write_files(report, published.url)))
    return published


def _posted(report: Report, request: MergeRequest, dry_run: bool, repo: StrPath) -> Published:
    if request.forge is None or request.number is None:
        return Published(comment="none")
    from aftershock.forges.comment import post

    try:
        with opened(repo, None, False, None) as workspace:
            return post(report, request, address_of(request.forge, workspace.repo), workspace.repo, dry_run=dry_run)
    except Exception as error:
        return Published(comment="failed", problems=(f"Nothing was posted. {cause_of(error)}",))


def init_pipeline(
    forge: str,
    /,
    *,
    install_url: str | None = None,
    pages: bool | None = None,
    default_branch: str | None = None,
    footprints: bool | None = None,
    duo: bool = False,
    force: bool = False,
    repo: StrPath = ".",
) -> PipelineSetup:
    """Write the pipeline for "gitlab" or "github". If a file is in the way, none is written."""
    from aftershock.forges.pipelines import footprints as wiring
    from aftershock.forges.pipelines import github, gitlab, settings
    from aftershock.forges.pipelines.duo import add_to as add_duo

    if forge not in ("gitlab", "github"):
        raise AftershockError(f"There is no pipeline for {forge!r}. Choose gitlab or github.")
    if duo and forge != "gitlab":
        raise AftershockError("Duo is GitLab's. Leave out --duo.")
    with opened(repo, None, False, None) as workspace:
        repository = workspace.repo
        if not repository.has_work_tree:
            raise AftershockError("This repository has no working tree to write to. Run this in a clone.")
        url = settings.install_url(install_url)
        branch = settings.default_branch(repository, default_branch)
        records = wiring.is_wanted(repository.root, forge, footprints)
        if forge == "gitlab":
            plan = gitlab.plan(repository, url, pages, branch or "main", records)
            if duo:
                add_duo(plan, repository.root, url)
        elif branch:
            plan = github.plan(repository, url, pages, branch, records)
        else:
            raise AftershockError("Cannot tell which branch is the default. Pass --default-branch.")
        wiring.add_to(plan, repository.root, forge, footprints)
        if install_url is None and url.startswith("git+file:"):
            plan.steps.insert(0, _ONLY_HERE)
        return PipelineSetup(url, plan.write(repository.root, force), tuple(plan.notes), tuple(plan.steps))


def register_duo(
    *,
    project: str | None = None,
    dry_run: bool = False,
    on_step: Callable[[str], None] | None = None,
    repo: StrPath = ".",
) -> list[str]:
    """Release and enable the flow and the agent of the working tree, with GITLAB_TOKEN.

    Returns a sentence for each step. `on_step` gets each at once, so also those before an error.
    """
    from aftershock.forges.duo import registration
    from aftershock.forges.pipelines import duo

    with opened(repo, None, False, None) as workspace:
        flow, agent = duo.read_flow(workspace.repo.root), duo.read_agent(workspace.repo.root)
        address = gitlab_address(remotes(workspace.repo), project)
    steps: list[str] = []

    def tell(step: str) -> None:
        steps.append(step)
        if on_step:
            on_step(step)

    registration.register(address, flow, agent, dry_run, tell)
    return steps


def run_flow(*, progress: Progress | None = None, repo: StrPath = ".") -> tuple[Report, Published]:
    """Check the merge request that this Duo flow was started on, and post the report."""
    from aftershock.api.questions import check
    from aftershock.forges.duo import session

    request = find_merge_request(mr=session.merge_request_of_flow(), repo=repo)
    report = check(base=request.base, head=request.head, pr=request.number, progress=progress, repo=repo)
    return report, publish(report, request, repo=repo)
