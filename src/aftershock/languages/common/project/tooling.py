"""What shared code must know of a language besides what its code means: its files, its tests and their runners.

Each language has this as `tooling.py`. Every run reads them all, and the gate decides by them, so they are data and
pure functions that load no parser. Patterns are left to be compiled by whoever first needs them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Final

from msgspec import Struct

from aftershock.model.change import Mention
from aftershock.model.graph import Graph
from aftershock.model.tree import Tree

NEVER: Final = "(?!)"
"""A pattern that matches nothing."""


class Runner(Struct, frozen=True):
    nothing: tuple[str, ...] = ("--help",)
    """With no arguments a runner runs everything. After these it runs nothing, and succeeds."""
    takes_paths: bool = False
    """Whether each argument starts with a path, so that the commands of several folders can be merged."""
    options_first: bool = False
    """Whether it takes no option after a file. Elsewhere an option such as `--cov` would swallow the next file."""


class Placement(Struct, frozen=True):
    """Where a new test belongs. `gate/gaps/placement.py` follows the project's examples where these leave it open."""

    ruled: Callable[[str, str, str], str] = lambda source, own, example: ""
    """The file that the build dictates, if it does; given the source's own test and the nearest one, or ""."""
    folder: str = ""
    """Of a project's first test; "" for beside the source."""
    affixes: tuple[str, str] = ("", ".test")
    """What comes before and after the subject in the name of a project's first test."""
    needs_affix: bool = False
    """Whether a file without one is passed over even in a folder of tests."""
    class_affixes: tuple[str, str] = (NEVER, NEVER)
    """Patterns for what comes before and after the subject where a file is named after its class."""


class Widening(Struct, frozen=True):
    """Files that the language's code depends on though none of it names them."""

    paths: str
    """In `re.VERBOSE` form. That code is in the group `folder`, or else in the nearest folder above that has any."""
    tests_only: bool = False
    is_build: bool = False
    """Whether they configure the build or list its packages. Such a file is no program's source, whatever it is written
    in, and selects no test of another language."""


class Memoisation(Struct, frozen=True):
    """How code keeps a result, so that it runs for one test and serves others. See `testing/coverage/caches.py`."""

    caches: tuple[bytes, ...] = ()
    """For text in lower case, as are the next four. The first group is what keeps it."""
    containers: tuple[bytes, ...] = ()
    """Likewise, but they count only if the container outlasts the call."""
    closures: tuple[bytes, ...] = ()
    """The first group is the mark of a function that is written in place, and so may be given to any cache."""
    field: bytes = NEVER.encode()
    """A field of the instance."""
    property: bytes = NEVER.encode()
    """A decorator that keeps the result on the instance."""
    initialiser: str = ""
    """The method that gives an instance its fields."""
    shared_name: str = NEVER
    """Of set-up that runs once for many tests."""
    shared_header: bytes = NEVER.encode()
    """The start of the header of such set-up."""
    forks: tuple[str, ...] = ()
    """How the outside names start that run the project's functions in another process, which may not be measured."""


class Signs(Struct, frozen=True):
    """Patterns in `re.VERBOSE` form that hold for a file of any language, or of none. `any_sign` joins them."""

    selects_all: str = ""
    """Whole paths: the configuration of runners."""
    selects_none: str = ""
    """Whole paths: the settings of linters, and what a test run leaves behind where git is not told to ignore it."""
    serves_others: str = ""
    """Part of the path of test code that a runner may load for tests outside its folder."""
    not_shipped: str = ""
    """Whole names of files that only its test tools read."""
    manifest: str = ""
    """Whole names of the files that list what is installed."""
    installed: str = ""
    """Whole names of the folders that hold installed packages."""
    libraries: str = ""
    """Whole names of the folders that show a path in another tool's report to be a library's."""
    read_by_programs: str = ""
    """Part of the path of a file that programs read, though its suffix is that of prose."""
    built: str = ""
    """The end of the path of a build's copy of other source, which is data."""
    auxiliary: str = ""
    """Part of the path of generated code, a migration, or a tool's script."""
    entry_script: str = ""
    """Whole names of scripts that are auxiliary unless they lie in the product."""
    named_by_folder: str = ""
    """Whole stems of the files that stand for their folder."""
    header_start: str = ""
    """The start of a line that holds a function's header."""
    promise: str = ""
    """Text that declares a result to come later, whether or not the function is `async`."""


class Tooling(Struct, frozen=True):
    runners: Mapping[str, Runner] = {}
    """By the name that `--runner` takes. The language's `commands.py` finds and starts them."""
    browser_runners: frozenset[str] = frozenset()
    """The values of `Test.runner` whose tests drive a running application from outside, and so may run any of it."""
    browser_drivers: tuple[str, ...] = ()
    """How the outside names start with which any other runner's tests do so."""
    not_collected: str = ""
    """Words for where the tests are that a plain run passes over."""
    placement: Placement = Placement()
    signs: Signs = Signs()
    widenings: tuple[Widening, ...] = ()
    """The first that fits a changed file counts."""
    included_lists: tuple[str, ...] = ()
    """The suffixes of files that a list of packages may include, whatever they are called."""
    embedders: Callable[[Tree, Sequence[str], Graph], Iterable[Mention]] | None = None
    """Given the changed paths, the lines of source that build those files into the program."""
    runs_whole_files: bool = False
    """Whether its runners are given files, and not single tests."""
    shares_footprints: bool = False
    """Whether tests that can be run apart are recorded together, so that the graph chooses among them."""
    memoisation: Memoisation = Memoisation()
    test_endings: tuple[str, ...] = ()
    """How the names of its test files end, where that is not as in `a_test.x` or `a.spec.x`."""
    comment: str = "//"
    """What starts a comment that ends with its line."""
    always_loaded: str = ""
    """The name of a file that the runner loads for all the tests below it."""
    snapshot_owners: tuple[str, ...] = ()
    """Suffixes of test files that their snapshots' names leave out."""
    package_file: str = ""
    """The name of the file that makes its folder a package, and has that folder's dotted name."""
    product_folders: tuple[str, ...] = ()
    """Besides `src` and the like, the names of folders below which a `tools` or a `sandbox` is part of the product."""
    packages_root: str = NEVER
    """Part of the path below which folders only spell a package's name, so that `vendor` says nothing there."""
    program_file: str = ""
    """The name of a file that is started, and never imported."""
    special_suffixes: tuple[str, ...] = ()
    """What the names of the methods that the runtime calls end with."""
    parameters_start: str = ""
    """What comes between a test's id and its parameters, where a runner shows them so."""
    component_suffixes: tuple[str, ...] = ()
    """Of the files that draw a user interface."""
    used_from: tuple[str, ...] = ()
    """The suffixes of the languages that are not read, and can use its definitions as their own."""


_TESTS_IN_THE_SOURCE: Final = Tooling(placement=Placement(ruled=lambda source, own, example: own or source))
_TESTS_IN_A_CLASS: Final = Tooling(placement=Placement(class_affixes=(NEVER, "Tests?|Spec")))
UNREAD_LANGUAGES: Final = {
    **dict.fromkeys((".rs", ".zig"), _TESTS_IN_THE_SOURCE),
    **dict.fromkeys((".kt", ".scala", ".cs", ".php", ".swift"), _TESTS_IN_A_CLASS),
}
"""By suffix, where tests go in some languages that we do not read, for a graph that comes from elsewhere."""
NO_TOOLING: Final = Tooling()


def uses_package(graph: Graph, package: str) -> bool:
    """Whether any file uses a name from an outside package."""
    return any(name.partition(".")[0] == package for file in graph.files.values() for _, name in file.outside)
