"""Install aftershock where Duo's flows run. All of a project's flows share that configuration, so we only add to it."""

import json
import re
from pathlib import Path
from typing import Final

from yaml import SequenceNode

from aftershock.forges.pipelines.team_files import mapping_in, newline_of, parsed, text_of
from aftershock.model.errors import AftershockError
from aftershock.support.yaml_nodes import document

CONFIG_FILE: Final = ".gitlab/duo/agent-config.yml"
VENV: Final = "/tmp/aftershock-venv"
"""Any image's user can write there, and the sandbox can read it."""

_HEADER: Final = "# Prepares the job of every GitLab Duo flow. GitLab reads this file from the default branch only.\n"
_INSTALLED_URL: Final = re.compile(rf"({re.escape(VENV)}/bin/python .*?)git\+[^\s\"']+")


def config(root: Path, install_url: str) -> str:
    """The file's text, with all that it said before."""
    mark, text = text_of(root, CONFIG_FILE) or ("", _HEADER)
    if VENV in text:
        return mark + _INSTALLED_URL.sub(lambda match: match[1] + install_url, text)
    commands = _commands(install_url)
    before = parsed(text, CONFIG_FILE)
    script = before.get("setup_script") or []
    script = [*(script if isinstance(script, list) else [script]), *commands]
    edited = _with_script(text, script, len(commands))
    if mapping_in(edited) != before | {"setup_script": script}:
        raise AftershockError(
            f"Cannot safely add to {CONFIG_FILE}. Write `setup_script` as a plain list, and run this again."
        )
    return mark + edited


def _commands(install_url: str) -> list[str]:
    """They run in the merge request's checkout, hence `-I`. A failure must not stop the project's other flows."""
    create = f"python3 -I -m venv --clear {VENV}"
    return [
        f"{create} || (apt-get update && apt-get install -y python3-venv && {create}) || true",
        f"{VENV}/bin/python -I -m pip install --quiet {install_url} || echo 'aftershock could not be installed'",
    ]


def _with_script(text: str, script: list[object], new: int) -> str:
    """An attempt, which the caller reads back. The last `new` commands are not in the text yet."""
    newline = newline_of(text)
    text += newline * bool(text and not text.endswith("\n"))

    def listed(commands: list[object], indent: str) -> str:
        # What YAML took for no string, such as a bare `yes`, has lost its spelling, and so must not read back.
        return "".join(f"{indent}- {json.dumps(str(each), ensure_ascii=False)}{newline}" for each in commands)

    def next_line(index: int) -> int:
        return text.index("\n", index - 1) + 1

    entries = root.value if (root := document(text)) else []
    key, value = next((entry for entry in entries if entry[0].value == "setup_script"), (None, None))
    if key is None or value is None:
        return f"{text}setup_script:{newline}{listed(script, '  ')}"
    if isinstance(value, SequenceNode) and not value.flow_style:
        end = next_line(value.value[-1].end_mark.index)
        return text[:end] + listed(script[-new:], " " * value.start_mark.column) + text[end:]
    # One command, or a list in brackets. A comment at its end stays, beside the key.
    start = text.index(":", key.end_mark.index) + 1
    stop = value.end_mark.index if value.value != "" else start
    end = next_line(stop)
    return text[:start] + (text[stop:end] or newline) + listed(script, " " * (key.start_mark.column + 2)) + text[end:]
