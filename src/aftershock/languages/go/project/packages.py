"""The modules that `go.mod` and `go.sum` list. Neither says which module needs which."""

import re
from collections.abc import Iterator
from typing import Final

from aftershock.languages.common.project.files import Files
from aftershock.languages.common.project.packages import Ecosystem, Inventory
from aftershock.model.paths import basename, dirname, is_within, join

_WORD: Final = re.compile(r'"[^"]*"|`[^`]*`|//.*|=>|[()]|(?:(?!//|=>)[^\s()])+')
_FOUNDATIONS: Final = re.compile(r"golang\.org/x/(crypto|exp|net|oauth2|sync|sys|text|time)|google\.golang\.org/\w+")
"""Most other modules are built on these."""


def directives(text: str) -> Iterator[list[str]]:
    """The words of each line of a `go.mod` or a `go.work`, after that of the block around it."""
    block = ""
    for line in text.splitlines():
        words = [word.strip('"`') for word in _WORD.findall(line) if not word.startswith("//")]
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
        elif words:
            yield [block, *words] if block else words


def _read(files: Files, path: str) -> Inventory | None:
    reader = {"go.mod": _manifest, "go.sum": _sums}.get(basename(path))
    return reader(files, dirname(path)) if reader else None


def _manifest(files: Files, folder: str) -> Inventory:
    found, text = Inventory(folder), files.text(join(folder, "go.mod"))
    versions, replaced, others = {}, {}, []
    for words in directives(text):
        match words:
            case ["require", module, version]:
                versions[module] = version
            case ["replace", module, "=>", other, version]:
                replaced[module] = f"{other}@{version}"
            case _:
                others.append(words)
    tools = [words[-1] for words in others if words[0] == "tool"]
    # A version of which only the `go.mod` was ever fetched is one that another module asks for.
    summed = {*re.findall(r"(?m)^(\S++) (\S++)", files.text(join(folder, "go.sum")))}
    asked = {module for module, version in summed if (module, version.removesuffix("/go.mod")) not in summed}
    has_indirect = "// indirect" in text
    for module, version in (versions | replaced).items():
        found.add(module, version, parents=[folder])
        is_shared = module in asked or (has_indirect and _FOUNDATIONS.fullmatch(module))
        if is_shared or any(is_within(tool, module) for tool in tools):
            found.tools.add(module)
    found.settings = sorted(others)
    return found


def _sums(files: Files, folder: str) -> Inventory:
    """Since Go 1.17 `go.mod` lists every module of a build, and this file can only lack a checksum or differ in one."""
    found, required = Inventory(folder), _manifest(files, folder).details
    sums: dict[tuple[str, str], str] = {}
    for line in filter(str.strip, files.text(join(folder, "go.sum")).splitlines()):
        module, version, checksum = line.split()
        sums[module, version] = checksum
    found.settings = [it for it in required if it not in sums and (it.name, f"{it.version}/go.mod") not in sums]
    is_complete = not re.search(r"(?m)^go 1\.(\d|1[0-6])\b", files.text(join(folder, "go.mod")))
    listed = {package.name for package in required}
    for (module, version), checksum in sums.items():
        is_unlisted = not (is_complete or module in listed or version.endswith("/go.mod"))
        found.add(module, version, checksum, [folder] if is_unlisted else [])
    return found


ECOSYSTEM = Ecosystem(read=_read, modules=lambda name: [name.lower()], separator="/")
