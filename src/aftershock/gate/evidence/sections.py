"""The sections of an evidence file, but for the files of the graph, which are in `model/graph/file_entry.py`.

This is a stored format: a field keeps its name and meaning for ever, and a new one needs a default.
The structs mirror the model's by field name, so that the model may change. Where the two come to differ, translate in
`inputs` and `codec`. The values of a report need no mirror, since they are released themselves. A reader skips the
fields and sections that it does not know.
"""

from typing import Annotated, Any, Final

from msgspec import UNSET, Meta, Struct, UnsetType, field

from aftershock.model.answers.provenance import Provenance
from aftershock.model.answers.report import CoverageFile, Limitation, Lines, Verdict
from aftershock.model.change import Category, ChangeKind
from aftershock.model.endpoints import EndpointKind, EndpointRole
from aftershock.model.facts import Kind
from aftershock.model.graph import Confidence, EdgeKind, Role

FORMAT: Final = "aftershock-evidence"
VERSION: Final = 1

_Count = Annotated[int, Meta(ge=0)]


class Definition(Struct):
    id: str
    path: str
    title: str
    kind: Kind
    start_line: int
    end_line: int
    parent: str
    traits: int
    body_line: int


class ChangedDefinition(Struct, omit_defaults=True):
    definition: Definition
    change: ChangeKind
    role: Role
    old_id: str
    inert: bool = False


class ChangedFile(Struct, omit_defaults=True):
    path: str
    change: ChangeKind
    category: Category
    role: Role
    old_path: str
    problem: str
    linked: bool = False


class Edge(Struct):
    source: str
    target: str
    kind: EdgeKind
    confidence: Confidence
    line: int
    basis: int


class Break(Struct, omit_defaults=True):
    id: str
    missing: str
    line: int
    reason: str
    route: str = ""
    doubt: str = ""
    commit: str = ""


class Merge(Struct):
    tip: str
    breaks: list[Break]
    conflicts: list[str]


class Mention(Struct):
    file: str
    path: str
    line: int


class UnreadUse(Struct):
    path: str
    definition: str
    is_gone: bool = False
    """True only from release 0.1.0. Such a use is now among the doubtful."""


class Endpoint(Struct):
    kind: EndpointKind
    role: EndpointRole
    name: str
    verbs: list[str]
    definition: str
    line: int
    host: str


class Baseline(Struct, frozen=True, omit_defaults=True):
    production: tuple[str, ...] = ()
    marked: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    gained: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()


class Bump(Struct):
    name: str
    before: str
    after: str
    through: list[str]


class PackageUse(Struct):
    id: str
    line: int


class Dependency(Struct):
    name: str
    projects: list[str]
    users: list[PackageUse]
    everywhere: list[str]
    reason: str


class Manifest(Struct):
    path: str
    language: str
    bumps: list[Bump]
    dependencies: list[Dependency]
    widened: list[str]


class Change(Struct, omit_defaults=True):
    files: list[ChangedFile]
    definitions: list[ChangedDefinition]
    redirected: list[Edge]
    broken: list[Break]
    mentions: list[Mention]
    withdrawn: list[Endpoint] = []
    doubtful: list[Break] = field(default_factory=list, name="suspected")
    unread_users: list[UnreadUse] = []
    own_files: list[str] = []
    apart: list[str] = []
    merge: Merge | None = None
    spelled: list[str] = []
    baseline: Baseline = Baseline()
    manifests: list[Manifest] = []
    projects: list[str] = []


class Run(Struct):
    tests: list[_Count]
    in_set_up: bool
    outside: bool


class Contexts(Struct):
    tests: list[str]
    known: list[_Count]
    runs: dict[str, Run]
    reshaped: list[str]
    caches: dict[str, str]
    shared: list[str]
    may_narrow: bool


class Coverage(Struct):
    files: list[CoverageFile]
    rev: str | None
    since: Change
    ran: list[str]
    idle: list[str]
    unrun_lines: list[Lines]
    contexts: Contexts | None
    limitations: list[Limitation]


class RecordedRun(Struct):
    name: str
    digest: str
    commit: str
    tests: _Count


class Kept(Struct):
    why: str
    via: str
    through: str
    tests: list[_Count]


class Footprints(Struct):
    runs: list[RecordedRun]
    standings: Annotated[str, Meta(pattern="^[knspfo]*$")]
    kept: list[Kept]
    milliseconds: list[_Count]
    failing: list[_Count]
    ran: Annotated[str, Meta(pattern="^[0-9a-f]+$")]
    idle: Annotated[str, Meta(pattern="^[0-9a-f]+$")]
    limitations: list[Limitation]


class Revisions(Struct):
    base: str
    head: str
    content: str


class Policy(Struct):
    rules: dict[str, Any]
    """The keys of a policy file, defaults included, since those may change."""
    source: str
    edited: bool
    error: str
    applied: bool | UnsetType = UNSET


class LeftOut(Struct):
    path: str
    problem: str


class Graph(Struct):
    files: int
    sha256: str
    """Of the digests of the files' lines, in their order."""
    left_out: list[LeftOut]


class Inputs(Struct):
    """The line whose SHA-256 is the evidence."""

    engine: str
    revisions: Revisions
    policy: Policy
    change: Change
    graph: Graph
    coverage: Coverage | None = None
    orbit: Provenance | UnsetType = UNSET
    """Left out unless the graph is Orbit's."""
    system: dict[str, Any] | UnsetType = UNSET
    """A `model.system.survey.Survey`. Left out where there is no system map."""
    footprints: Footprints | UnsetType = UNSET
    requires: list[str] | UnsetType = UNSET


class Needs(Struct):
    """What is read of the inputs before the rest."""

    engine: str
    requires: list[str] = []
    """The later sections without which a reader would get another verdict."""


class Outcome(Struct):
    """What the recorded run said, and how it was asked to say it. None of this decides a verdict."""

    evidence: str
    verdict: Verdict
    fingerprints: dict[str, str]
    warn_exit_code: Annotated[int, Meta(ge=0, le=255)] = 0
    source_url: str = ""
