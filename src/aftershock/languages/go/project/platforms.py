"""Which of several twins a file can be built with, as far as the files' names tell."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Final, Protocol, TypeVar

SYSTEMS: Final = frozenset(
    """
    aix android darwin dragonfly freebsd hurd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows zos
    """.split()  # noqa: SIM905
)
ALSO: Final = {"android": "linux", "illumos": "solaris", "ios": "darwin"}
PROCESSORS: Final = frozenset(
    "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x sparc64 wasm".split()  # noqa: SIM905
)


class _Placed(Protocol):
    @property
    def path(self) -> str: ...


Twin = TypeVar("Twin", bound=_Placed)


def nearest(twins: Sequence[Twin], user: str) -> tuple[Twin, ...]:
    """A file's own declaration excludes the others, and `_linux.go` is never built with `_windows.go`."""
    own = tuple(each for each in twins if each.path == user)
    return own or tuple(each for each in twins if can_meet(each.path, user)) or tuple(twins)


def can_meet(first: str, second: str) -> bool:
    return all(
        not one or not other or one == other for one, other in zip(platform_of(first), platform_of(second), strict=True)
    )


@lru_cache(maxsize=16384)
def platform_of(path: str) -> tuple[str, str]:
    system, processor = named_platform(path)
    return ALSO.get(system, system), processor


def named_platform(path: str) -> tuple[str, str]:
    words = path.rpartition("/")[2].partition(".")[0].removesuffix("_test").split("_")[1:]
    processor = words.pop() if words and words[-1] in PROCESSORS else ""
    return words[-1] if words and words[-1] in SYSTEMS else "", processor
