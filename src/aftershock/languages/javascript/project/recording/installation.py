"""The versions of Node and of the installed packages, from files alone."""

import os
import re
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Final

from msgspec import DecodeError, Struct, json

_NODE_VERSION: Final = re.compile(rb"#define NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)")
# What the other package managers write on installing. Only their digests are taken, since parsing YAML is slow.
_STATES: Final = ("node_modules/.pnpm/lock.yaml", "node_modules/.yarn-state.yml", "node_modules/.yarn-integrity")


class _Package(Struct):
    version: str = ""


class _HiddenLock(Struct):
    packages: dict[str, _Package]


def versions(runner: str, folder: Path, root: Path) -> dict[str, str]:
    node = shutil.which("node")
    above = [it for it in (folder, *folder.parents) if it.is_relative_to(root) or (it / "node_modules").is_dir()]
    places = (place for it in above for place in (it / "node_modules" / runner, it / ".pnp.cjs"))
    if not node or not (runner == "node" or any(map(Path.exists, places)) or shutil.which(runner)):
        return {}
    found: dict[str, str] = {}
    for it in reversed(above):
        found |= _installed(it)
    return found | {"node": _node_version(Path(node).resolve())}


def _node_version(program: Path) -> str:
    """From the headers that come with it. A version manager's shim has none."""
    with suppress(OSError):
        return b".".join(
            _NODE_VERSION.findall((program.parent.parent / "include/node/node_version.h").read_bytes())
        ).decode()
    return "unknown"


def _installed(folder: Path) -> dict[str, str]:
    modules = folder / "node_modules"
    found = {}
    for name in (*_STATES, ".pnp.cjs"):
        with suppress(OSError):
            found[name] = sha256((folder / name).read_bytes()).hexdigest()[:16]
    with suppress(OSError, DecodeError):
        packages = json.decode((modules / ".package-lock.json").read_bytes(), type=_HiddenLock).packages
        # Those outside node_modules are the repository's own.
        found |= {
            path.removeprefix("node_modules/"): it.version
            for path, it in packages.items()
            if "node_modules/" in path and it.version
        }
    return found or _top_level(modules)


def _top_level(modules: Path) -> dict[str, str]:
    """Where no state is kept, as by Bun and in a package of a pnpm workspace."""
    found = {}
    for manifest in (*modules.glob("[!.@]*/package.json"), *modules.glob("@*/*/package.json")):
        with suppress(OSError, DecodeError):
            if "node_modules" in os.path.realpath(manifest):
                name = manifest.parent.relative_to(modules).as_posix()
                found[name] = json.decode(manifest.read_bytes(), type=_Package).version
    return found
