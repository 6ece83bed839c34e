"""The answers, as they are published: each value here is also its own JSON.

A released field keeps its name and meaning for ever. Lines count from 1, and every list has a defined order.
"""

from typing import Final, Literal

from msgspec import UNSET, Struct, UnsetType, field

from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.model.change import Category, ChangeKind
from aftershock.model.facts import Kind
from aftershock.model.graph import Confidence, EdgeKind

SCHEMA: Final = 1

Verdict = Literal["PASS", "WARN", "FAIL"]
Level = Literal["low", "medium", "high"]
Rule = Literal[
    "broken",
    "doubtful",
    "policy",
    "critical",
    "gaps",
    "radius",
    "unanalysed",
    "schema",
    "broken_elsewhere",
    "map",
    "tier",
    "critical_path",
]
Selected = Literal[
    "changed",
    "ran",
    "opened",
    "shares",
    "reaches",
    "may_reach",
    "imports",
    "names",
    "framework",
    "unanalysed",
    "data",
    "policy",
    "configuration",
    "all",
]
Evidence = Literal["graph", "coverage"]
CoverMethod = Literal["exact", "greedy"]


class Context(Struct, frozen=True):
    """What was compared, and where the policy came from."""

    base: str
    """A commit id."""
    head: str
    """A commit id, or words such as "working tree"."""
    policy_source: str = ""
    """The policy file's name, never an absolute path; "" for the defaults."""
    policy_edited: bool = False
    policy_error: str = ""
    """What is wrong with the policy file as the change leaves it, if the change made it invalid."""
    content: str = ""
    """A digest of what the changed files hold at the head."""
    policy_applied: bool = False
    """Whether the edited policy file itself judges, in place of the base's copy."""


class Reason(Struct, frozen=True):
    """A rule that the change trips, and the verdict that this rule alone would give."""

    rule: Rule
    verdict: Verdict
    message: str


class Changed(Struct, frozen=True, gc=False):
    """A definition whose syntax differs. A removed one has its line at the base."""

    id: str
    path: str
    line: int
    kind: Kind
    change: ChangeKind
    test: bool
    old_id: str | None = None


class Touched(Struct, frozen=True, gc=False):
    """A file that differs, and what kind of file it was taken for."""

    path: str
    change: ChangeKind
    category: Category
    old_path: str | None = None


class ChangedPackage(Struct, frozen=True, gc=False):
    """An outside package that differs in the manifest or lock file `path`. A version is null on the side that lacks it.

    `through` names the `dependencies` of the same file that are this package, or lead to it.
    """

    name: str
    before: str | None
    after: str | None
    path: str
    through: tuple[str, ...]


class PackageUser(Struct, frozen=True, gc=False):
    id: str
    path: str
    line: int


class AffectedDependency(Struct, frozen=True, gc=False):
    """A package that the code imports or that `projects` list, and that differs or leads to one that does.

    A project is known by its folder, and the root is ".". In `selects_all` are those whose tests are all selected for
    it, and `reason` says why. A chain that ends at it has `path::name` for its id.
    """

    name: str
    path: str
    projects: tuple[str, ...]
    users: tuple[PackageUser, ...]
    selects_all: tuple[str, ...]
    reason: str | None


class Reached(Struct, frozen=True, gc=False):
    """A definition that depends on the change. Its chain runs from itself to the change, and starts at `line`."""

    id: str
    path: str
    line: int
    kind: Kind
    hops: int
    confidence: Confidence
    chain: tuple[str, ...]


class Use(Struct, frozen=True, gc=False):
    """One definition depends directly on another."""

    source: str = field(name="from")
    target: str = field(name="to")


class Broken(Struct, frozen=True, gc=False):
    """A definition that, at `line`, still uses something that is gone or no longer fits. `reason` says which."""

    id: str
    path: str
    line: int
    missing: str
    reason: str
    route: str | UnsetType = UNSET
    """Only there for a call to a withdrawn route, which a waiver can name."""
    doubt: str | UnsetType = UNSET
    """Why it may work all the same, as words that can follow "unless". Left out if it is certain."""
    commit: str | UnsetType = UNSET
    """Only there for a use that the base has gained since the change left it: the tip, which has that path and line."""


