"""Writes the log of one process: which of the repository's functions ran, and which files were read, in which scope.

A scope is start-up, the import of a file, set-up that tests share, or a test. A process that runs no tests has only the
first, and writes each line at once, since it may be killed. Its folder lies in that of the process which started it.
`../logs.py` describes the lines. Nothing here may raise, or call what a test may have replaced by a mock.
"""

from __future__ import annotations

import sys
from _thread import get_ident
from os import O_APPEND, O_CREAT, O_WRONLY, close, environ, getcwd, getpid, kill, listdir, mkdir, sep, urandom, write
from os import name as platform
from os import open as open_file
from time import perf_counter

from aftershock_probes import Monitor, Profiler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType, FrameType
    from typing import Any

_VARIABLE = "AFTERSHOCK_RECORD_IN"
_STARTS = ("subprocess.Popen", "os.system", "os.spawn", "os.exec", "os.posix_spawn")
_WATCHED = frozenset({*_STARTS, "open", "sqlite3.connect"})
_READ_SOURCE = ("importlib", "runpy", "traceback.py", "warnings.py")
_INSTALLED = (f"{sep}site-packages{sep}", f"{sep}dist-packages{sep}")


def _path_functions() -> dict[str, Any]:
    """Copies of those of `os.path`, which go on using the real `os` whatever a test replaces."""
    os, real = sys.modules["os"], type(sys)("os")
    vars(real).update(vars(os))
    names = {**vars(os.path), "os": real}
    for name, it in names.items():
        if getattr(it, "__globals__", None) is vars(os.path):
            names[name] = it.__class__(it.__code__, names, name, it.__defaults__, it.__closure__)
            names[name].__kwdefaults__ = it.__kwdefaults__
    return {**names, "fsdecode": os.fsdecode}


_PATHS = _path_functions()
join, normpath, realpath, fsdecode = (_PATHS[it] for it in ("join", "normpath", "realpath", "fsdecode"))


