"""How a project's own scripts and pipelines start a runner. They may run tests that a plain run leaves out.

They are only searched as text, so a match shows no more than that a test may run.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cached_property
from typing import Final

_SCRIPT: Final = re.compile(
    r"""(?:^|/)(?: (?:GNUm|[Mm])akefile | \.?[Jj]ustfile | Jenkinsfile
    | (?:pixi|mise)\.toml | (?:Taskfile|\.gitlab-ci|\.travis|(?:azure|bitbucket)-pipelines)\.ya?ml
    | \.(?:github/workflows|circleci|gitlab/ci|buildkite)/[^/]+\.ya?ml
    | (?:(?:scripts?|bin|ci|hack)/)?[^/]*test[^/]*\.sh | (?:scripts?|bin|ci|hack)/[^/.]*test[^/.]* )$""",
    re.VERBOSE,
)


class Scripts:
    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes], own: Container[str] = ()) -> None:
        """`own` are the names of the files in which a language's own tools keep commands."""
        self._paths, self._read, self._own = paths, read, own
        self._found: dict[tuple[str, re.Pattern[str]], list[str]] = {}

    def arguments(self, folder: str, program: re.Pattern[str]) -> list[str]:
        """What follows the program on each line that has it, in the scripts of a folder and those above it."""
        if (folder, program) not in self._found:
            paths = (path for above in ancestors(folder) for path in self._by_folder[above])
            texts = (self._read(path).decode(errors="replace") for path in paths)
            lines = (line for text in texts for line in re.sub(r"\\\r?\n", " ", text).splitlines())
            found = (program.search(line) for line in lines if not line.lstrip().startswith("#"))
            self._found[folder, program] = [match.string[match.end() :] for match in found if match]
        return self._found[folder, program]

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        scripts = defaultdict(list)
        for path in self._paths:
            folder, _, name = path.rpartition("/")
            if name in self._own:
                scripts[folder].append(path)
            elif match := _SCRIPT.search(path):
                scripts[path[: match.start()]].append(path)
        return scripts


def ancestors(folder: str) -> Iterator[str]:
    """A folder, then each one above it, up to the root."""
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""
