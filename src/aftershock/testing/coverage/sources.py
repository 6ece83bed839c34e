"""A source file as it was measured, and whether each of its functions ran.

A function's header runs on import, so only its body counts. Where the two share a line, and nothing else tells,
the answer is "not known" and the graph decides.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from aftershock.languages import any_sign, language_name, load
from aftershock.model.change import Change
from aftershock.model.facts import Declaration, Facts, Span, Trait
from aftershock.model.graph.traversal import grouped
from aftershock.model.tree import MAX_SOURCE_BYTES, Tree
from aftershock.testing.coverage.records import Record, lines_of, stretch

_ENDS_HEADER: Final = re.compile(rf"\s*(\)|{any_sign(lambda it: it.header_start)})".encode())
_CLOSES: Final = re.compile(rb"\s*[})]")
_DOCSTRING: Final = re.compile(rb"""[rRuU]?["']""")
_NEVER_LOADED: Final = "(empty-report)"
"""The function that c8 lists for such a file."""


@dataclass
class Source:
    path: str
    content: bytes
    facts: Facts

    @cached_property
    def lines(self) -> list[bytes]:
        return self.content.splitlines()

    @cached_property
    def functions(self) -> dict[str, Declaration]:
        """By qualified name."""
        return {each.name: each for each in self.facts.declarations if each.kind in ("function", "method")}

    @cached_property
    def traced(self) -> bool:
        """Whether its coverage tools follow the lines that an interpreter runs, and count no functions."""
        return bool((name := language_name(self.path)) and "traced_statements" in load(name).parts)

    def statements(self) -> list[tuple[int, int]]:
        """The first and last line of each statement of a traced file that can be seen to run."""
        find = load(language_name(self.path) or "").traced_statements
        return find(self.lines) if find else []

    def line(self, number: int) -> bytes:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else b""

    def spans(self, function: Declaration) -> list[Span]:
        """A getter's and a setter's, or those of each branch that defines it; never an overload's signature."""
        *earlier, last = function.spans
        if not function.traits & Trait.PROPERTY:
            earlier = [it for it in earlier if it.body_line > it.start_line and b"overload" not in self.header(it)]
        return [*earlier, last]

    def body(self, function: Declaration) -> int:
        lines = 0
        for span in self.spans(function):
            lines |= stretch(span.body_line or span.start_line, span.end_line)
        return lines

    def shape(self, name: str) -> object:
        """What can alter a call of a function before its body starts, or keep the body from starting."""
        function, signature = self.functions.get(name), self.facts.outline.signatures.get(name)
        if function is None:
            return None
        return [self.header(span) for span in function.spans], function.traits, signature and signature.traits

    def header(self, span: Span) -> bytes:
        """The decorators and the signature, without a docstring or comments after them."""
        kept: list[bytes] = []
        for number in range(span.start_line, span.body_line + self.shares_line(span)):
            line = self.line(number).strip()
            if kept and kept[-1].endswith(b":") and _DOCSTRING.match(line):
                break
            if line and not line.startswith((b"#", b"//")):
                kept.append(line)
        return b"\n".join(kept)

    def shares_line(self, span: Span) -> bool:
        """Whether the body starts on the header's last line."""
        return span.body_line <= span.start_line or bool(_ENDS_HEADER.match(self.line(span.body_line)))


Placed = Sequence[tuple[Source, Record]]
"""The records of one coverage file, each with the source that it fits."""


class Measured(Record):
    """The sum of all the records of one source."""

    def __init__(self, source: Source, records: Sequence[Record]) -> None:
        super().__init__(source.path, missed=None, is_compiled=any(record.is_compiled for record in records))
        self.source = source
        for record in records:
            self.hit |= record.hit
            self.continued |= record.continued
            if record.missed is not None or self.missed is not None:
                self.add_lines(record.hit, record.listed)
            if record.entered is not None:
                self.entered = (self.entered or 0) | record.entered
        # coverage.py takes a one-line function to have run once it is defined, so its counts are left out.
        counted = [] if source.traced else [function for record in records for function in record.functions]
        self._counted = grouped((it.line, it) for it in counted if it.name != _NEVER_LOADED)

    def add_statements(self) -> None:
        """Tell the missed lines of a traced source by its syntax, where the coverage does not."""
        unrun = [(first, last) for first, last in self.source.statements() if not self.hit & stretch(first, last)]
        if self.missed is None:
            self.missed = lines_of(first for first, _ in unrun)
        for first, last in unrun:
            if self.missed >> first & 1:
                self.continued |= stretch(first + 1, last)

    def unrun(self) -> int:
        """The lines that never ran."""
        return (self.listed | self.continued) & ~self.hit

    def ran(self, function: Declaration) -> bool | None:
        if self.is_compiled:
            return self._was_called(function)
        answers = {self._ran(span) for span in self.source.spans(function)}
        return True if True in answers else None if None in answers else False

    def _was_called(self, function: Declaration) -> bool | None:
        """The tool's own count comes first, since other code may share a line. Overloads are one function."""
        numbers = [number for span in function.spans for number in range(span.start_line, span.end_line + 1)]
        if own := [it.ran for n in numbers for it in self._counted.get(n, ()) if it.name == function.name]:
            return any(own)
        lines = lines_of(numbers)
        return bool(self.hit & lines) if self.listed & lines else None

    def _ran(self, span: Span) -> bool | None:
        source, first, last = self.source, span.body_line or span.start_line, span.end_line
        shares = source.shares_line(span)
        # The last function that starts in the header is this one; any before it are in its decorators.
        for line in reversed(range(span.start_line, first + shares)):
            if counted := self._counted.get(line):
                return any(function.ran for function in counted)

        if last > first and not source.traced and _CLOSES.match(source.line(last)):
            last -= 1  # V8 counts this line for the code around the function
        body = stretch(first + shares, last)
        if self.hit & body:
            return True
        if not shares or self.listed & body or not self.hit >> first & 1:
            return False if self.missed is None or self.missed & stretch(first, last) else None
        if self.entered is not None and span.start_line > 1:  # the module itself is entered at line 1
            return bool(self.entered >> span.start_line & 1)
        return None


FactsOf = Callable[[Tree, list[str]], Mapping[str, Facts]]


def sources_in(facts_of: FactsOf, tree: Tree, paths: Iterable[str]) -> dict[str, Source]:
    wanted = sorted(set(paths))
    facts = facts_of(tree, wanted)
    return {path: Source(path, text or b"", facts[path]) for path, text in tree.read_many(wanted, MAX_SOURCE_BYTES)}


def reshaped(facts_of: FactsOf, before: Tree, after: Tree, change: Change) -> Iterator[str]:
    """The modified functions whose decorators or signature differ."""
    modified = [it.definition for it in change.definitions if it.change == "modified" and it.definition.is_function]
    old_paths = {file.path: file.old_path or file.path for file in change.files}
    new = sources_in(facts_of, after, (it.path for it in modified))
    old = sources_in(facts_of, before, (old_paths[path] for path in new))
    return (it.id for it in modified if old[old_paths[it.path]].shape(it.name) != new[it.path].shape(it.name))
