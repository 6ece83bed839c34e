"""Fit the gate into a GitLab project's pipelines.

The danger is a merge request pipeline that holds our job alone: GitLab then judges the merge request by it, and the
team's own tests no longer block a merge. So the gate goes where their jobs run, or their jobs come along.
Where we cannot tell, it runs in both kinds of pipeline, in the stage `.post`: GitLab makes no pipeline for that alone.
"""

import re
from typing import Any, Final

from aftershock import git
from aftershock.forges.pipelines import Plan, gitlab_config
from aftershock.forges.pipelines.gitlab_config import AUTO_DEVOPS, IF_AUTO_DEVOPS, ROOT_FILE, Config
from aftershock.forges.pipelines.gitlab_rules import (
    BRANCH,
    MERGE_REQUEST,
    flat,
    is_unconditional,
    may_run_on_a_topic,
    runs,
)
from aftershock.forges.pipelines.team_files import text_of
from aftershock.forges.pipelines.template import render
from aftershock.git.command import records
from aftershock.model.errors import AftershockError

OUR_FILE: Final = ".gitlab/aftershock.yml"
_ON_MERGE_REQUESTS: Final = "$CI_MERGE_REQUEST_IID"
_ON_BRANCHES: Final = "$CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH"
_ON_EITHER: Final = f"{_ON_MERGE_REQUESTS} || ({_ON_BRANCHES})"
_OF_A_PUSH: Final = "CI_COMMIT_BRANCH|CI_COMMIT_BEFORE_SHA|CI_PIPELINE_SOURCE"
"""The variables that have another value, or none, in a merge request pipeline."""
_FIRST_FILE: Final = f"""\
include:
  # This file takes the place of Auto DevOps, so a project that has turned that on gets it here.
  - template: {AUTO_DEVOPS}
    rules:
      - if: {IF_AUTO_DEVOPS}
"""
_STEPS: Final = (
    "Create a project access token with the role Developer and the scope `api` (Settings > Access tokens), or a bot "
    "account's personal one. Save it as the variable GITLAB_TOKEN, masked and not protected (Settings > CI/CD > "
    "Variables). Without it the job still gates, but cannot comment, or keep a copy of its memory.",
    'Turn on "Pipelines must succeed" (Settings > Merge requests), so that a FAIL blocks the merge.',
)


def plan(repo: git.Repository, install_url: str, pages: bool | None, default_branch: str, footprints: bool) -> Plan:
    root = repo.root
    mark, text = text_of(root, ROOT_FILE) or ("", _FIRST_FILE)
    config = gitlab_config.read(root, text, OUR_FILE)
    result = Plan(steps=[*_STEPS])
    condition, needs_workflow = _placement(repo, config, default_branch, result.notes)
    auto_devops = IF_AUTO_DEVOPS if config.keeps_auto_devops else ""
    if auto_devops and condition == _ON_MERGE_REQUESTS:  # its jobs are tied to branch pipelines
        condition = f"({condition} && {auto_devops.replace('==', '!=')}) || ({_ON_BRANCHES} && {auto_devops})"
    if OUR_FILE not in config.local:
        if "aftershock" in config.settings:
            raise AftershockError("This pipeline has a job named `aftershock` already. Remove or rename it first.")
        text = gitlab_config.with_include(text, OUR_FILE)
        if needs_workflow:
            text = gitlab_config.appended(text, render("gitlab-workflow.yml.j2", auto_devops=auto_devops))
            result.notes.append(
                f"{ROOT_FILE} gains `workflow` rules: while a branch that is not protected has an open merge request, "
                "its jobs run in the merge request's pipeline, beside the gate. A scan execution policy must set "
                'AST_ENABLE_MR_PIPELINES to "true" for its scans to run there.'
            )
    if not (root / ROOT_FILE).exists():
        result.notes.append(
            f"A {ROOT_FILE} takes the place of Auto DevOps, so it includes that if the project has it turned on. If "
            "yours comes from the group or the instance, turn it on in Settings > CI/CD > Auto DevOps."
        )
    result.edits[ROOT_FILE] = mark + text
    result.files[OUR_FILE] = render(
        "gitlab.yml.j2",
        component=False,
        install_url=install_url,
        image="python:3.13",
        stage=".post" if condition == _ON_EITHER else _stage(config),
        condition=condition,
        footprints=footprints,
        pages=_wants_pages(config, pages, result.notes),
    )
    return result


