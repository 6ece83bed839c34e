"""What the linker needs to know of Python and its standard library."""

from typing import Final

from aftershock.languages.protocol import Effect, Semantics
from aftershock.languages.python.records import DATACLASS, ENUM, NAMED_TUPLE

ANY_MARK: Final = "?"
"""Among a definition's marks, one that is not known."""
STOPS: Final = "stops"
"""The note on a module that skips itself, and on a function that does so before anything else."""
GENERATES: Final = "generates"
"""The note on a module or a class that may make tests at run time. Subclasses inherit it."""


# Listed here, not read from the interpreter, so that every interpreter gives the same graph.
_BUILTINS = """
abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex delattr
dict dir divmod enumerate eval exec exit filter float format frozenset getattr globals hasattr hash help hex id input
int isinstance issubclass iter len list locals map max memoryview min next object oct open ord pow print property quit
range repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip __import__
__name__ __file__ __doc__ __package__ __spec__ __path__ __debug__ __class__ __builtins__ NotImplemented Ellipsis
ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup BlockingIOError BrokenPipeError
BufferError BytesWarning ChildProcessError ConnectionAbortedError ConnectionError ConnectionRefusedError
ConnectionResetError DeprecationWarning EOFError EncodingWarning EnvironmentError Exception ExceptionGroup
FileExistsError FileNotFoundError FloatingPointError FutureWarning GeneratorExit IOError ImportError ImportWarning
IndentationError IndexError InterruptedError IsADirectoryError KeyError KeyboardInterrupt LookupError MemoryError
ModuleNotFoundError NameError NotADirectoryError NotImplementedError OSError OverflowError PendingDeprecationWarning
PermissionError ProcessLookupError PythonFinalizationError RecursionError ReferenceError ResourceWarning RuntimeError
RuntimeWarning StopAsyncIteration StopIteration SyntaxError SyntaxWarning SystemError SystemExit TabError TimeoutError
TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError UnicodeTranslateError UnicodeWarning
UserWarning ValueError Warning ZeroDivisionError
"""

_STANDARD_MODULES = """
__future__ _thread abc argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 calendar cgi cmath cmd
code codecs codeop collections colorsys compileall compression concurrent configparser contextlib contextvars copy
copyreg cProfile csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils doctest email encodings enum
errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc getopt getpass gettext glob graphlib
grp gzip hashlib heapq hmac html http imaplib imp importlib inspect io ipaddress itertools json keyword linecache locale
logging lzma mailbox marshal math mimetypes mmap msvcrt multiprocessing netrc ntpath numbers operator optparse os
pathlib pdb pickle pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile pydoc queue
quopri random re readline reprlib resource runpy sched secrets select selectors shelve shlex shutil signal site smtplib
socket socketserver sqlite3 ssl stat statistics string struct subprocess symtable sys sysconfig syslog tarfile tempfile
termios textwrap threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle types
typing unicodedata unittest urllib uuid venv warnings wave weakref webbrowser winreg wsgiref xml xmlrpc zipapp zipfile
zipimport zlib zoneinfo
"""
STANDARD_MODULES = frozenset(_STANDARD_MODULES.split())

_TEXT_METHODS = """
capitalize casefold center count decode encode endswith expandtabs find format format_map index isalnum isalpha isascii
isdecimal isdigit isidentifier islower isnumeric isspace istitle isupper join ljust lower lstrip partition removeprefix
removesuffix replace rfind rindex rjust rpartition rsplit rstrip split splitlines startswith strip title translate upper
zfill
"""

_BUILTIN_BASES = """
dict list set frozenset tuple str bytes int float collections.OrderedDict collections.defaultdict collections.deque
collections.UserDict collections.UserList collections.abc.Mapping collections.abc.MutableMapping
collections.abc.Sequence collections.abc.MutableSequence collections.abc.Set collections.abc.MutableSet
collections.abc.Iterable collections.abc.Iterator typing.Dict typing.List typing.Mapping typing.MutableMapping
typing.Sequence typing.Iterable typing.Iterator typing.NamedTuple
enum.Enum enum.IntEnum enum.StrEnum enum.Flag enum.IntFlag
"""

