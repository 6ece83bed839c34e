"""One revision's code in one language: what flows through a file, and what its syntax says of a definition."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property

from aftershock import languages
from aftershock.diff.breaks.delta import MANIFEST
from aftershock.diff.breaks.references import References
from aftershock.frameworks import semantics_of
from aftershock.languages.common.syntax.behaviour import Behaviour, FunctionBody, WrittenCall
from aftershock.model.evaluation import Evaluation, Invocation
from aftershock.model.facts import Declaration
from aftershock.model.graph.traversal import grouped


class Code:
    def __init__(self, references: References, language: str) -> None:
        self.references, self.side, self.linked = references, references.side, references.linked
        self.language, self.semantics = language, semantics_of(language)
        self.behaviour, self.evaluation = cache(self._behaviour), cache(self._evaluation)
        self.function, self.calls = cache(self._function), cache(self._calls)
        self._declarations = cache(lambda path: {it.name: it for it in references.facts(path).declarations})
        self._invocations = cache(lambda path: grouped((it.source, it) for it in self.evaluation(path).invocations))
        self._evaluator = cache(lambda: self.linked.evaluator(self.side.revision))

    def reads(self, path: str) -> bool:
        """Whether a file is of the language, and whole."""
        is_ours = path in self.linked.files and languages.language_name(path) == self.language
        is_whole = is_ours and not self.linked.is_partial(path) and path not in self.side.problems
        return is_whole and path.endswith(self.semantics.strict_suffixes)

    def declaration(self, id: str) -> Declaration | None:
        path, name = self.linked.split(id)
        return self._declarations(path).get(name) if self.reads(path) else None

    def invocations(self, source: str) -> Sequence[Invocation]:
        return self._invocations(self.linked.split(source)[0]).get(source, ())

    @cached_property
    def manifests(self) -> str:
        paths = filter(MANIFEST.search, self.side.revision.tree.files)
        return "\n".join(self.side.text(path).decode(errors="replace") for path in sorted(paths))

    def _behaviour(self, path: str) -> Behaviour:
        read = languages.load(self.language).behaviour
        assert read is not None
        return read(languages.suffix_of(path), self.side.text(path))

    def _evaluation(self, path: str) -> Evaluation:
        return self._evaluator()(path) if self.reads(path) else Evaluation((), (), {})

    def _function(self, id: str) -> FunctionBody | None:
        found = self.declaration(id)
        return self.behaviour(self.linked.split(id)[0]).function(found.spans[-1]) if found else None

    def _calls(self, source: str) -> Sequence[tuple[WrittenCall, Invocation]]:
        """A definition's calls as they are written, each with what it reaches."""
        found = self.declaration(source)
        if not found or not any(it.callees for it in self.invocations(source)):
            return ()
        path = self.linked.split(source)[0]
        written = [it for span in found.spans for it in self.behaviour(path).calls(span)]
        inner = [span for it in self._declarations(path).values() if it.parent == found.name for span in it.spans]
        lines = {line for span in inner for line in range(span.start_line, span.end_line + 1)}
        places = grouped(((it.line, it.name), it) for it in self.invocations(source))
        return [*_matched([it for it in written if it.line not in lines], places)]


def _matched(
    written: Sequence[WrittenCall], places: Mapping[tuple[int, str], Sequence[Invocation]]
) -> Iterator[tuple[WrittenCall, Invocation]]:
    """Equal calls are lowered once, so one without an invocation is like those before it that are spelled the same."""
    spellings = grouped(((it.line, it.callee.rpartition(".")[2].strip()), it) for it in written)
    earlier: dict[str, list[Invocation]] = {}
    for place, calls in spellings.items():
        if len({it.callee for it in calls}) == 1:
            known = earlier.setdefault(calls[0].callee, [])
            found = places.get(place) or known[:1] + known[-1:]
            known += places.get(place, ())
            if len({it.callees for it in found}) == 1:
                yield from ((call, found[0]) for call in calls)