def _placement(repo: git.Repository, config: Config, default_branch: str, notes: list[str]) -> tuple[str, bool]:
    """When the gate runs, and whether the team's jobs need workflow rules to run there too."""
    named = {name: value for name, value in config.section("variables").items() if isinstance(value, str)}
    named["CI_DEFAULT_BRANCH"] = default_branch
    request = MERGE_REQUEST | named | {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": default_branch}
    workflow = config.section("workflow")
    has_rules = bool(workflow.get("rules"))
    has_branches = not has_rules or runs(workflow, BRANCH | named)
    has_requests = not has_rules or runs(workflow, request)

    def joins(job: dict[str, Any]) -> bool:
        return has_requests and (runs(job, request) or (has_rules and is_unconditional(job)))

    theirs = [job for job in config.jobs().values() if job.keys() & {"script", "trigger", "run", "extends"}]
    left = [job for job in theirs if may_run_on_a_topic(job, default_branch) and not joins(job)]
    any_joins = any(map(joins, theirs))
    if has_requests and not has_branches:
        return _ON_MERGE_REQUESTS, False
    if left and any_joins:
        notes.append(
            "Some of your jobs seem to run only in branch pipelines. Beside a merge request pipeline, those do "
            "not block a merge. Give them a rule for merge requests, or add `workflow` rules."
        )
    if config.is_partial or not has_branches or (left and any_joins):
        notes.append("The gate runs in whichever pipelines your jobs run in, of a branch or of its merge request.")
        return _ON_EITHER, False
    if "workflow" not in config.settings and not any_joins and _can_move(repo, config, left):
        return _ON_MERGE_REQUESTS, True
    if has_requests and not left:
        return _ON_MERGE_REQUESTS, False
    notes.append(
        "Your jobs run in branch pipelines, so the gate does too. It comments only in a pipeline that starts while "
        "the merge request is open."
    )
    return _ON_BRANCHES, False


def _can_move(repo: git.Repository, config: Config, jobs: list[dict[str, Any]]) -> bool:
    """To a merge request pipeline, with the scripts that they call. A child pipeline's jobs would stay behind."""
    if not jobs:
        return True
    shared = [config.settings.get(key) for key in ("variables", "default", "before_script", "after_script")]
    if re.search(_OF_A_PUSH, str([jobs, shared])) or not all(is_unconditional(j) and "trigger" not in j for j in jobs):
        return False
    users = records(repo.unfiltered.attempt("grep", "-I", "-l", "-z", "-E", _OF_A_PUSH).stdout)
    return {*users} <= {ROOT_FILE, *config.local}


def _stage(config: Config) -> str:
    """The job waits for no stage, so a late one costs nothing, and holds back none of the team's jobs."""
    stages = [
        it for it in flat(config.resolved(config.settings.get("stages"))) if isinstance(it, str) and it[:1] != "."
    ]
    return "test" if "test" in stages or not stages else stages[-1]


def _wants_pages(config: Config, asked: bool | None, notes: list[str]) -> bool:
    sites = [name for name, job in config.jobs().items() if job.get("pages", name == "pages") not in (False, "false")]
    if sites and asked:
        raise AftershockError(f"The job {sites[0]!r} publishes a Pages site, which ours would replace. Drop --pages.")
    if asked is None and sites:
        notes.append(f"The job {sites[0]!r} publishes your Pages site, so the report is only an artifact.")
    elif asked is None and config.includes_unread:
        notes.append("An included file may publish a Pages site, so the report is only an artifact. Else pass --pages.")
    return not (sites or config.includes_unread) if asked is None else asked
