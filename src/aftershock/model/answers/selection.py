"""The tests to run for a change, and the commands that run them. Like a report, each value is also its own JSON."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from aftershock.model.answers.report import FootprintsUsed, Limitation, SelectedTest, Touched

Runner = str
"""A name that `--runner` takes. Each language brings its own."""


class Command(Struct, frozen=True):
    """One start of a runner: `program`, then `arguments`, in `folder`. They are words, and need no shell."""

    runner: Runner
    folder: str
    """From the folder in which the question was asked."""
    program: tuple[str, ...]
    arguments: tuple[str, ...]


class LeftOut(Struct, frozen=True):
    """A file with selected tests that no command runs."""

    path: str
    reason: Literal["other_folder", "other_runner", "example", "not_collected", "no_runner"]


class Durations(Struct, frozen=True):
    """The seconds that tests took when they were recorded, without a runner's start."""

    selected: float
    over_budget: float
    whole: float


class Selection(Struct, frozen=True):
    """Which tests to run for a change, and how."""

    schema: int
    base: str
    head: str
    folder: str
    """Where the question was asked, from the repository's root."""
    runners: tuple[Runner, ...]
    """Those of the projects in that folder, whether or not any of their tests is selected."""
    commands: tuple[Command, ...]
    left_out: tuple[LeftOut, ...]
    tests: tuple[SelectedTest, ...]
    unaffected: tuple[str, ...]
    """The ids of all other tests that are known."""
    changed_files: tuple[Touched, ...]
    limitations: tuple[Limitation, ...]
    footprints: FootprintsUsed | UnsetType = UNSET
    durations: Durations | UnsetType = UNSET
    other_shards: tuple[str, ...] | UnsetType = UNSET
    over_budget: tuple[str, ...] | UnsetType = UNSET
    """The ids of the tests that are affected, and that this run leaves."""
