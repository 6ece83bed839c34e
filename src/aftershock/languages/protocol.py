"""What a language must provide. Shared code asks these questions and never which language it has."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Final, Protocol, runtime_checkable

from aftershock.languages.common.resolve.binding import Binder, Declarations
from aftershock.model.facts import Facts, Outline, Ref
from aftershock.model.graph import Test
from aftershock.model.wiring import Namespace

if TYPE_CHECKING:
    from aftershock.languages.common.sites import Matcher
    from aftershock.languages.common.syntax.behaviour import Fields

EXTERNAL: Final = "\0external"
"""What `Project.resolve` gives for a module from outside the repository."""
ORPHAN: Final = "\0orphan"
"""What `Project.resolve` gives for a file of the project that does not exist."""
SEVERAL: Final = "\0several\0"
"""What `Project.resolve` gives for a pattern, before the paths that match it. See `each_target`."""
AMBIENT: Final = "\0ambient "
"""Before a name that a file never binds, the specifier of the module from which its build imports that name.

`Project.resolve` gives EXTERNAL if there is none, and this itself if a library may be the one. Before no
name, it gives this itself if the build imports anything by itself."""


def each_target(target: str) -> list[str]:
    return [*filter(None, target.removeprefix(SEVERAL).split("\0"))] if target.startswith(SEVERAL) else [target]


class Effect(Enum):
    """What an outside function, or a method of a built-in collection, does with the repository's values.

    The subject is the collection for a method, and the first argument for a function.
    """

    SAME = auto()  # returns the subject
    ANY_ARGUMENT = auto()  # returns one of its arguments
    COLLECT = auto()  # returns a collection of the items of the subject and the other arguments
    TAKE = auto()  # returns an item of the subject, or a later argument as the default
    PUT = auto()  # adds its last argument to the subject, and returns an item
    PUT_ALL = auto()  # adds the items of its arguments to the subject
    VISIT = auto()  # calls a function with each item, and returns a collection of the same items
    FIND = auto()  # calls a function with each item, and returns one of the items
    MAP = auto()  # calls a function with each item, and returns a collection of the results
    INVOKE = auto()  # calls the subject with no arguments, and returns its result
    PARTIAL = auto()  # returns the subject with some arguments filled in
    CLASS_OF = auto()  # returns the subject's class
    FACTORY = auto()  # returns a collection whose items the subject makes
    PROXY = auto()  # returns a stand-in for what the subject returns or holds
    CALL_SECOND = auto()  # calls its second argument with those after it
    CALL_THIRD = auto()  # calls its third argument with those after it
    EVALUATE = auto()  # runs code that is made at run time
    LOAD = auto()  # imports what the subject names, which may not be known
    ANYTHING = auto()  # may return a value of the repository's, whatever it was given
    REFLECT = auto()  # returns the members of the subject, or without one, of the module that calls it
    SPAWN = auto()  # starts another process
    PLAIN = auto()  # returns a primitive, whatever it was given

    def of(self, names: str) -> dict[str, "Effect"]:
        """Rows of a table, for names that are separated by spaces."""
        return dict.fromkeys(names.split(), self)


@dataclass(frozen=True, slots=True)
class NameHolder:
    """An outside object whose members are the variables of some modules, as a framework's settings are."""

    namespace: Namespace
    files: str
    """A pattern for the whole paths of those modules."""
    marks: tuple[str, ...]
    """Any module that has one of these names is such a one too."""
    is_name: Callable[[str], bool]
    needs_declaring: Callable[[str], bool]
    """False where the framework has a default."""