class Gap(Struct, frozen=True, gc=False):
    """A function that no test reaches or, on the evidence of coverage, ran. It is at 0 hops if it is in the change."""

    id: str
    path: str
    line: int
    hops: int
    evidence: Evidence = "graph"
    remote: bool | UnsetType = UNSET
    """True if it depends on the change only as another program's client. Otherwise it is left out."""
    new: bool = False
    """Whether the change adds it or takes its last test away. Otherwise it is old debt."""
    doubt: str | UnsetType = UNSET
    """What may run it all the same, as words that can follow "unless". Left out if it is certain."""
    excuse: str | UnsetType = UNSET
    """Why the change is not answerable for it. Left out if it is."""


class Lines(Struct, frozen=True, gc=False):
    """Changed lines of one definition that never ran. Both ends are included."""

    id: str
    path: str
    start_line: int
    end_line: int


class Waived(Struct, frozen=True, gc=False):
    """A gap that a waiver in the policy keeps out of the verdict."""

    id: str
    path: str
    line: int
    reason: str


class WaivedUse(Struct, frozen=True, gc=False):
    """A use of the withdrawn route or topic `name` that a waiver keeps out of the verdict. `repo` is null for ours."""

    repo: str | None
    id: str
    path: str
    line: int
    name: str
    reason: str


class SelectedTest(Struct, frozen=True, gc=False):
    """A test to run. `via` is the changed definition or file that it was selected for."""

    id: str
    path: str
    why: Selected
    via: str
    evidence: Evidence = "graph"
    doubtful: bool = False
    """Whether it only may run the change."""
    through: str | UnsetType = UNSET
    """The function that it ran, or shares the result of, if that is not `via`."""
    footprint: Literal["none", "stale", "partial", "failed", "skipped"] | UnsetType = UNSET
    """Why the graph decided, though there are footprints."""


class Step(Struct, frozen=True, gc=False):
    """A test to write. The required ones, together, bring the gaps back within the policy."""

    call: str
    file: str = field(name="in")
    new_file: bool
    closes: tuple[str, ...]
    required: bool


class FileReason(Struct, frozen=True, gc=False):
    """Why a file is impacted, and through which other file."""

    reason: Literal["imports", "references_symbol"]
    via: str


class Files(Struct, frozen=True):
    """The impact by file, at any depth."""

    changed: tuple[str, ...]
    impacted: tuple[str, ...]
    production: tuple[str, ...]
    tests: tuple[str, ...]
    missing_tests: tuple[str, ...]
    reasons: dict[str, FileReason]


class Risk(Struct, frozen=True):
    """A score from 0 to 10 in the verdict's band, and what raised it, largest first."""

    score: float
    level: Level
    drivers: tuple[str, ...]


class OrphanImport(Struct, frozen=True, gc=False):
    """An import of a project file that does not exist."""

    path: str
    line: int
    specifier: str


class Health(Struct, frozen=True):
    """How much of the repository the graph knows. `calls_resolved` is null for Orbit's, which does not say."""

    files: int
    skipped: int
    tests: int
    calls_resolved: float | None
    orphan_imports: tuple[OrphanImport, ...]


class Limitation(Struct, frozen=True, gc=False):
    """Something that the answer does not know. `changed` says that it lies within the change, or may break by it."""

    message: str
    path: str | None = None
    changed: bool = False


class PolicyUsed(Struct, frozen=True):
    """The policy that judged the change. Its source is null for the defaults."""

    source: str | None
    edited: bool
    hops: int
    applied: bool | UnsetType = UNSET
    """Only there, and true, if the edited file itself judges, in place of the base's copy."""


class CoverageFile(Struct, frozen=True, gc=False):
    """A coverage file, and how many of the repository's source files it served for."""

    name: str
    format: str
    sources: int


class CoverageUsed(Struct, frozen=True):
    """The coverage that was given. `rev` is null if it is of the head.

    It tells for `known_tests` tests what each ran, and so rules out `dropped_tests` that the graph would select.
    """

    files: tuple[CoverageFile, ...]
    rev: str | None
    known_tests: int
    dropped_tests: int


class RecordedRun(Struct, frozen=True):
    """Footprints that were used: those of the `whole` suite, or of the `recent` partial runs.

    `digest` is their SHA-256, and `commit` was HEAD when they were last added to.
    """

    name: str
    digest: str
    commit: str
    tests: int