class Tracer:
    def __init__(self) -> None:
        self._root = join(realpath(environ["AFTERSHOCK_RECORD_ROOT"]), "")
        self._paths: dict[str, str] = {}
        """By a file's name, its path from the root; "" for one that is not the repository's."""
        self._on_import: dict[str, Callable[[Any], None]] = {}
        self.driver = ""
        """The runner whose hooks mark the tests."""
        self._open_log()
        self._probe = Monitor(self._enter) if hasattr(sys, "monitoring") else Profiler(self._enter, self._paths)

    def start(self) -> None:
        if self._is_first:
            self.expect_tests()
        self._watch_imports()
        self.when_imported("threading", self._probe.watch_threads)
        watched, audit = _WATCHED, self._audit
        sys.addaudithook(lambda event, arguments: audit(event, arguments) if event in watched else None)
        if platform == "posix":
            sys.modules["os"].register_at_fork(after_in_child=self._after_fork)
        __import__("atexit").register(self.flush)

    def _open_log(self) -> None:
        around = environ[_VARIABLE]
        self._is_first = around == environ.get("AFTERSHOCK_RECORD_TOP")
        self._folder = environ[_VARIABLE] = join(around, f"{getpid()}-{urandom(4).hex()}")
        self._lines: list[str] = []
        self._places: dict[tuple[str, int], str] = {}
        self._known: dict[int, tuple[CodeType, str]] = {}
        self._numbers = iter(range(sys.maxsize))  # which two threads can draw from
        self._entered: set[str] = set()
        self._stack, self._scopes, self._thread = [0], 0, get_ident()
        self._children: dict[str, bool] = {}
        """Whether each may still be running."""
        self._started, self._runs_tests, self._is_broken = 0, False, False
        try:
            mkdir(self._folder)
        except OSError:
            self._is_broken = True

    def _after_fork(self) -> None:
        environ[_VARIABLE] = self._folder
        self._open_log()
        self._probe.batch(False)
        self._probe.collect()

    # For the runners' hooks

    def expect_tests(self) -> None:
        if not self._runs_tests:
            self._runs_tests, self._thread = True, get_ident()
            self._probe.batch(True)

    def new_scope(self) -> int:
        self._scopes += 1
        return self._scopes

    def push(self, scope: int) -> None:
        self._switch()
        self._stack.append(scope)

    def pop(self, scope: int) -> None:
        self._switch()
        if scope in self._stack:
            self._stack.remove(scope)

    def push_import(self, path: str) -> int:
        scope = self.new_scope()
        self.note("import", scope, path, self._stack[-1])
        self.push(scope)
        return scope

    def uses(self, scope: int, others: Iterable[int]) -> None:
        self.note("uses", scope, [*others])

    def note(self, *fields: object) -> None:
        self._lines.append(f"{fields!a}\n")
        if not self._runs_tests:
            self.write()

    def flush(self) -> None:
        self._switch()
        self.write()

    def path_of(self, name: str) -> str:
        path = self._paths.get(name)
        if path is None:
            try:
                real = "" if name.startswith("<") else realpath(name)
                is_ours = real.startswith(self._root) and not any(
                    it in real[len(self._root) - 1 :] for it in _INSTALLED
                )
                path = self._paths[name] = real[len(self._root) :].replace(sep, "/") if is_ours else ""
            except Exception:
                self.note("missed", self._stack[-1])
        return path or ""

    def when_imported(self, name: str, action: Callable[[Any], None]) -> None:
        if name in sys.modules:
            action(sys.modules[name])
        else:
            self._on_import[name] = action

    clock = staticmethod(perf_counter)

    # What is seen

    def _enter(self, code: CodeType) -> None:
        known = self._known.get(id(code))
        if known is None:  # the code is kept, so that its id is not given to other code
            known = self._known[id(code)] = code, self.path_of(code.co_filename) and self._place(code)
        if (place := known[1]) and place not in self._entered:
            self._entered.add(place)
            if not self._runs_tests:
                self._lines.append(f"0 {place}\n")
                self.write()

    def _place(self, code: CodeType) -> str:
        key = code.co_filename, 0 if code.co_name == "<module>" else code.co_firstlineno
        if key not in self._places:
            number = f"{next(self._numbers):x}"
            self._lines.append(f"{('place', number, self._paths[key[0]], key[1])!a}\n")
            self._places[key] = number
        return self._places[key]

    def _switch(self) -> None:
        scope = self._stack[-1]
        if not self._probe.collect():
            self.note("missed", scope)
        entered, self._entered = self._entered, set()
        if entered:
            self._lines.append(f"{scope} {' '.join([*entered])}\n")
        self._note_children(scope)
        frames = sys._current_frames()
        for thread in frames.keys() - {get_ident()}:  # a server's loop goes on, and is entered no more
            frame: FrameType | None = frames[thread]
            while frame:
                self._enter(frame.f_code)
                frame = frame.f_back

    def _note_children(self, scope: int) -> None:
        try:
            new = {*listdir(self._folder)} - self._children.keys() - {"log"}
        except OSError:
            new = set()
        if self._started > len(new):
            self.note("unseen", scope)
        self._started = 0
        self._children.update(dict.fromkeys(new, True))
        for child in (it for it, may_run in self._children.items() if may_run):
            self.note("child", scope, child)
            self._children[child] = _is_running(child)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        try:
            if event in _STARTS:
                self._started += event != "os.posix_spawn" or sys._getframe(2).f_globals["__name__"] != "subprocess"
                if not self._runs_tests:
                    self.note("starts")
            elif not isinstance(arguments[0], int) and not (event == "open" and arguments[2] & O_WRONLY):
                self._note_read(fsdecode(arguments[0]), sys._getframe(2))
        except Exception:
            pass

    def _note_read(self, name: str, frame: FrameType | None) -> None:
        if name.endswith(".pyc") or not (path := self.path_of(normpath(join(getcwd(), name)))):
            return
        is_source = name.endswith(".py")
        while frame and not self.path_of(file := frame.f_code.co_filename):
            is_library = any(it in file for it in (*_INSTALLED, *_READ_SOURCE * is_source))
            frame = None if is_library else frame.f_back
        if not is_source:
            self.note("read", self._stack[-1], path, self._place(frame.f_code) if frame else "")
        elif frame:  # it may be run as text, or judged as such
            self.note("unseen", self._stack[-1])

    def _watch_imports(self) -> None:
        machinery = sys.modules["_frozen_importlib"]
        load = machinery._load_unlocked

        def load_unlocked(spec: Any) -> object:
            is_watched = self._runs_tests and get_ident() == self._thread and isinstance(spec.origin, str)
            scope = (
                self.push_import(path)
                if is_watched and spec.has_location and (path := self.path_of(spec.origin))
                else 0
            )
            try:
                module = load(spec)
            finally:
                if scope:
                    self.pop(scope)
            if action := self._on_import.pop(spec.name, None):
                action(module)
            return module

        machinery._load_unlocked = load_unlocked  # type: ignore[attr-defined]

    def write(self) -> None:
        """No descriptor is kept, since a test may close or count them."""
        lines, self._lines = self._lines, []
        if self._is_broken or not lines:
            return
        try:
            file, data = (
                open_file(join(self._folder, "log"), O_WRONLY | O_APPEND | O_CREAT, 0o600),
                "".join(lines).encode(),
            )
            try:
                self._is_broken = write(file, data) < len(data)
            finally:
                close(file)
        except Exception:
            self._is_broken = True


def _is_running(child: str) -> bool:
    try:
        if platform == "posix":  # elsewhere this would end it
            kill(int(child.partition("-")[0]), 0)
    except ProcessLookupError:
        return False
    except Exception:
        pass
    return True


tracer = Tracer()
tracer.start()
