"""Read the log of one JVM, which `Log.java` writes, and say what belongs to which test class.

Classes that run at the same time share what happens meanwhile. What may be kept belongs to them and to all later
classes, and what happens while no class runs belongs to all.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Method(NamedTuple):
    source: str
    """Its package as a path, and its file's name."""
    lines: tuple[int, ...]


@dataclass
class Activity:
    methods: set[Method] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    has_child: bool = False


@dataclass
class Result:
    """Of a test method with all its invocations, or of a class's own set-up."""

    events: set[str] = field(default_factory=set)
    running: int = 0
    since: int = 0
    nanoseconds: int = 0


class Log:
    """Test classes go by the name of the outermost, which takes in those nested in it."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.kind = self.folder = ""
        """Empty if the agent did not get ready."""
        self.is_broken = False
        self.has_unseen = False
        """Whether some of the project's classes ran without probes."""
        self.results: dict[str, dict[tuple[str, str], Result]] = defaultdict(lambda: defaultdict(Result))
        """By class in the order of their starts, then by exact class and method."""
        self.own: dict[str, Activity] = defaultdict(Activity)
        self.kept: dict[str, Activity] = defaultdict(Activity)
        """By the first class that it may serve."""
        self.common = Activity()
        self._running: Counter[str] = Counter()
        self._methods: dict[str, Method] = {}
        for line in lines:
            if line.endswith("\n"):  # a crash may cut the last one
                self._read(*line[:-1].split("\t"))

    def _read(self, event: str, *fields: str) -> None:
        match event, fields:
            case "method", (number, source, lines):
                self._methods[number] = Method(source, tuple(map(int, re.findall(r"\d+", lines))))
            case "entered" | "kept", (number,) if number in self._methods:
                for activity in self._activities(is_kept=event == "kept"):
                    activity.methods.add(self._methods[number])
            case "opened", (name,):
                for activity in self._activities(is_kept=False):
                    activity.files.add(name)
            case "process", (scope,):
                for activity in self._activities(is_kept=scope == "kept"):
                    activity.has_child = True
            case "start" | "end" | "failed" | "skipped", (owner, method, time):
                self._test(event, owner, re.split(r"[\[(]", method)[0], int(time))
            case "unseen", _:
                self.has_unseen = True
            case "ready", (kind, folder):
                self.kind, self.folder = kind, folder
            case _:
                self.is_broken = True

    def _activities(self, *, is_kept: bool) -> list[Activity]:
        if not self._running:
            return [self.common]
        return [(self.kept if is_kept else self.own)[name] for name in self._running]

    def _test(self, event: str, owner: str, method: str, time: int) -> None:
        outermost = owner.partition("$")[0]
        result = self.results[outermost][owner, method]
        result.events.add(event)
        step = {"start": 1, "end": -1}.get(event, 0)
        if result.running:
            result.nanoseconds += time - result.since
        result.since, result.running = time, result.running + step
        self._running[outermost] += step
        self._running = +self._running
