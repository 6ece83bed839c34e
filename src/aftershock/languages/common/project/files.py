"""The files of one revision, as every language's project looks at them: by folder, by name, and as text."""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Final

from aftershock.model.encoding import as_utf8
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, basename, dirname, join

_SCRIPT: Final = re.compile(
    r"""(?:^|/)(?: (?:GNUm|[Mm])akefile | \.?[Jj]ustfile | Jenkinsfile
    | (?:pixi|mise)\.toml | (?:Taskfile|\.gitlab-ci|\.travis|(?:azure|bitbucket)-pipelines)\.ya?ml
    | \.(?:github/workflows|circleci|gitlab/ci|buildkite)/[^/]+\.ya?ml
    | (?:(?:scripts?|bin|ci|hack)/)?[^/]*test[^/]*\.sh | (?:scripts?|bin|ci|hack)/[^/.]*test[^/.]* )$""",
    re.VERBOSE,
)
"""The path of a script or a pipeline, from the folder that it serves."""


class Files:
    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        """`paths` are sorted."""
        self.ordered, self.paths, self.read = paths, frozenset(paths), read
        self.text = cache(self._text)
        self.script_arguments = cache(self._script_arguments)

    @cached_property
    def by_folder(self) -> dict[str, list[str]]:
        """The names of the files in each folder that has any."""
        return grouped((dirname(path), basename(path)) for path in self.ordered)

    @cached_property
    def folders(self) -> frozenset[str]:
        return frozenset(above for folder in self.by_folder for above in ancestors(folder))

    def names(self, folder: str) -> Sequence[str]:
        return self.by_folder.get(folder, ())

    def named(self, *names: str) -> list[str]:
        """The files of these names, in any folder."""
        return [path for path in self.ordered if path.endswith(names) and basename(path) in names]

    def find(self, folder: str, *names: str) -> str:
        """The path of the first of these files that a folder holds; "" for none."""
        return next((path for name in names if (path := f"{folder}/{name}" if folder else name) in self.paths), "")

    def holders(self, folder: str, *names: str) -> list[str]:
        """The folder and those above it that hold any of these files, nearest first."""
        return [above for above in ancestors(folder) if self.find(above, *names)]

    def nearest(self, folder: str, *names: str) -> str:
        """The first of `holders`, or else the root."""
        return next((above for above in ancestors(folder) if self.find(above, *names)), "")

    def _text(self, path: str) -> str:
        """Empty for a file that is missing."""
        return as_utf8(self.read(path)).decode(errors="replace") if path in self.paths else ""

    def _script_arguments(self, folder: str, program: re.Pattern[str], *task_files: str) -> list[str]:
        """What follows a program on each line that has it, in the scripts and pipelines of a folder and those above.

        They may run tests that a plain run leaves out. They are only searched as text, so a match shows no more than
        that a test may run. `task_files` names the files in which a language's own tools keep commands.
        """
        found = []
        for above in ancestors(folder):
            for path in sorted([*self._scripts.get(above, ()), *(join(above, name) for name in task_files)]):
                lines = re.sub(r"\\\r?\n", " ", self.text(path)).splitlines()
                matches = (program.search(line) for line in lines if not line.lstrip().startswith("#"))
                found += [match.string[match.end() :] for match in matches if match]
        return found

    @cached_property
    def _scripts(self) -> dict[str, list[str]]:
        return grouped((it.string[: it.start()], it.string) for it in map(_SCRIPT.search, self.ordered) if it)
