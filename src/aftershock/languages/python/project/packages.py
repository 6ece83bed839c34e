"""The packages that Python's manifests, lists of requirements and lock files name."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Final

from aftershock.languages.common.project.files import Files
from aftershock.languages.common.project.packages import PINNED, Inventory, Need, Package, rows, table
from aftershock.languages.python.project.manifests import at, parse
from aftershock.languages.python.project.tooling import LISTS
from aftershock.model.graph.traversal import breadth_first, grouped
from aftershock.model.paths import basename, dirname, join

_REQUIREMENT: Final = re.compile(r"\s*+([A-Za-z0-9][\w.-]*+)\s*+(\[[^]]*+\])?\s*+((?:[(<>=!~@][^;]*+)?)(;.*|$)")
_EGG: Final = re.compile(r"[#&]egg=([\w.-]+)")
_INCLUDE: Final = re.compile(r"(?m)^[ \t]*+(?:-[rc]|--requirement|--constraint)[ \t=]*+(\S+)")
_SHIPPED_LISTS: Final = re.compile(r"(^|/)requirements([-_/](base|common|main|prod|production))?\.(txt|in)$")
_INSTALL_REQUIRES: Final = re.compile(r"""install_requires\s*=\s*\[((?:"[^"]*"|'[^']*'|[^]"'])*)""")
_DOWNLOAD: Final = re.compile(r"(?m)^ +\{ ?(?:url|file) = .*\},\r?\n")
"""One of a package's many builds. These lines are nine tenths of a lock file, and more of them come with time."""
_RUN_TIME: Final = ("project.dependencies", "tool.poetry.dependencies", "install_requires", "")
_TABLES: Final = (
    "project.dependencies",
    "project.optional-dependencies.*",
    "dependency-groups.*",
    "tool.poetry.dependencies",
    "tool.poetry.dev-dependencies",
    "tool.poetry.group.*.dependencies",
    "tool.uv.dev-dependencies",
    "tool.uv.constraint-dependencies",
    "tool.uv.override-dependencies",
    "tool.pdm.dev-dependencies.*",
    "packages",
    "dev-packages",
)
"""Where `pyproject.toml` and `Pipfile` list packages."""


def read(files: Files, path: str) -> Inventory | None:
    found, name = Inventory(dirname(path)), basename(path)
    if name in ("pyproject.toml", "Pipfile"):
        _manifest(found, tomllib.loads(files.text(path)))
    elif name in ("setup.cfg", "setup.py"):
        _setup(found, files, path)
    elif name == "Pipfile.lock":
        _pipenv(found, table(json.loads(files.text(path))))
    elif name in ("uv.lock", "poetry.lock", "pdm.lock") or (name.startswith("pylock") and name.endswith(".toml")):
        _lock(found, files, tomllib.loads(_DOWNLOAD.sub("", files.text(path))))
    elif homes := _homes(files, path):
        found.folder, found.is_shared = homes[0], True
        _list(found, files.text(path), homes, PINNED if "constraints" in name else "")
    else:
        return None
    return found


def requirements(paths: Sequence[str], content: Callable[[str], bytes]) -> Iterator[tuple[str, str]]:
    files = Files(paths, content)
    for path in paths:
        if basename(path) in ("pyproject.toml", "setup.cfg", "setup.py") or _SHIPPED_LISTS.search(path):
            found = _readable(files, path)
            for package, details in found.details.items():
                if any(detail.partition(" ")[0] in _RUN_TIME for detail in details):
                    yield found.titles[package.name], path


def _readable(files: Files, path: str) -> Inventory:
    try:
        return read(files, path) or Inventory("")
    except (ValueError, RecursionError):
        return Inventory("")


def _normal(name: object) -> str:
    return re.sub(r"[-_.]+", "-", str(name)).lower()


def _add(found: Inventory, title: str, version: str, detail: str, parents: Iterable[Package | str]) -> Package:
    found.titles[_normal(title)] = title
    return found.add(_normal(title), re.sub(r"^===?(?!.*,)", "", re.sub(r"[\s()]", "", version)), detail, parents)


def _require(found: Inventory, line: object, group: str, parents: Iterable[Package | str]) -> Package | None:
    """None for what is no requirement."""
    if match := _REQUIREMENT.match(line) if isinstance(line, str) else None:
        return _add(found, match[1], match[3], f"{group} {match[2]} {match[4].strip()}", parents)
    egg = _EGG.search(str(line))
    return _add(found, egg[1], str(line)[: egg.start()].removeprefix("-e"), f"{group} ", parents) if egg else None


def _manifest(found: Inventory, document: dict[str, Any]) -> None:
    others, own = [], [found.folder]
    for group, listed in [it for keys in _TABLES for it in _taken(document, keys.split("."), ())]:
        others += [(group, line) for line in rows(listed) if not _require(found, line, group, own)]
        for name, value in table(listed).items():
            if name == "python":
                others.append((group, value))
                continue
            for each in rows(value) or [value]:
                options = {**each} if isinstance(each, dict) else {"version": each}
                version = next((options.pop(key) for key in ("version", "rev", "tag", "ref") if key in options), "")
                _add(found, name, str(version), f"{group} {sorted(options.items())}", own)
    found.settings, found.commands = (_pruned(document), others), str(at(document, "tool", "pytest"))


def _taken(document: Any, keys: Sequence[str], above: tuple[str, ...]) -> Iterator[tuple[str, object]]:
    """Takes out of a document what lies at some keys, of which `*` is any."""
    for key in [key for key in table(document) if keys[0] in ("*", key)]:
        if keys[1:]:
            yield from _taken(document[key], keys[1:], (*above, key))
        else:
            yield ".".join((*above, key)), document.pop(key)


def _pruned(document: dict[str, Any]) -> dict[str, Any]:
    """Without empty tables, so that a new group is no new setting."""
    inner = {key: _pruned(value) if isinstance(value, dict) else value for key, value in document.items()}
    return {key: value for key, value in inner.items() if value != {}}


def _setup(found: Inventory, files: Files, path: str) -> None:
    if path.endswith(".cfg"):
        document = parse(files, path)
        lines = table(document.get("options")).pop("install_requires", "").splitlines()
        found.settings, found.commands = document or files.text(path), str(document.get("tool:pytest"))
    else:
        literals = _INSTALL_REQUIRES.findall(files.text(path))
        lines = [line for each in literals for _, line in re.findall(r"""(["'])(.*?)\1""", each)]
        found.settings = files.text(path)  # it is a program
    for line in lines:
        _require(found, line.partition(" #")[0], "install_requires", [found.folder])


def _homes(files: Files, path: str) -> list[str]:
    """The folders that a list of requirements serves: its own, and those of the lists that include it."""
    users = breadth_first([path], lambda it: _includers(files).get(it, ()))
    return [match["folder"] or "" for it in users if (match := re.fullmatch(LISTS, it, re.VERBOSE))]


@lru_cache(maxsize=2)
def _includers(files: Files) -> dict[str, list[str]]:
    def included(path: str) -> list[str]:
        return [join(dirname(path), name) for name in _INCLUDE.findall(files.text(path))]

    lists = (it for it in files.ordered if it.endswith((".txt", ".in")) and re.fullmatch(LISTS, it, re.VERBOSE))
    return grouped((other, path) for path in breadth_first(lists, included) for other in included(path))


def _list(found: Inventory, text: str, homes: Sequence[str], group: str) -> None:
    """A compiled list says after each package what it came `via`."""
    others, notes, last = [], dict[Package, list[str]](), list[str]()
    for line in "\n".join(text.splitlines()).replace("\\\n", " ").splitlines():
        code, _, comment = f" {line}".replace("\t", " ").partition(" #")
        requirement, *hashes = code.split(" --hash")
        if package := _require(found, requirement, group, ()):
            found.details[package].update(f"hash{it.strip()}" for it in hashes)
            last = notes.setdefault(package, [])
        elif code.strip() or not line.startswith(" "):
            others += code.split()
            last = []
        last += comment.replace(",", " ").split()
    by_name = grouped((it.name, it) for it in notes)
    for package, words in notes.items():
        via = words[1:] if words[:1] == ["via"] else []
        via = [word for before, word in zip(["", *via], via, strict=False) if "-c" not in (before, word)]
        parents = [by_name.get(_normal(word), homes) for word in via] or [homes]
        found.needs.update(Need(parent, package.name, package) for each in parents for parent in each)
        found.is_lock |= bool(via)
    found.settings = others


def _pipenv(found: Inventory, lock: dict[str, Any]) -> None:
    found.is_lock, found.settings = True, {**table(lock.pop("_meta", None)), "hash": None}
    for name, entry in (it for group in lock.values() for it in table(group).items()):
        _add(found, name, str(at(entry, "version") or at(entry, "ref") or ""), str(at(entry, "markers")), ())


def _lock(found: Inventory, files: Files, lock: dict[str, Any]) -> None:
    """Those of uv, Poetry and PDM, and the standard one, are much alike."""
    needs: list[tuple[Package | str, str]] = []
    for entry in map(table, rows(lock.pop("package", None)) + rows(lock.pop("packages", None))):
        source = table(entry.get("source") or entry.get("vcs"))
        parent: Package | str
        if folder := source.get("editable") or source.get("virtual") or at(entry, "directory", "path"):
            parent = join(found.folder, str(folder))
        else:
            commit = source.get("resolved_reference") or source.get("commit-id") or source.get("git", "")
            version = f"{entry.get('version', '')}#{str(commit).rpartition('#')[2][:7]}".strip("#")
            parent = _add(found, str(entry.get("name")), version, str([source, at(entry, "sdist", "hash")]), ())
        groups = (it for key in ("optional-dependencies", "dev-dependencies") for it in table(entry.get(key)).values())
        for each in (it for group in (entry.get("dependencies"), *groups) for it in (*rows(group), *table(group))):
            needs.append((parent, _normal(at(each, "name") or re.split(r"[^\w.-]", str(each))[0])))
    if not any(isinstance(parent, str) for parent, _ in needs):
        declared = _readable(files, join(found.folder, "pyproject.toml")).details
        needs += ((found.folder, package.name) for package in declared)
    found.link(needs)
    volatile = dict.fromkeys(("content-hash", "content_hash", "files"))
    found.is_lock, found.settings = True, lock | {"metadata": table(lock.get("metadata")) | volatile}
