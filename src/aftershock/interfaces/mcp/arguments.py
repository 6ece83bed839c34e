"""What each tool takes. A model reads these descriptions, and the classes both publish and check the schema."""

from typing import Annotated

from msgspec import Meta, Struct

from aftershock.model.answers.context import MAX_CHARS

Text = Annotated[str, Meta(min_length=1, max_length=1_000, pattern=r"^[^\x00]*$")]

Base = Annotated[
    Text | None,
    Meta(description='The branch that the change is for, if not the default one. "HEAD" means uncommitted edits.'),
]
Head = Annotated[Text | None, Meta(description="A commit or branch to examine in place of the working tree.")]
Rev = Annotated[Text | None, Meta(description="A commit or branch to read in place of the working tree.")]
Staged = Annotated[bool, Meta(description="Examine the git index in place of the working tree.")]
Coverage = Annotated[
    tuple[Text, ...],
    Meta(
        max_length=20,
        description="Coverage files of the head (coverage.py, LCOV, Cobertura, Istanbul, Go, JaCoCo), from the root.",
    ),
]
Hops = Annotated[
    Annotated[int, Meta(ge=0, le=20)] | None, Meta(description="How far to follow callers: 3, or the policy's.")
]
Limit = Annotated[int, Meta(ge=1, le=200, description="The most items in each list. `left_out` counts the rest.")]

_TARGET = "a file, a folder, a bare name, or an id such as shop/cart.py::Cart.total"


class Arguments(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Change(Arguments, frozen=True, kw_only=True):
    base: Base = None
    head: Head = None
    staged: Staged = False
    coverage: Coverage = ()


class Check(Change, frozen=True, kw_only=True):
    limit: Limit = 20


class Tests(Change, frozen=True, kw_only=True):
    limit: Limit = 20


class Context(Change, frozen=True, kw_only=True):
    author: Annotated[Text | None, Meta(description="The change's author, to add their history.")] = None
    max_chars: Annotated[int, Meta(ge=0, le=20_000, description="The size of the block.")] = MAX_CHARS
    guidance: Annotated[bool, Meta(description="Add AGENTS.md and the like from the base commit: up to 32 KiB.")] = (
        False
    )
    snippets: Annotated[bool, Meta(description="Add the nearest call sites: up to 4,000 characters.")] = False


class Impact(Arguments, frozen=True, kw_only=True):
    targets: Annotated[tuple[Text, ...], Meta(min_length=1, max_length=50, description=f"Each is {_TARGET}.")]
    rev: Rev = None
    hops: Hops = None
    limit: Limit = 20


class Why(Arguments, frozen=True, kw_only=True):
    source: Annotated[Text, Meta(description=f"What may depend on the target: {_TARGET}.")]
    target: Annotated[Text, Meta(description="What it may depend on, written likewise.")]
    rev: Rev = None


class History(Arguments, frozen=True, kw_only=True):
    file: Annotated[Text | None, Meta(description="A file's path.")] = None
    rule: Annotated[Text | None, Meta(description="A rule's id, such as B904.")] = None
    author: Annotated[Text | None, Meta(description="An author's name, as reviews were recorded under it.")] = None
    limit: Limit = 20


class Finding(Arguments, frozen=True, kw_only=True, omit_defaults=True):
    title: Annotated[Text, Meta(description="The problem, in one sentence.")]
    severity: Annotated[Text, Meta(description="critical, high, medium, low or info, in any letter case.")]
    path: Annotated[Text, Meta(description="From the repository's root.")]
    line: Annotated[int, Meta(ge=1, description="At the head.")]
    rule: Annotated[
        Text | None, Meta(description="A short, stable name for this kind of problem, by which it is seen to recur.")
    ] = None
    category: Annotated[Text | None, Meta(description="Such as security or correctness.")] = None


class RecordFindings(Arguments, frozen=True, kw_only=True):
    pr: Annotated[int, Meta(ge=1, description="The number of the pull or merge request.")]
    author: Annotated[Text | None, Meta(description="Who wrote the change.")] = None
    findings: Annotated[
        Annotated[tuple[Finding, ...], Meta(max_length=1_000)] | None,
        Meta(description="All that your review of this push found. An empty list says that it found nothing."),
    ] = None
    findings_files: Annotated[
        tuple[Text, ...], Meta(max_length=20, description="SARIF or JSON files of findings, from the root.")
    ] = ()
    base: Base = None
    head: Head = None
