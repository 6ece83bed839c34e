"""Lexical scopes, by shallow binding: a lookup is one step at any depth, and closing a scope restores the outer."""

from typing import TypeVar

Meaning = TypeVar("Meaning")


class Scopes(dict[str, Meaning]):
    """What each name means in the innermost scope that declares it."""

    def __init__(self) -> None:
        self._shadowed: list[dict[str, Meaning | None]] = [{}]

    def open(self) -> None:
        self._shadowed.append({})

    def close(self, count: int = 1) -> None:
        for _ in range(count):
            for name, outer in self._shadowed.pop().items():
                if outer is None:
                    del self[name]
                else:
                    self[name] = outer

    def declare(self, name: str, meaning: Meaning) -> None:
        self._shadowed[-1].setdefault(name, self.get(name))
        self[name] = meaning

    def is_innermost(self, name: str) -> bool:
        return name in self._shadowed[-1]
