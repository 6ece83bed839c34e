"""The files that a `package.json` names: its entry points, and the programs that its scripts run."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Final

from aftershock.languages.javascript.project.layout import MANIFEST, Layout, strings, table
from aftershock.languages.javascript.project.scripts import commands
from aftershock.languages.javascript.resolve.packages import Packages, targets_in
from aftershock.languages.protocol import NamedFile
from aftershock.model.paths import basename, dirname, join

_INTERPRETER: Final = re.compile(r"node(mon)?|tsx|ts-node(-\w+)?|(babel|vite)-node|bun|deno|jiti|zx|(ba|z)?sh|python3?")
_PREFIX: Final = re.compile(r"\w+=.*|cross-env|env|npx|exec|pnpm|yarn|-.*")
_PROGRAM: Final = re.compile(r"[\w./@-]+\.([cm]?[jt]sx?|sh|py)|\./[\w./@-]+")
_LOADS: Final = ("-r", "--require", "--import", "--loader")


def named_files(paths: Sequence[str], read: Callable[[str], bytes]) -> Iterator[NamedFile]:
    layout = Layout(paths, read)
    packages = Packages(layout)
    for manifest in (it for it in layout.named(MANIFEST) if "node_modules/" not in it):
        package, text = dirname(manifest), layout.text(manifest)
        for role, written in dict.fromkeys(_named(layout, package)):
            path = join(package, written)
            found = layout.module(path, typed=False) or packages.source_of(package, path)
            line = text.count("\n", 0, max(0, text.find(written, max(0, text.find(f'"{role.split()[-1]}"'))))) + 1
            yield NamedFile(manifest, line, role, path, found, not found and layout.may_be_made(path))


def _named(layout: Layout, package: str) -> Iterator[tuple[str, str]]:
    manifest = layout.manifest(package)
    for key in ("main", "module", "types", "bin", "exports"):
        yield from ((key, it) for it in targets_in(manifest.get(key)) if it and "*" not in it and it[-1] != "/")
    for name, script in table(manifest.get("scripts")).items():
        for words in commands("".join(strings(script))):
            if words[0] in ("cd", "pushd", "test", "[", "if"):
                break
            yield from ((f"script {name}", it) for it in _programs(words))


def _programs(words: list[str]) -> Iterator[str]:
    """The file that a command runs, and those that it loads first."""
    program, *rest = words[next((at for at, word in enumerate(words) if not _PREFIX.fullmatch(word)), 0) :]
    if not _INTERPRETER.fullmatch(basename(program)):
        yield from [program] if program.startswith("./") and _PROGRAM.fullmatch(program) else ()
        return
    for before, word in zip([program, *rest], rest, strict=False):
        if _PROGRAM.fullmatch(word) and (before in _LOADS or before not in ("--watch", "-w", "--ignore", "--cwd")):
            yield from [word] if before not in _LOADS or word.startswith(".") else ()
        if before not in _LOADS and not word.startswith("-") and word not in ("run", "watch"):
            return
