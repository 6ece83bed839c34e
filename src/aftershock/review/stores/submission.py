"""A review as it is sent to a store that works out the writes itself. This is part of the contract of `wire`.

Such a store has no clone, so the review comes with an excerpt of one. The docstrings and descriptions here are the text
of the OpenAPI document.
"""

from typing import Annotated

from msgspec import Meta, Struct

from aftershock.model.answers.memory import Recorded, Severity
from aftershock.model.answers.report import Verdict

Place = Annotated[tuple[str, str], Meta(description="A path, and the name of a definition in it or an empty text.")]
_Prefix = Annotated[str, Meta(pattern="^[0-9a-f]{0,12}$", description="How the hex digits of the files' ids start.")]


class PushSummary(Struct, frozen=True, forbid_unknown_fields=True):
    """One push to a pull request, and what it changes."""

    pr: Annotated[int, Meta(ge=1, le=2**53)]
    identity: Annotated[str, Meta(description="A digest that differs from push to push.")]
    author: str | None = None
    base_commit: str = ""
    head_commit: Annotated[str, Meta(description="Empty for a working tree.")] = ""
    touched: frozenset[str] = frozenset()
    old_paths: Annotated[dict[str, str], Meta(description="Of the renamed files, by the new path.")] = {}
    changed: frozenset[Place] = frozenset()
    moves: Annotated[list[tuple[Place, Place]], Meta(description="Where a definition was, and where it is.")] = []
    sample: Annotated[_Prefix, Meta(title="The files to sync beside the touched ones")] = ""


class Sighting(Struct, frozen=True, order=True, gc=False, forbid_unknown_fields=True):
    """One report of a finding in one push."""

    path: str
    line: int
    scanner: str
    rule: str
    title: str
    severity: Severity
    category: str
    definition: str
    code: Annotated[str, Meta(description="A digest of the line's text, or empty.")]
    reviewed: Annotated[bool, Meta(description="It is about this change, as much of a whole scan is not.")]
    inherited: Annotated[bool, Meta(description="Its line was there before the change.")]

    @property
    def place(self) -> Place:
        return self.path, self.definition


class Scope(Struct, frozen=True, forbid_unknown_fields=True):
    """Where a scanner looked."""

    read: frozenset[str] = frozenset()
    failed: Annotated[frozenset[str], Meta(description="The files that it could not read.")] = frozenset()
    is_assumed: Annotated[bool, Meta(description="It did not say what it read.")] = False


class Opinion(Struct, frozen=True, forbid_unknown_fields=True):
    """What the gate and the scanners said of a push."""

    verdict: Verdict
    digest: Annotated[str, Meta(description="Of the push and all this. A review that comes again is known by it.")]
    sightings: list[Sighting] = []
    scopes: Annotated[dict[str, Scope], Meta(description="By scanner, of those that read anything.")] = {}


class File(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """A path in the clone. All but `at_base` is about the head."""

    at_head: bool = True
    at_base: bool = True
    imports: Annotated[tuple[str, ...] | None, Meta(description="Sorted. Null unless it is a source file.")] = None
    is_unparsable: bool = False
    tested: Annotated[tuple[str, ...], Meta(description="The definitions that are tested or waived.")] = ()
    untested: Annotated[tuple[str, ...], Meta(description="The other definitions.")] = ()
    doubtful: Annotated[tuple[str, ...], Meta(description="Those that may hold a broken use.")] = ()

    def defines(self, name: str) -> bool:
        return name in self.untested or name in self.tested


class Lines(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The digests of a file's lines."""

    kept: frozenset[str] = frozenset()
    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()


class Excerpt(Struct, frozen=True, forbid_unknown_fields=True):
    """Of the clone. `files` has each path of the base and the head whose id starts with `prefix`, and may have more."""

    prefix: _Prefix = ""
    files: dict[str, File] = {}
    lines: dict[str, Lines] = {}
    elsewhere: Annotated[dict[str, bool], Meta(description="Is a commit known to be no ancestor of the head?")] = {}


class Submission(Struct, frozen=True, forbid_unknown_fields=True):
    push: PushSummary
    opinion: Opinion
    excerpt: Excerpt
    time: Annotated[int, Meta(ge=0, le=2**53, description="Milliseconds since 1970, or 0 for the server's time.")] = 0


class Questions(Struct):
    """What an excerpt lacks."""

    every_file: Annotated[bool, Meta(description="It takes an empty `prefix`.")] = False
    files: set[str] = set()
    lines: set[str] = set()
    elsewhere: set[str] = set()


class Answer(Struct):
    """Either the review is `recorded`, or there are `questions` and nothing was stored."""

    recorded: Recorded | None = None
    questions: Questions | None = None
    written: Annotated[dict[str, int], Meta(description="Counts of rows, for telemetry.")] = {}