class FootprintsUsed(Struct, frozen=True):
    """They answer for `known_tests`, and so rule out `dropped_tests` that the graph would select."""

    runs: tuple[RecordedRun, ...]
    known_tests: int
    stale_tests: int
    dropped_tests: int


class Fingerprints(Struct, frozen=True):
    """A SHA-256 of each question put to the graph, with its answer. They hold no commit id and no line."""

    changed: str
    callers: str
    tests: str
    reach: str


class Report(Struct, frozen=True):
    """What a change can break, and whether it may merge."""

    schema: int
    verdict: Verdict
    label: str
    evidence: str
    fingerprints: Fingerprints
    base: str
    head: str
    policy: PolicyUsed
    coverage: CoverageUsed | None
    reasons: tuple[Reason, ...]
    changed: tuple[Changed, ...]
    changed_files: tuple[Touched, ...]
    radius: tuple[Reached, ...]
    possible: tuple[Reached, ...]
    uses: tuple[Use, ...]
    broken: tuple[Broken, ...]
    uncovered: tuple[Gap, ...]
    waived: tuple[Waived, ...]
    unrun_lines: tuple[Lines, ...]
    tests: tuple[SelectedTest, ...]
    nearest_tests: dict[str, tuple[str, ...]]
    exit_path: tuple[Step, ...]
    exit_path_method: CoverMethod
    files: Files
    risk: Risk
    health: Health
    limitations: tuple[Limitation, ...]
    cross_repo: CrossRepo | UnsetType = UNSET
    """Left out where there is no system map."""
    waived_uses: tuple[WaivedUse, ...] | UnsetType = UNSET
    """Left out where there are none."""
    doubtful: tuple[Broken, ...] = ()
    """The uses that may be broken, each with its `doubt`. Those in `broken` are certain."""
    packages: tuple[ChangedPackage, ...] | UnsetType = UNSET
    """Left out where no package differs, as is the next."""
    dependencies: tuple[AffectedDependency, ...] | UnsetType = UNSET
    footprints: FootprintsUsed | UnsetType = UNSET


class Impact(Struct, frozen=True):
    """What an edit to the targets could break."""

    schema: int
    targets: tuple[str, ...]
    hops: int
    radius: tuple[Reached, ...]
    possible: tuple[Reached, ...]
    uncovered: tuple[Gap, ...]
    tests: tuple[SelectedTest, ...]
    files: Files
    limitations: tuple[Limitation, ...]


class Link(Struct, frozen=True, gc=False):
    """One step of a chain, and where it is written."""

    source: str = field(name="from")
    target: str = field(name="to")
    kind: EdgeKind
    confidence: Confidence
    path: str
    line: int


class Explanation(Struct, frozen=True):
    """How one thing depends on another. The chain is empty if neither depends on the other."""

    schema: int
    source: str = field(name="from")
    target: str = field(name="to")
    reversed: bool
    """The chain runs from the target to the source, because there is none the way that was asked."""
    chain: tuple[Link, ...]


class Hub(Struct, frozen=True, gc=False):
    """A definition that many production definitions name."""

    id: str
    users: int


class Stats(Struct, frozen=True):
    """A graph in figures. `functions` counts those that could be gaps, and `tested` those of them that are not."""

    schema: int
    languages: dict[str, int]
    definitions: dict[str, int]
    edges: dict[str, int]
    confidence: dict[str, int]
    functions: int
    tested: int
    most_used: tuple[Hub, ...]
    health: Health
    limitations: tuple[Limitation, ...]


class ExportedDefinition(Struct, frozen=True, gc=False):
    id: str
    path: str
    kind: Kind
    start_line: int
    end_line: int
    test: bool
    tested: bool


class ExportedEdge(Struct, frozen=True, gc=False):
    source: str = field(name="from")
    target: str = field(name="to")
    kind: EdgeKind
    confidence: Confidence
    line: int


class Guesser(Struct, frozen=True, gc=False):
    id: str
    line: int


class ExportedGuess(Struct, frozen=True):
    """Stands for a `possible` call from each source to each target."""

    name: str
    sources: tuple[Guesser, ...] = field(name="from")
    targets: tuple[str, ...] = field(name="to")


class GraphExport(Struct, frozen=True):
    """A whole graph, for other tools."""

    schema: int
    definitions: tuple[ExportedDefinition, ...]
    edges: tuple[ExportedEdge, ...]
    guesses: tuple[ExportedGuess, ...] | UnsetType = UNSET
