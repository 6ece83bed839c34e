"""What a reviewer is told about a change. Like a report, each value is also its own JSON."""

from typing import Final, Literal

from msgspec import UNSET, Struct, UnsetType

from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.model.answers.memory import AuthorHistory, HotFile, Partner, Recurring
from aftershock.model.answers.report import Broken, Gap, Limitation, Reached, Reason, Risk, Verdict

MAX_CHARS: Final = 2_000
SNIPPET_CHARS: Final = 4_000

GuidanceSource = Literal["base", "working-tree"]
HypothesisKind = Literal["signature", "overrides", "siblings", "unimplemented", "removed", "unused"]


class Place(Struct, frozen=True, gc=False):
    """A line of a definition at the head."""

    id: str
    path: str
    line: int


class Hypothesis(Struct, frozen=True):
    """Something that may be wrong with the definition `id`. `message` follows its name, and `places` are to be read."""

    kind: HypothesisKind
    id: str
    message: str
    places: tuple[Place, ...]


class TestFile(Struct, frozen=True, gc=False):
    """A file, and how many of its tests the change selects."""

    path: str
    tests: int


class GuidanceFile(Struct, frozen=True, gc=False):
    """`size` is that of the whole file in bytes, even if `text` is cut."""

    path: str
    blob: str
    size: int
    cut: bool
    text: str


class Guidance(Struct, frozen=True):
    """What the repository asks of its contributors. `source` is a commit id, or "working tree"."""

    source: str
    files: tuple[GuidanceFile, ...]
    limitations: tuple[Limitation, ...]


class Snippet(Struct, frozen=True, gc=False):
    """The source from `start_line` on, in which the definition `id` uses `uses` at `line`."""

    id: str
    path: str
    line: int
    uses: str
    start_line: int
    text: str


class ReviewContext(Struct, frozen=True):
    """What the diff does not show. Each list is ranked and, but for `snippets`, whole.

    `block` holds as much of them as fits, and `left_out` counts the rest by the name of its list.
    """

    schema: int
    base: str
    head: str
    verdict: Verdict
    risk: Risk
    reasons: tuple[Reason, ...]
    broken: tuple[Broken, ...]
    hypotheses: tuple[Hypothesis, ...]
    findings: tuple[Recurring, ...]
    missing_partners: tuple[Partner, ...]
    hot_files: tuple[HotFile, ...]
    author: AuthorHistory | None
    dependents: tuple[Reached, ...]
    uncovered: tuple[Gap, ...]
    tests: tuple[TestFile, ...]
    limitations: tuple[Limitation, ...]
    guidance: Guidance | None = None
    snippets: tuple[Snippet, ...] | None = None
    block: str = ""
    left_out: dict[str, int] = {}
    doubtful: tuple[Broken, ...] = ()
    cross_repo: CrossRepo | UnsetType = UNSET