_ENUMS = "enum.Enum enum.IntEnum enum.StrEnum enum.Flag enum.IntFlag"
_NAMED_TUPLES = "typing.NamedTuple typing_extensions.NamedTuple"
OF_STR = f"{_TEXT_METHODS} isprintable maketrans swapcase"
OF_INT = "as_integer_ratio bit_count bit_length conjugate denominator from_bytes imag numerator real to_bytes"
OF_ENUM = "name value mro _name_ _value_ _missing_ _member_map_ _member_names_ _value2member_map_"
_MEMBERS = {
    "str": OF_STR,
    "int": OF_INT,
    "tuple": "count index",
    "list typing.List collections.UserList collections.abc.Sequence collections.abc.MutableSequence typing.Sequence": (
        "append clear copy count data extend index insert pop remove reverse sort"
    ),
    "dict typing.Dict collections.OrderedDict collections.defaultdict collections.UserDict collections.abc.Mapping "
    "collections.abc.MutableMapping typing.Mapping typing.MutableMapping": (
        "clear copy data default_factory fromkeys get items keys move_to_end pop popitem setdefault update values"
    ),
    "collections.abc.Iterable collections.abc.Iterator typing.Iterable typing.Iterator dataclasses.dataclass": "",
    "enum.Enum enum.Flag": OF_ENUM,
    "enum.IntEnum enum.IntFlag": f"{OF_ENUM} {OF_INT}",
    "enum.StrEnum": f"{OF_ENUM} {OF_STR}",
    _NAMED_TUPLES: "count index _asdict _field_defaults _fields _make _replace",
}
"""All that some classes give a subclass, besides special members."""

_FUNCTIONS = {
    **Effect.SAME.of(
        "staticmethod classmethod copy.copy copy.deepcopy copy.replace dataclasses.replace functools.update_wrapper "
        "contextlib.closing contextlib.aclosing contextlib.nullcontext contextlib.contextmanager functools.cache "
        "asyncio.run asyncio.wait_for asyncio.shield asyncio.create_task asyncio.ensure_future inspect.unwrap "
        "weakref.proxy types.MappingProxyType",
    ),
    **Effect.COLLECT.of(
        "list tuple set frozenset dict iter aiter reversed enumerate zip collections.deque collections.OrderedDict "
        "collections.ChainMap itertools.chain itertools.chain.from_iterable itertools.islice itertools.cycle "
        "itertools.zip_longest itertools.product weakref.WeakValueDictionary weakref.WeakKeyDictionary "
        "weakref.WeakSet queue.Queue queue.SimpleQueue asyncio.Queue contextvars.ContextVar",
    ),
    **Effect.TAKE.of("next anext random.choice heapq.heappop"),
    **Effect.PUT.of("heapq.heappush bisect.insort"),
    **Effect.VISIT.of("sorted filter itertools.filterfalse itertools.takewhile itertools.dropwhile"),
    **Effect.FIND.of("min max"),
    **Effect.MAP.of("map"),
    **Effect.INVOKE.of("asyncio.to_thread"),
    **Effect.CALL_SECOND.of("pytest.raises pytest.warns .assertRaises .assertWarns"),
    **Effect.CALL_THIRD.of(".assertRaisesRegex .assertWarnsRegex"),
    **Effect.ANYTHING.of("super.__new__ object.__new__ type.__new__ pickle.loads pickle.load"),
    **Effect.REFLECT.of("globals vars inspect.getmembers inspect.getmembers_static"),
    **Effect.EVALUATE.of("exec eval"),
    **Effect.LOAD.of(
        "__import__ importlib.import_module importlib.util.spec_from_file_location runpy.run_module runpy.run_path "
        "pkgutil.resolve_name "
        "pydoc.locate importlib.machinery.SourceFileLoader importlib.metadata.entry_points "
        "importlib_metadata.entry_points pkg_resources.iter_entry_points pkg_resources.load_entry_point",
    ),
    **Effect.SPAWN.of(
        "subprocess.run subprocess.Popen subprocess.call subprocess.check_call subprocess.check_output os.system "
        "subprocess.getoutput subprocess.getstatusoutput asyncio.create_subprocess_exec "
        "asyncio.create_subprocess_shell pexpect.spawn",
    ),
    **Effect.PARTIAL.of("functools.partial functools.partialmethod types.MethodType"),
    **Effect.CLASS_OF.of("type"),
    **Effect.FACTORY.of("collections.defaultdict"),
    **Effect.PLAIN.of(
        "str repr len int float bool bytes isinstance issubclass hasattr callable hash id format print range open "
        "any all sum abs round ord chr dir os.fspath os.path.join json.dumps json.loads logging.getLogger re.compile",
    ),
}

