"""Duo's flow and agent as files in a project: as `init` writes them, and as they are read back."""

import json
from pathlib import Path
from typing import Any, Final

import msgspec

from aftershock.forges.pipelines import Plan, duo_sandbox
from aftershock.forges.pipelines.team_files import parsed, text_of
from aftershock.forges.pipelines.template import render
from aftershock.model.errors import AftershockError

FLOW_FILE: Final = ".gitlab/duo/aftershock/flow.yml"
AGENT_FILE: Final = ".gitlab/duo/aftershock/agent.yml"


class Agent(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    system_prompt: str
    tools: tuple[str, ...] = ()


def add_to(plan: Plan, root: Path, install_url: str) -> None:
    plan.files |= templates()
    plan.edits[duo_sandbox.CONFIG_FILE] = duo_sandbox.config(root, install_url)
    plan.steps.append(
        "Run `aftershock duo register` with a Maintainer's GITLAB_TOKEN. The flow works once "
        f"{duo_sandbox.CONFIG_FILE} is on the default branch."
    )


def templates() -> dict[str, str]:
    return {path: render(Path(path).name) for path in (FLOW_FILE, AGENT_FILE)}


def read_flow(root: Path) -> str:
    """GitLab judges what is in it."""
    return _read(root, FLOW_FILE)[0]


def without_time_limit(flow: str) -> str:
    content = parsed(flow, FLOW_FILE)
    for step in content["components"]:
        step["inputs"] = [it for it in step.get("inputs", ()) if not isinstance(it, dict) or it.get("as") != "timeout"]
    return json.dumps(content, indent=2, default=str)


def read_agent(root: Path) -> Agent:
    try:
        return msgspec.convert(_read(root, AGENT_FILE)[1], Agent)
    except msgspec.ValidationError as error:
        raise AftershockError(f"{AGENT_FILE} is not valid: {error}. Give it `system_prompt` and `tools`.") from error


def _read(root: Path, path: str) -> tuple[str, dict[Any, Any]]:
    if (found := text_of(root, path)) is None:
        raise AftershockError(f"There is no {path}. Run `aftershock init gitlab --duo` first.")
    text = found[1].replace("\r\n", "\n")
    if not (content := parsed(text, path)):
        raise AftershockError(f"{path} is empty. Delete it, and run `aftershock init gitlab --duo`.")
    return text, content
