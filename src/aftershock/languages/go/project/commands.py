"""The commands of `go test`: for each module, its packages and one `-run` pattern of top-level tests."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from aftershock.languages.common.project.command_line import ROOM, Words, batches, on_path, size, split_environment
from aftershock.languages.common.project.commands import Commands, Home, Program, Target
from aftershock.languages.go.project.constraints import platform_of
from aftershock.languages.go.project.layout import NOT_MATCHED, manifest_of
from aftershock.languages.go.project.tooling import NO_TESTS
from aftershock.model.answers.selection import Command
from aftershock.model.graph import FileGraph
from aftershock.model.paths import dirname, join, relative

_CONSTRAINT: Final = re.compile(r"^//(?:go:| ?\+)build[ \t]+([^\r\n]*)", re.MULTILINE)
_PACKAGE: Final = re.compile(r"^package\s", re.MULTILINE)
_NEEDED_TAG: Final = re.compile(r"(?<![!\w.])(?!(?:go1[.\d]+|cgo|gc|unix)\b)[\w.]+")


class GoCommands(Commands):
    def homes(self, files: Sequence[FileGraph], chosen: str | None) -> dict[str, Home]:
        homes = {}
        for file in files:
            module = self._files.nearest(file.path, "go.mod")
            homes[file.path] = Home(module, "go", not NOT_MATCHED.search(relative(file.path, module)))
        return homes

    def lines(self, runner: str, folder: str, targets: Sequence[Target]) -> Iterator[tuple[Words, Words]]:
        program = ("env", "GOWORK=off", "go", "test") if self._is_outside_workspace(folder) else ("go", "test")
        chosen: dict[str, list[str]] = defaultdict(list)
        for target in targets:
            chosen[dirname(target.file.path)] += (test.titles[0] for test in target.chosen)
        known = {package: self._known_tests(package) for package in chosen}
        # One command is kept for as long as names can say it all, so that `go test $(aftershock tests)` works.
        named = [package for package, names in known.items() if names is not None]
        if all(known[package] == set(chosen[package]) for package in named):
            named = []
        sizes = {package: size([package, *chosen[package]]) for package in named}
        excess = sum(sizes.values()) - ROOM
        for package in sorted(named, key=lambda it: (known[it] != set(chosen[it]), -sizes[it])):
            if excess > 0:
                excess -= sizes[package]
                named.remove(package)

        if named:
            names = dict.fromkeys(name for package in named for name in chosen[package])
            yield program, (f"-run=^({'|'.join(map(re.escape, names))})$", *self._packages(folder, named))
        for batch in batches(self._packages(folder, [package for package in chosen if package not in named])):
            yield program, batch

    def caveat(self, runner: str, target: Target) -> str:
        constraint = self._constraint(target.file.path)
        if all(any(platform_of(f"a_{tag}.go")) for tag in _NEEDED_TAG.findall(constraint)):
            return ""  # nobody expects the tests of another platform to run
        return f"is built only for `{constraint}`, so its tests need `-tags`"

    @staticmethod
    def program(command: Command, folder: Path, root: Path) -> Program:
        return Program([on_path("go", "Install Go."), "test"], split_environment(command.program)[0])

    def _known_tests(self, package: str) -> set[str] | None:
        """None if it may have others."""
        paths = (join(package, name) for name in self._files.names(package) if name.endswith("_test.go"))
        files = [self._graph.files.get(path) for path in paths]
        names = {test.titles[0] for file in files if file for test in file.tests}
        return names if all(file and not file.problem for file in files) else None

    def _packages(self, module: str, packages: Sequence[str]) -> list[str]:
        """It is an error to name a package that constraints leave empty, but none for a pattern to pass one over."""
        words = []
        for package in packages:
            paths = (join(package, name) for name in self._files.names(package) if name.endswith(".go"))
            word = "." if package == module else f"./{relative(package, module)}"
            words.append(f"{word}/..." if all(map(self._constraint, paths)) else word)
        return [*words, NO_TESTS] if words and all(word.endswith("/...") for word in words) else words

    def _constraint(self, path: str) -> str:
        head = _PACKAGE.split(self._files.text(path), maxsplit=1)[0]
        if line := _CONSTRAINT.search(head):
            return line[1].strip()
        return " && ".join(filter(None, platform_of(path)))

    def _is_outside_workspace(self, module: str) -> bool:
        """Go refuses to test a module below a `go.work` that does not use it."""
        paths = [join(above, "go.work") for above in self._files.holders(module, "go.work")]
        return bool(paths) and module not in manifest_of(paths[0], self._files.text(paths[0])).uses
