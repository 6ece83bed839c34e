"""The ways to learn which functions run. None takes the place of a debugger or of coverage.py."""

from __future__ import annotations

import sys
from _thread import get_ident

TYPE_CHECKING = False  # a process must not be seen to import more than it would
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any


class Monitor:
    """From Python 3.12, each function reports once and is then silent, in every thread."""

    def __init__(self, enter: Callable[[CodeType], None]) -> None:
        monitoring = self._monitoring = sys.monitoring  # type: ignore[attr-defined,unused-ignore]
        tool, silence = next(it for it in (4, 3) if monitoring.get_tool(it) is None), monitoring.DISABLE

        def report(code: CodeType, offset: int) -> object:
            enter(code)
            return silence

        monitoring.use_tool_id(tool, "aftershock")
        for event in (monitoring.events.PY_START, monitoring.events.PY_RESUME):
            monitoring.register_callback(tool, event, report)
        monitoring.set_events(tool, monitoring.events.PY_START | monitoring.events.PY_RESUME)

    def collect(self) -> bool:
        """Report what is outstanding, and listen anew. False if something may have been missed."""
        self._monitoring.restart_events()
        return True

    def batch(self, is_wanted: bool) -> None:
        """Whether reports may wait for `collect`."""

    def watch_threads(self, threading: Any) -> None:
        pass


class Profiler:
    """Before that, a profile function is told of every call. The runner's thread has cProfile's, which is in C."""

    def __init__(self, enter: Callable[[CodeType], None], paths: dict[str, str]) -> None:
        self._enter, self._paths, self._thread = enter, paths, get_ident()
        self._in_c: Any = None
        self._was_replaced = False
        is_ours = paths.get

        def report(frame: FrameType, event: str, argument: object) -> None:
            if event == "call" and is_ours(frame.f_code.co_filename, True):
                enter(frame.f_code)

        self._report = report
        sys.setprofile(report)

    def collect(self) -> bool:
        if get_ident() != self._thread:
            return self._in_c is None
        now = sys.getprofile()
        is_intact = now is (self._in_c or self._report)
        if not is_intact and now is not None:
            return False  # a test's own profiler
        if self._in_c is None:
            sys.setprofile(self._report)
            return is_intact
        self._in_c.disable()
        is_ours = self._paths.get
        for entry in self._in_c.getstats():
            if is_ours(entry.code.co_filename, True):
                self._enter(entry.code)
        self._in_c.clear()
        self._in_c.enable()
        is_intact, self._was_replaced = is_intact and not self._was_replaced, False
        return is_intact

    def batch(self, is_wanted: bool) -> None:
        self._thread = get_ident()
        if is_wanted:
            # A test that has its own profiler may put ours back, as a function.
            members = {"__call__": lambda *_: setattr(self, "_was_replaced", True)}
            self._in_c = type("Profiler", (__import__("_lsprof").Profiler,), members)(subcalls=False, builtins=False)
            self._in_c.enable()
        else:
            sys.setprofile(self._report)
            self._dropped, self._in_c = self._in_c, None  # to free it would switch profiling off

    def watch_threads(self, threading: Any) -> None:
        threading.setprofile(self._report)
