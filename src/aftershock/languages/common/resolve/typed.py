"""The `Language` of a statically typed language, put together from the modules of its folder."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module

from aftershock.languages.common.syntax.erasure import Erasure, Wanted
from aftershock.languages.protocol import Project, Semantics
from aftershock.model.facts import Facts, Signature

_Read = Callable[[str], bytes]


@dataclass(slots=True)
class TypedLanguage:
    """The parser is imported only when a file must be read, which a warm run seldom needs."""

    package: str
    """It has `extraction.extract`, `tokens.tokens` and `erasure.erasure`, each of a file's bytes, and `arguments`."""
    semantics: Semantics
    project: Callable[[Sequence[str], _Read], Project]
    requirements: Callable[[Sequence[str], _Read], Iterable[tuple[str, str]]]

    def extract(self, suffix: str, source: bytes) -> Facts:
        facts: Facts = import_module(f"{self.package}.lower.extraction").extract(source)
        return facts

    def tokens(self, suffix: str, source: bytes) -> Iterable[tuple[int, str]]:
        tokens: Iterable[tuple[int, str]] = import_module(f"{self.package}.syntax.tokens").tokens(source)
        return tokens

    def erasure(self, suffix: str, source: bytes, wanted: Wanted) -> Erasure:
        erasure: Erasure = import_module(f"{self.package}.syntax.erasure").erasure(source, wanted)
        return erasure

    def calls(self, facts: Facts, owner: str) -> Iterable[tuple[str, int, bool]]:
        """Each call in a definition: the callee's last name, its count of arguments, and whether there may be more."""
        calls: Iterable[tuple[str, int, bool]] = import_module(f"{self.package}.lower.arguments").calls(facts, owner)
        return calls

    def overloads(self, facts: Facts, name: str) -> Sequence[Signature]:
        """Those that share a definition; or the one signature that it has."""
        overloads: Sequence[Signature] = import_module(f"{self.package}.lower.arguments").overloads(facts, name)
        return overloads
