"""The declarations of a revision as a language's binder sees them, with each read noted."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import msgspec

from aftershock.languages.common.resolve.binding import HERE, key_in
from aftershock.link.resolve import memo
from aftershock.link.world import World

T = TypeVar("T")

Index = Mapping[str, Sequence[tuple[str, str]]]
"""By placed key, each file that has it, and how that file spells it."""


def placed(path: str, key: str) -> str:
    return key_in(path.rpartition("/")[0], key.removeprefix(HERE)) if key.startswith(HERE) else key


def read_key(key: str, *, in_tests: bool) -> str:
    return (memo.DECLARED_IN_TESTS if in_tests else memo.DECLARED) + key


class Visible:
    def __init__(self, world: World, index: Index, reads: memo.Memo, *, with_tests: bool) -> None:
        self._world, self._index, self._memo, self._with_tests = world, index, reads, with_tests
        self._found: dict[str, tuple[list[tuple[str, Any]], list[str]]] = {}

    def find(self, key: str, type: type[T]) -> Sequence[tuple[str, T]]:
        if key not in self._found:
            found = [
                (path, msgspec.msgpack.decode(outline.declared[spelled], type=type))
                for path, spelled in self._index.get(key, ())
                if (self._with_tests or not self._world.is_test(path)) and (outline := self._world.outline(path))
            ]
            self._found[key] = found, [read_key(key, in_tests=each) for each in {False, self._with_tests}]
        found, reads = self._found[key]
        self._memo.reads += reads
        return found

    def target(self, path: str, specifier: str) -> str:
        self._memo.reads.append(f"{memo.TARGET}{path}\0{specifier}")
        return self._world.target(path, specifier)

    def settings(self, path: str) -> str:
        self._memo.reads.append(memo.FILE + path)
        return self._world.settings(path)

    def is_test(self, path: str) -> bool:
        return self._world.is_test(path)  # a change of role links everything again

    def is_partial(self, path: str) -> bool:
        self._memo.reads.append(memo.FILE + path)
        return self._world.is_partial(path)

    def remembered(self, compute: Callable[..., T], cut: T) -> Callable[..., T]:
        return memo.CyclicTable(self._memo, compute, cut).ask
