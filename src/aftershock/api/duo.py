"""GitLab Duo: put the flow and the agent into the AI Catalog, and do the flow's work."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from aftershock.api.workspace import Progress, StrPath, opened

if TYPE_CHECKING:
    from aftershock.model.answers.publishing import Published
    from aftershock.model.answers.report import Report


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
    from aftershock.forges.address import gitlab_address
    from aftershock.forges.duo import registration
    from aftershock.forges.pipelines import duo
    from aftershock.git.remotes import remotes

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


def run_flow(*, progress: Progress | None = None, repo: StrPath = ".") -> tuple["Report", "Published"]:
    """Check the merge request that this Duo flow was started on, and post the report."""
    from aftershock.api import check
    from aftershock.api.publishing import find_merge_request, publish
    from aftershock.forges.duo import session

    request = find_merge_request(mr=session.merge_request_of_flow(), repo=repo)
    report = check(base=request.base, head=request.head, pr=request.number, progress=progress, repo=repo)
    return report, publish(report, request, repo=repo)
