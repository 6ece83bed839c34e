"""The declarations of a revision as a language's binder sees them, with each read noted."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from aftershock.frameworks import matcher_for
from aftershock.languages import language_name
from aftershock.languages.common.resolve.binding import HERE, Binder, key_in
from aftershock.link.resolve import memo
from aftershock.link.resolve.names import Names

T = TypeVar("T")

Index = dict[str, list[tuple[str, str]]]
"""By placed key, each file that has it, and how that file spells it."""


def placed(path: str, key: str) -> str:
    return key_in(path.rpartition("/")[0], key.removeprefix(HERE)) if key.startswith(HERE) else key


def read_key(key: str, *, in_tests: bool) -> str:
    return (memo.DECLARED_IN_TESTS if in_tests else memo.DECLARED) + key


class Binders:
    """Gives the binder of a file's language, if it has one. Ask only once all facts have arrived."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._binders: dict[tuple[str | None, bool], Binder] = {}

    def __call__(self, path: str, *, with_tests: bool) -> Binder | None:
        key = language_name(path), with_tests
        if key not in self._binders:
            if (make := self._names.world.semantics(path).binder) is None:
                return None
            visible = _Visible(self._names, self._indexes[key[0]], with_tests=with_tests)
            self._binders[key] = make(visible, matcher_for(key[0] or ""))
        return self._binders[key]

    @cached_property
    def _indexes(self) -> dict[str | None, Index]:
        indexes: dict[str | None, Index] = defaultdict(dict)
        for path, file in self._names.world.files.items():
            index = indexes[language_name(path)]
            for key in file.declares or ():
                index.setdefault(placed(path, key), []).append((path, key))
        return indexes


class _Visible:
    def __init__(self, names: Names, index: Index, *, with_tests: bool) -> None:
        self._world, self._index, self._memo, self._with_tests = names.world, index, names.memo, with_tests
        self._found: dict[str, tuple[list[tuple[str, Any]], list[str]]] = {}
        self.target = names.target
        self.is_test = names.world.is_test  # not noted, since a change of role links everything again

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

    def settings(self, path: str) -> str:
        self._memo.reads.append(memo.FILE + path)
        return self._world.files[path].settings if path in self._world.files else ""

    def is_partial(self, path: str) -> bool:
        self._memo.reads.append(memo.FILE + path)
        return self._world.is_partial(path)

    def remembered(self, compute: Callable[..., T], cut: Any) -> Callable[..., T]:
        return memo.CyclicTable(self._memo, compute, cut).ask