@dataclass(frozen=True, slots=True)
class Semantics:
    """The rules of a language that the linker needs, as data."""

    constructors: tuple[str, ...] = ()
    """The methods that making an instance runs."""
    functions: Mapping[str, Effect] = field(default_factory=dict)
    """By dotted name: `sorted` or `Object.values` for a global, `functools.partial` for an import, and
    `.assertRaises` for a method of any outside base class."""
    collection_methods: Mapping[str, Effect] = field(default_factory=dict)
    globals: frozenset[str] = frozenset()
    """Names that exist without an import."""
    lists_all_globals: bool = False
    """Whether any other name that a file never binds is certainly an error."""
    neutral_bases: frozenset[str] = frozenset()
    """Outside base classes that add no members and call nothing back."""
    builtin_bases: frozenset[str] = frozenset()
    """Outside base classes that call back only what the built-in collections and strings have."""
    metaclasses: frozenset[str] = frozenset()
    """Outside base classes whose instances are classes, which may have any member."""
    bare_views: tuple[str, ...] = ()
    """How the names end of frameworks' base classes that serve requests, and answer no verb themselves."""
    base_members: Mapping[str, Callable[[str], object]] = field(default_factory=dict)
    """For the outside base classes whose members are all known: whether one has a name."""
    base_fields: "Mapping[str, Fields]" = field(default_factory=dict)
    """For the outside base classes and class decorators that make fields of a class's variables."""
    abstraction: frozenset[str] = frozenset()
    """The outside bases, metaclasses and decorators by which a class that lacks a method can have no instances."""
    plugin_fixtures: Mapping[str, str] = field(default_factory=dict)
    """The names of the fixtures that each package gives to tests; under "", those of the runner itself."""
    base_hooks: Mapping[str, Callable[[str], object]] = field(default_factory=dict)
    """For those of which it is known: whether one may call a subclass's method of some name."""
    wrappers: tuple[str, ...] = ()
    """How the names start of the outside decorators that keep nothing of a function."""
    registering_bases: frozenset[str] = frozenset()
    """The bases whose framework keeps each subclass, and makes instances of it unasked."""
    name_holders: Mapping[str, NameHolder] = field(default_factory=dict)
    """By dotted name."""
    star_binds_locally: bool = False
    """Whether a star import also makes names usable in the file itself."""
    default_export: str = ""
    """The export that stars skip, and that is the module itself where a module lacks it."""
    call_method: str = ""
    """What calling an instance runs."""
    missing_member_method: str = ""
    """What a class or module runs for a member that it lacks."""
    descriptor_methods: tuple[str, ...] = ()
    """What reading, then writing, a class variable runs on its value."""
    index_methods: tuple[str, ...] = ()
    """What reading, then writing, `x[i]` runs."""
    iterate_methods: tuple[str, ...] = ()
    """What starts an iteration, then what advances it."""
    class_member: str = ""
    """The member of an instance that is its class."""
    prototype_member: str = ""
    """The member of a class that holds its instances' methods."""
    function_methods: Mapping[str, str] = field(default_factory=dict)
    """Methods of function values: each is "bind", "call" or "apply"; or "split", for a string that names one."""
    protocol_functions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Outside functions that run methods of their first argument, as `len` does."""
    after_construction: tuple[str, ...] = ()
    """Methods that making an instance also runs, without its arguments."""
    on_subclassing: tuple[str, ...] = ()
    """Methods of a base that defining a class runs."""
    incidental_methods: frozenset[str] = frozenset()
    """Special methods that mostly serve error messages and debugging, so that reaching one shows no test of it."""
    builtin_methods: frozenset[str] = frozenset()
    """Further methods of strings and other built-in values."""
    typed_callback_suffixes: tuple[str, ...] = ()
    """The files whose functions, when called through a value, are only `possible` if they are closures or one of
    several. Whoever made or passed them has an edge already, and a shared helper's other users are spared."""
    strict_suffixes: tuple[str, ...] = ()
    """The files in which a call with arguments that do not fit the signature is an error."""
    erases_types: bool = False
    """Whether types are checked and then erased, so that naming one is a dependency that runs nothing."""
    is_standard: Callable[[str], bool] = lambda _: False
    """Whether a dotted name is of the standard library, and so of no other repository."""
    is_special: Callable[[str], bool] = lambda _: False
    """Whether the runtime may call a method of this name by itself."""
    binder: "Callable[[Declarations, Matcher], Binder] | None" = None
    """Set where declared types tell what names mean. No value flows, and of the rest only `constructors` counts."""


