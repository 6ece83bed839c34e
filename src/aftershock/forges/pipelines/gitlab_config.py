"""Read a team's GitLab configuration, and add to its text without touching what is there."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final

from yaml import MappingNode, Node, SequenceNode

from aftershock.forges.pipelines.team_files import newline_of, parsing
from aftershock.model.errors import AftershockError
from aftershock.support.yaml_nodes import documents, is_null

ROOT_FILE: Final = ".gitlab-ci.yml"
AUTO_DEVOPS: Final = "Auto-DevOps.gitlab-ci.yml"
IF_AUTO_DEVOPS: Final = '$AUTO_DEVOPS_EXPLICITLY_ENABLED == "1"'
_KEYWORDS: Final = {"default", "include", "stages", "variables", "workflow", "spec"}
_OLD_KEYWORDS: Final = {"image", "services", "cache", "before_script", "after_script"}


@dataclass
class Config:
    """The root file merged with the local files that it includes."""

    settings: dict[str, Any] = field(default_factory=dict)
    local: set[str] = field(default_factory=set)
    includes_unread: bool = False
    """Whether it has includes from elsewhere, which may bring stages, workflow rules or a Pages site."""
    is_partial: bool = False
    """Whether it has jobs, or conditions for them, that are not in `settings`."""
    keeps_auto_devops: bool = False
    """Whether it includes Auto DevOps for a project that has that turned on."""

    def jobs(self) -> dict[str, dict[str, Any]]:
        names = self.settings.keys() - _KEYWORDS - _OLD_KEYWORDS
        return {name: self.section(name) for name in sorted(names) if not name.startswith(".")}

    def section(self, name: str, depth: int = 11) -> dict[str, Any]:
        """With what it `extends`, and its references filled in."""
        own = self.settings.get(name)
        if not isinstance(own, dict) or not depth:
            return {}
        merged: dict[str, Any] = {}
        for parent in _listed(own.get("extends")):
            merged |= self.section(str(parent), depth - 1)
        return merged | {key: self.resolved(value, depth) for key, value in own.items()}

    def resolved(self, value: Any, depth: int = 11) -> Any:
        if isinstance(value, tuple) and depth:
            found: Any = self.settings
            for key in value:
                found = found.get(str(key)) if isinstance(found, dict) else None
            return self.resolved(found, depth - 1)
        return [self.resolved(item, depth) for item in value] if isinstance(value, list) else value


def read(root: Path, text: str, ours: str) -> Config:
    config = Config()

    def visit(text: str, name: str) -> None:
        settings = _values(_document(text, name))
        config.is_partial |= "$[[" in text  # an input, which may stand for a rule
        for entry in _listed(settings.get("include")):
            pattern = entry.get("local") if isinstance(entry, dict) else None if "://" in str(entry) else entry
            paths = _matching(root, str(pattern)) if pattern else []
            if str(pattern).lstrip("/") == ours:
                config.local.add(ours)
            elif entry == {"template": AUTO_DEVOPS, "rules": [{"if": IF_AUTO_DEVOPS}]}:
                config.keeps_auto_devops = True
            elif paths:
                config.is_partial |= isinstance(entry, dict) and "rules" in entry
            else:
                config.is_partial = True
                config.includes_unread |= not _only_adds_scanners(entry)
            for path in paths:
                if path not in config.local:
                    config.local.add(path)
                    if path != ours:
                        visit((root / path).read_text("utf-8-sig", errors="replace"), path)
        for key, value in settings.items():
            earlier = config.settings.get(key)
            config.settings[key] = earlier | value if isinstance(earlier, dict) and isinstance(value, dict) else value

    visit(text, ROOT_FILE)
    return config


def with_include(text: str, path: str) -> str:
    """The result is read back, and must differ by that one entry."""
    document = _document(text, ROOT_FILE)
    before = _values(document)
    entries = [(key, value) for key, value in document.value if key.value == "include"]
    if entries:
        edited = _inserted(text, *entries[-1], f"local: {path}")
    else:
        edited = appended(text, f"include:\n  - local: {path}\n")
    expected = before | {"include": [{"local": path}, *_listed(before.get("include"))]}
    with suppress(AftershockError):
        if _values(_document(edited, ROOT_FILE)) == expected:
            return edited
    raise AftershockError(
        f"Cannot safely edit {ROOT_FILE}. Add `- local: {path}` to its `include`, and run this again."
    )


def appended(text: str, block: str) -> str:
    newline = newline_of(text)
    gap = "" if not text else newline if text.endswith("\n") else newline * 2
    return text + gap + block.replace("\n", newline)


def _inserted(text: str, key: Node, value: Node, entry: str) -> str:
    newline, start, end = newline_of(text), value.start_mark.index, value.end_mark.index
    if isinstance(value, SequenceNode) and value.flow_style:
        after = text.index("[", start) + 1
        return f"{text[:after]}{{{entry}}}{', ' if value.value else ''}{text[after:]}"
    if start < key.end_mark.index:  # an alias, whose node is elsewhere
        return text
    below = (text + "\n").index("\n", key.end_mark.index) + 1
    if isinstance(value, SequenceNode):
        first = next((line for line in text[below:].splitlines() if line.lstrip().startswith("-")), "")
        return f"{text[:below]}{first[: first.find('-')]}- {entry}{newline}{text[below:]}"
    if not value.value:
        return f"{text[:below]}{newline * (below > len(text))}  - {entry}{newline}{text[below:]}"
    # One entry, which becomes the second of a list.
    if start < below:
        return f"{text[:start].rstrip(' ')}{newline}  - {entry}{newline}  - {text[start:]}"
    indent = " " * value.start_mark.column
    first, *rest = text[start:end].splitlines(keepends=True)
    moved = "".join(f"  {line}" if line.startswith(indent) else line for line in rest)
    return f"{text[:start]}- {entry}{newline}{indent}- {first}{moved}{text[end:]}"


def _document(text: str, name: str) -> Node:
    """The last one, since a `spec` header may come first."""
    with parsing(name):
        *_, last = MappingNode("", []), *documents(text)
    if not isinstance(last, MappingNode):
        raise AftershockError(f"{name} is not a mapping of jobs and keywords. Mend it, and run this again.")
    return last


def _values(node: Node) -> Any:
    """Scalars stay text, and a `!reference` is a tuple. As in GitLab, a repeated key is no error."""
    if isinstance(node, SequenceNode):
        return (tuple if node.tag == "!reference" else list)(map(_values, node.value))
    if not isinstance(node, MappingNode):
        return None if is_null(node) else node.value
    pairs = [(str(_values(key)), _values(value)) for key, value in node.value]
    merged = [each for key, value in pairs if key == "<<" for each in _listed(value) if isinstance(each, dict)]
    inherited = {key: value for each in reversed(merged) for key, value in each.items()}
    return inherited | {key: value for key, value in pairs if key != "<<"}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _matching(root: Path, pattern: str) -> list[str]:
    pattern = pattern.lstrip("/").replace("**.", "**/*.")
    try:
        files = [] if ".." in pattern.split("/") else sorted(root.glob(pattern))
    except ValueError:
        return []
    return [file.relative_to(root).as_posix() for file in files if file.is_file()]


def _only_adds_scanners(entry: Any) -> bool:
    return isinstance(entry, dict) and str(entry.get("template")).startswith(("Security/", "Jobs/", "Code-Quality"))