_COLLECTION_METHODS = {
    **Effect.SAME.of("copy values items __iter__ difference intersection"),
    **Effect.COLLECT.of("union"),
    **Effect.TAKE.of("get pop popleft popitem get_nowait __getitem__ __next__ __enter__ __aenter__ send"),
    **Effect.PUT.of("append appendleft add insert setdefault put put_nowait set __setitem__"),
    **Effect.PUT_ALL.of("extend extendleft update __iadd__ __ior__"),
    **Effect.VISIT.of("sort"),
    **Effect.PLAIN.of("keys clear remove discard reverse count index"),
}

_ITERATES = ("__iter__", "__next__")

SEMANTICS = Semantics(
    constructors=("__new__", "__init__"),
    after_construction=("__post_init__",),
    on_subclassing=("__init_subclass__",),
    functions=_FUNCTIONS,
    collection_methods=_COLLECTION_METHODS,
    globals=frozenset(_BUILTINS.split()),
    lists_all_globals=True,
    neutral_bases=frozenset(
        {"object", "abc.ABC", "typing.Generic", "typing.Protocol", "typing_extensions.Protocol"}
        | {name for name in _BUILTINS.split() if name.endswith(("Error", "Exception", "Warning"))}
    ),
    builtin_bases=frozenset(_BUILTIN_BASES.split()),
    base_members={
        name: frozenset(has.split()).__contains__ for names, has in _MEMBERS.items() for name in names.split()
    },
    base_fields={
        **dict.fromkeys(_ENUMS.split(), ENUM),
        **dict.fromkeys(_NAMED_TUPLES.split(), NAMED_TUPLE),
        "dataclasses.dataclass": DATACLASS,
    },
    abstraction=frozenset(
        {"abc.ABC", "abc.ABCMeta", "typing.Protocol", "typing_extensions.Protocol"}
        | {f"abc.abstract{kind}" for kind in ("method", "property", "classmethod", "staticmethod")}
    ),
    metaclasses=frozenset({"type", "abc.ABCMeta", "enum.EnumMeta", "enum.EnumType"}),
    function_methods=dict.fromkeys(("split", "rsplit", "partition", "rpartition"), "split"),
    star_binds_locally=True,
    call_method="__call__",
    missing_member_method="__getattr__",
    descriptor_methods=("__get__", "__set__"),
    index_methods=("__getitem__", "__setitem__"),
    iterate_methods=_ITERATES,
    class_member="__class__",
    protocol_functions={
        "len": ("__len__",),
        "str": ("__str__",),
        "repr": ("__repr__",),
        "bool": ("__bool__",),
        "hash": ("__hash__",),
        "int": ("__int__",),
        "float": ("__float__",),
        "abs": ("__abs__",),
        "format": ("__format__",),
        "next": ("__next__",),
        "anext": ("__anext__",),
        "reversed": ("__reversed__",),
        "copy.copy": ("__copy__",),
        "copy.deepcopy": ("__deepcopy__",),
        "os.fspath": ("__fspath__",),
    },
    incidental_methods=frozenset({"__repr__"}),
    builtin_methods=frozenset(_TEXT_METHODS.split()),
    strict_suffixes=(".py", ".ipynb"),
    is_standard=lambda dotted: dotted.partition(".")[0] in STANDARD_MODULES,
    is_special=lambda name: name.startswith("__") and name.endswith("__"),
)
