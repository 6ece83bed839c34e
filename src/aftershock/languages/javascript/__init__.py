"""JavaScript and TypeScript, with Jest, Vitest, Mocha and node:test."""

from collections.abc import Callable, Iterable, Sequence

from aftershock.languages.common.syntax.caveats import Caveats
from aftershock.languages.common.syntax.erasure import Erasure, Wanted
from aftershock.languages.javascript.library import SEMANTICS
from aftershock.languages.protocol import Project
from aftershock.model.facts import Facts


class JavaScript:
    """Every run imports this for the sake of `tooling`, so each part is imported only when it is needed."""

    semantics = SEMANTICS

    def extract(self, suffix: str, source: bytes) -> Facts:
        from aftershock.languages.javascript.lower.statements import lower

        return lower(suffix, source)

    def tokens(self, suffix: str, source: bytes) -> Iterable[tuple[int, str]]:
        from aftershock.languages.javascript.syntax.tokens import tokens

        return tokens(suffix, source)

    def erasure(self, suffix: str, source: bytes, wanted: Wanted) -> Erasure:
        from aftershock.languages.javascript.syntax.erasure import erasure

        return erasure(suffix, source, wanted)

    def caveats(self, suffix: str, source: bytes) -> Caveats:
        from aftershock.languages.javascript.syntax.caveats import caveats

        return caveats(suffix, source)

    def requirements(self, paths: Sequence[str], read: Callable[[str], bytes]) -> Iterable[tuple[str, str]]:
        from aftershock.languages.javascript.project.requirements import requirements

        return requirements(paths, read)

    def project(self, paths: Sequence[str], read: Callable[[str], bytes]) -> Project:
        from aftershock.languages.javascript.resolve.imports import JavaScriptProject

        return JavaScriptProject(paths, read)


LANGUAGE = JavaScript()
