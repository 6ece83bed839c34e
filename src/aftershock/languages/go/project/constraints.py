"""In which builds a file takes part, by its name and its `//go:build` line."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Final, NamedTuple, Protocol, TypeVar

from aftershock.languages.common.project.filters import Certainty, evaluate
from aftershock.model.paths import basename

_SYSTEMS: Final = frozenset(
    """
    aix android darwin dragonfly freebsd hurd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows zos
    """.split()  # noqa: SIM905
)
_IMPLIED_SYSTEM: Final = {"android": "linux", "illumos": "solaris", "ios": "darwin"}
_PROCESSORS: Final = frozenset(
    "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x sparc64 wasm".split()  # noqa: SIM905
)
_USUAL_SYSTEMS: Final = ("linux", "darwin", "windows")
_WEB: Final = ("js", "wasip1")
_NOT_UNIX: Final = frozenset({"js", "plan9", "wasip1", "windows", "zos"})
_ALWAYS: Final = re.compile(r"gc|cgo|go1\.\d+")
_SET_BY_OPTIONS: Final = re.compile(r"race|[am]san|gccgo|boringcrypto|goexperiment\..*")
_TAG: Final = re.compile(r"[\w.]+")
_TOKEN: Final = re.compile(r"[\w.]+|\|\||&&|\S")


class Build(NamedTuple):
    system: str = "linux"
    processor: str = "amd64"
    tags: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.system}/{self.processor}" + (f" with the tags {','.join(self.tags)}" if self.tags else "")

    def has(self, tag: str) -> bool:
        if tag == "unix":
            return self.system not in _NOT_UNIX
        return tag in (self.system, _IMPLIED_SYSTEM.get(self.system), self.processor, *self.tags) or bool(
            _ALWAYS.fullmatch(tag)
        )


@lru_cache(maxsize=16384)
def is_built(path: str, constraint: str, build: Build) -> bool:
    """A malformed constraint holds, since `go` then reports it itself."""
    if basename(path).startswith(("_", ".")) or not all(map(build.has, filter(None, named_platform(path)))):
        return False
    holds = evaluate(_TOKEN.findall(constraint), lambda tag: Certainty.of(build.has(tag)), ("||", "&&", "!"))
    return holds != Certainty.NO


def builds_of(path: str, constraint: str) -> Iterator[Build]:
    """The usual builds that take a file, and those that it asks for. The likeliest is first."""
    named = [*named_platform(path), *_TAG.findall(constraint)]
    named += [*_WEB, "wasm"] if not {*_WEB, "wasm"}.isdisjoint(named) else []
    systems = dict.fromkeys((*_USUAL_SYSTEMS, *(each for each in named if each in _SYSTEMS)))
    processors = dict.fromkeys(("amd64", *(each for each in named if each in _PROCESSORS)))
    own = tuple(sorted({*named} - _SYSTEMS - _PROCESSORS - {"", "unix", *filter(_ALWAYS.fullmatch, named)}))
    pairs = [(system, each) for system, each in product(systems, processors) if (system in _WEB) == (each == "wasm")]
    for tags in dict.fromkeys(((), *((each,) for each in own), own)):
        builds = (Build(system, processor, tags) for system, processor in pairs)
        if found := [each for each in builds if is_built(path, constraint, each)]:
            yield from found
            return


def needs_other_tags(path: str, constraint: str, given: Collection[str]) -> bool:
    """Whether a file is built only with tags that are not among these. `*` stands for any."""
    tags = _TAG.findall(constraint)
    if "*" in given or any(tag in given or _SET_BY_OPTIONS.fullmatch(tag) for tag in tags):
        return False
    return bool(next(builds_of(path, constraint), Build()).tags)


class _Placed(Protocol):
    @property
    def path(self) -> str: ...


Variant = TypeVar("Variant", bound=_Placed)


def visible_variants(variants: Sequence[Variant], user: str) -> tuple[Variant, ...]:
    """A file's own declaration excludes the others, and `_linux.go` is never built with `_windows.go`."""
    own = tuple(each for each in variants if each.path == user)
    return own or tuple(each for each in variants if can_meet(each.path, user)) or tuple(variants)


def can_meet(first: str, second: str) -> bool:
    """Whether two files may be in one build, as far as their names tell."""
    pairs = zip(platform_of(first), platform_of(second), strict=True)
    return all(not one or not other or one == other for one, other in pairs)


@lru_cache(maxsize=16384)
def platform_of(path: str) -> tuple[str, str]:
    system, processor = named_platform(path)
    return _IMPLIED_SYSTEM.get(system, system), processor


def named_platform(path: str) -> tuple[str, str]:
    words = basename(path).partition(".")[0].removesuffix("_test").split("_")[1:]
    processor = words.pop() if words and words[-1] in _PROCESSORS else ""
    return words[-1] if words and words[-1] in _SYSTEMS else "", processor
