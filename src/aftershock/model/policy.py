"""What a team asks of a change. Each field is a key of the policy file, and the defaults need no file."""

from typing import Annotated, Final, Literal, get_args

from msgspec import UNSET, Meta, Struct, UnsetType

from aftershock.model.graph import EdgeKind

Count = Annotated[int, Meta(ge=0)]

Tier = Literal["critical", "high", "normal", "low"]
TIERS: Final[tuple[Tier, ...]] = get_args(Tier)
"""Gravest first."""

Limit = Annotated[int, Meta(ge=1)] | Literal["never"]
"""The smallest count that trips a rule; "never" switches the rule off."""


def reaches(count: int, limit: Limit) -> bool:
    return limit != "never" and count >= limit


class FileRules(Struct, frozen=True, forbid_unknown_fields=True):
    """Gitignore-style globs that overrule a language's own idea of what a file is for."""

    tests: tuple[str, ...] = ()
    production: tuple[str, ...] = ()
    auxiliary: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


class CriticalPath(Struct, frozen=True, forbid_unknown_fields=True):
    """Files that are held to a stricter limit."""

    paths: Annotated[tuple[str, ...], Meta(min_length=1)]
    fail_gaps: Annotated[int, Meta(ge=1)] = 1
    """This many gaps in those files, at any hop of the radius, are a FAIL."""


class Waiver(Struct, frozen=True, forbid_unknown_fields=True):
    """Gaps, or uses of a withdrawn route or topic, that the team accepts. They are shown, and do not count.

    It has one key beside the reason. Those that are unset are left out of the evidence.
    """

    reason: str
    id: str = ""
    """A definition, with all that is nested in it."""
    paths: tuple[str, ...] = ()
    """Globs of files."""
    route: str | UnsetType = UNSET
    """A path, with or without verbs, and the routes below it."""
    topic: str | UnsetType = UNSET


class PathRule(Struct, frozen=True, forbid_unknown_fields=True):
    """Tests that depend on some files in a way that the code does not show."""

    paths: Annotated[tuple[str, ...], Meta(min_length=1)]
    run: Annotated[tuple[str, ...], Meta(min_length=1)]
    """Globs of test files, or the ids of tests, classes and suites."""


class CrossRepoRules(Struct, frozen=True, forbid_unknown_fields=True):
    """What it means to reach another repository, or a critical path of the system map."""

    warn_tier: Tier | Literal["never"] = "critical"
    """An affected repository of this tier, or a graver one, is a WARN."""
    fail_tier: Tier | Literal["never"] = "never"
    critical_path: Literal["warn", "fail", "never"] = "warn"


class Policy(Struct, frozen=True, forbid_unknown_fields=True):
    hops: Count = 3
    edges: Annotated[tuple[EdgeKind, ...], Meta(min_length=1)] = ("calls", "references", "extends")
    near_hops: Count | Literal["all"] = 1
    """A gap is near if it is in the change or within this many hops of it."""
    fail_near_gaps: Limit = 3
    blocking_gaps: Literal["certain", "all"] = "certain"
    """Whether only the certain gaps that the change is answerable for count towards a FAIL, or every one."""
    warn_gaps: Limit = 1
    warn_radius: Limit = 20
    files: FileRules = FileRules()
    critical: tuple[CriticalPath, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    always_run: tuple[str, ...] = ()
    """Tests that every change selects, written like `PathRule.run`."""
    test_rules: tuple[PathRule, ...] = ()
    author_history: bool = True
    """Whether memory keeps and tells who wrote each pull request."""
    guidance: tuple[str, ...] = ()
    """Files and folders that `context --guidance` adds to the usual ones."""
    cross_repo: CrossRepoRules = CrossRepoRules()
