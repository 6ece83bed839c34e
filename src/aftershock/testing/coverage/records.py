"""What a coverage file says, whatever its format. A set of lines is an integer, with bit n for line n."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

_MAX_LINE: Final = 2_000_000


class MalformedError(Exception):
    """Raised by a reader, with words that can follow "it is not valid LCOV:"."""


class Function(NamedTuple):
    line: int
    name: str
    ran: bool


@dataclass(slots=True)
class Record:
    """One source file."""

    path: str
    """As the measuring machine spelled it."""
    roots: tuple[str, ...] = ()
    """The folders that the path may start from."""
    hit: int = 0
    missed: int | None = 0
    """The lines that could have run and did not; None where the format keeps only those that ran."""
    continued: int = 0
    """The further lines of statements that did not run."""
    contexts: dict[str, int] = field(default_factory=dict)
    """The lines that ran under each label, such as a test's name."""
    may_omit: bool = False
    """Whether the tool can leave out all but the first label of a line."""
    functions: list[Function] = field(default_factory=list)
    entered: int | None = None
    """The first lines of all the functions that were entered, where the format has them."""
    module: str = ""
    """The name of the build's module, where the format has it in place of a folder."""
    is_compiled: bool = False
    """Loading the file runs nothing of a function, so any line of one that ran shows a call."""
    widths: dict[int, int] = field(default_factory=dict)
    """Where the format counts stretches of text: the lines on which they start or end, and the fewest bytes of each."""

    @property
    def listed(self) -> int:
        """The lines that it says anything of."""
        return self.hit | (self.missed or 0)

    def add_lines(self, hit: int, listed: int) -> None:
        """A line that ran by any count has run."""
        self.hit |= hit
        self.missed = (self.listed | listed) & ~self.hit

    def add_counts(self, counts: Sequence[tuple[int, bool]]) -> int:
        """Takes lines' numbers, each with whether it ran, and gives those that did."""
        hit = lines_of(number for number, ran in counts if ran)
        self.add_lines(hit, lines_of(number for number, _ in counts))
        return hit


def lines_of(numbers: Iterable[int]) -> int:
    """Numbers below 1, which tools give to generated code and empty files, are no lines."""
    lines = 0
    for number in numbers:
        if number > 0:
            lines |= 1 << _checked(number)
    return lines


def stretch(first: int, last: int) -> int:
    """Both ends are included."""
    return (2 << _checked(last)) - (1 << first) if 0 < first <= last else 0


def _checked(line: int) -> int:
    if line > _MAX_LINE:
        raise MalformedError(f"no source file has a line {line}")
    return line
