"""Python 3.8 to 3.14, with pytest and unittest."""

from collections.abc import Callable, Iterable, Sequence

from aftershock.languages.common.syntax.caveats import Caveats
from aftershock.languages.common.syntax.erasure import Erasure, Wanted
from aftershock.languages.protocol import Project
from aftershock.languages.python.library import SEMANTICS
from aftershock.model.facts import Facts


class Python:
    """Every run imports this for the sake of `tooling`, so each part is imported only when it is needed."""

    semantics = SEMANTICS

    def extract(self, suffix: str, source: bytes) -> Facts:
        from aftershock.languages.python.lower.statements import lower

        return lower(source)

    def tokens(self, suffix: str, source: bytes) -> Iterable[tuple[int, str]]:
        from aftershock.languages.python.syntax.tokens import tokens

        return tokens(source)

    def erasure(self, suffix: str, source: bytes, wanted: Wanted) -> Erasure:
        from aftershock.languages.python.syntax.erasure import erasure

        return erasure(source, wanted)

    def statements(self, lines: Sequence[bytes]) -> list[tuple[int, int]]:
        from aftershock.languages.python.syntax.traced import statements

        return statements(lines)

    def caveats(self, suffix: str, source: bytes) -> Caveats:
        from aftershock.languages.python.syntax.caveats import caveats

        return caveats(source)

    def requirements(self, paths: Sequence[str], read: Callable[[str], bytes]) -> Iterable[tuple[str, str]]:
        from aftershock.languages.python.project.requirements import requirements

        return requirements(paths, read)

    def project(self, paths: Sequence[str], read: Callable[[str], bytes]) -> Project:
        from aftershock.languages.python.resolve.imports import PythonProject

        return PythonProject(paths, read)


LANGUAGE = Python()
