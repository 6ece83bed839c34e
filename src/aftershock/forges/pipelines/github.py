"""A GitHub workflow of our own, beside whichever the team has."""

import re
from typing import Final

from aftershock import git
from aftershock.forges.pipelines import Plan
from aftershock.forges.pipelines.template import render
from aftershock.model.errors import AftershockError

OUR_FILE: Final = ".github/workflows/aftershock.yml"
_DEPLOYS: Final = re.compile(r"deploy-pages|gh-pages|github-pages|gh-deploy")


def plan(repo: git.Repository, install_url: str, pages: bool | None, default_branch: str, footprints: bool) -> Plan:
    result = Plan(notes=[f"Pushes to {default_branch!r} keep the cache and memory. --default-branch names another."])
    result.steps.append(
        "Require the status check `aftershock` (Settings > Rules), so that a FAIL blocks the merge. "
        "There is no token to create."
    )
    if pages is None:
        site = _site(repo)
        pages = not site
        if site:
            result.notes.append(f"{site} suggests a Pages site, so the report is only an artifact. Else pass --pages.")
    elif pages and (site := _deploying_workflow(repo)):
        raise AftershockError(f"{site} publishes a Pages site, which ours would replace. Drop --pages.")
    if pages:
        result.steps.append(
            'For the latest report on Pages, choose the source "GitHub Actions" (Settings > Pages) and set the '
            "repository variable AFTERSHOCK_PAGES to `true`. Most plans make that site public."
        )
    branch_pattern = re.sub(r"[+!]", r"\\\g<0>", default_branch)
    result.files[OUR_FILE] = render(
        "github.yml.j2",
        install_url=install_url,
        pages=pages,
        default_branch=default_branch,
        branch=branch_pattern,
        footprints=footprints,
    )
    return result


def _site(repo: git.Repository) -> str | None:
    if workflow := _deploying_workflow(repo):
        return workflow
    if repo.find("gh-pages") or repo.find("origin/gh-pages"):
        return "The branch gh-pages"
    signs = (folder + name for folder in ("", "docs/") for name in ("CNAME", "_config.yml", ".nojekyll"))
    return next((path for path in signs if (repo.root / path).exists()), None)


def _deploying_workflow(repo: git.Repository) -> str | None:
    for file in sorted(repo.root.glob(".github/workflows/*.y*ml")):
        path = file.relative_to(repo.root).as_posix()
        if path != OUR_FILE and file.is_file() and _DEPLOYS.search(file.read_text("utf-8", errors="replace")):
            return path
    return None