class Symbols(Protocol):
    """The declarations of the whole repository, for conventions that reach across files."""

    def outline(self, path: str) -> Outline | None:
        """A file's outline. The caller is linked again whenever any of it changes, so prefer the others."""

    def target(self, path: str, specifier: str) -> str:
        """What one of a source file's imports resolves to."""

    def resolve(self, path: str, ref: Ref) -> Sequence[str]:
        """The ids of the definitions that a name in a file stands for."""

    def lineage(self, class_id: str) -> Sequence[str]:
        """A class and the repository's classes that it inherits from, in lookup order."""

    def outside_bases(self, class_id: str) -> Sequence[str]:
        """The dotted names of the outside classes that it inherits from, at any depth."""


@dataclass(slots=True)
class Suite:
    """What the test runner makes of one file."""

    tests: list[Test] = field(default_factory=list)
    supplied: dict[tuple[str, str], str] = field(default_factory=dict)
    """A function's name and a parameter, to the id of the fixture whose result it gets."""
    uses: list[tuple[str, str]] = field(default_factory=list)
    """A definition's name, and the id of one that the runner starts for it."""
    cases: set[str] = field(default_factory=set)
    """The names of the classes that hold tests. Using any other class of a test file may run all its methods."""


@dataclass(frozen=True, slots=True)
class NamedFile:
    """A path that a manifest gives as an entry point, or as a program to run."""

    manifest: str
    line: int
    role: str
    path: str
    found: str
    """The file that it means, or its source; "" for none."""
    may_be_built: bool


@dataclass(frozen=True, slots=True)
class Offered:
    """A package that other repositories can import."""

    name: str
    """What an import of it starts with."""
    distribution: str
    """What it is installed as; "" if nothing says."""
    modules: Mapping[str, str]
    """Each specifier by which they can import a part of it, to what `Project.resolve` would give."""


@dataclass(frozen=True, slots=True)
class EntryPoint:
    """A dotted path in a manifest, which an installer makes a command or a plugin of."""

    manifest: str
    line: int
    names: Ref


class Project(Protocol):
    """A language's view of one revision's layout and configuration. Answers depend on nothing else.

    A subclass may leave out the methods that have a body here, as one with a binder does.
    """

    def resolve(self, importer: str, specifier: str) -> str:
        """The path of the file that is meant (source or not), a folder's path ending in `/`, EXTERNAL or ORPHAN."""
        return EXTERNAL

    def packages(self) -> Mapping[str, Mapping[str, str]]:
        """For each module that has submodules as members, their names and what `resolve` gives for them."""
        return {}

    def requires(self, folder: str, package: str) -> bool:
        """Whether the manifest in a folder lists a package."""
        return False

    def offered(self) -> Iterable[Offered]:
        """The packages that the repository holds. Whatever is not production code is dropped by the caller."""

    def is_test(self, path: str) -> bool:
        """Whether a source file is test code: tests, or their helpers and fixtures."""

    def collect(self, path: str, facts: Facts, symbols: Symbols) -> Suite:
        """The tests and fixtures of a file that is test code."""
        return Suite()

    def settings(self, path: str) -> str:
        """All that `collect` uses of the layout and configuration for a file, so that a change in it is noticed.

        Keep what is read for it, since `collect` may run in a copy of the process, which can read no file.
        A language with a binder is asked about every source file, for the binder, and `collect` is not called.
        """


@runtime_checkable
class Modular(Protocol):
    """A `Project` whose tests are built with only the units that they depend on, and can run no other code."""

    loaders: Collection[str]
    """The outside names by which code is loaded that no build lists."""

    def unit(self, path: str) -> str:
        """A name for the files that are built together with one, which need not exist."""

    def dependants(self, units: Collection[str]) -> Mapping[str, Collection[str]]:
        """For each unit, those that may depend on it directly, though they import none of its files."""
