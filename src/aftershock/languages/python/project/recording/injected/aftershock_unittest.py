"""Marks the tests of unittest's runner and Django's, by the steps that a suite takes before each."""

from __future__ import annotations

import sys

from aftershock_tracer import tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__unittest = True  # so that our frames are left out of a failure's traceback


class _Run:
    def __init__(self) -> None:
        self.result: Any = None
        """That of the outermost suite. A test may run suites of its own."""
        self._test: Any = None
        self._scope, self._since, self.outcome, self._is_last = 0, 0.0, "", False
        self._shared: dict[object, int] = {}

    def before_test(self, step: Callable[..., None], suite: Any, test: Any, result: Any) -> None:
        if tracer.driver == "pytest" or self.result not in (None, result):
            step(suite, test, result)
            return
        tracer.expect_tests()
        self.result = result
        self._end_test()
        previous = getattr(result, "_previousTestClass", None)
        self._within([previous] if previous not in (None, type(test)) else [], step, suite, test, result)
        self._is_last = test is None

    def set_up_module(self, step: Callable[..., None], suite: Any, test: Any, result: Any) -> None:
        previous = getattr(getattr(result, "_previousTestClass", None), "__module__", "")
        is_new = result is self.result and previous != type(test).__module__
        self._within([type(test).__module__] if is_new else [], step, suite, test, result)

    def tear_down_module(self, step: Callable[..., None], suite: Any, result: Any) -> None:
        previous = getattr(getattr(result, "_previousTestClass", None), "__module__", "")
        self._within([previous] if result is self.result and previous else [], step, suite, result)
        if result is self.result and self._is_last:
            self.result = None
            tracer.note("finished")
            tracer.flush()

    def set_up_class(self, step: Callable[..., None], suite: Any, test: Any, result: Any) -> None:
        if result is not self.result:
            step(suite, test, result)
            return
        kind, self._since, self.outcome = type(test), tracer.clock(), "passed"
        self._within([kind] if result._previousTestClass is not kind else [], step, suite, test, result)
        self._test, self._scope = test, tracer.new_scope()
        tracer.uses(self._scope, (self._scope_of(kind), self._scope_of(kind.__module__)))
        tracer.push(self._scope)

    def _end_test(self) -> None:
        if self._test is None:
            return
        kind, name, self._test = type(self._test), getattr(self._test, "_testMethodName", ""), None
        tracer.pop(self._scope)
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        id = "::".join((tracer.path_of(file or "<>"), *kind.__qualname__.split("."), name))
        if getattr(kind, "_classSetupFailed", False) or getattr(self.result, "_moduleSetUpFailed", False):
            tracer.note("missed", self._scope)
        tracer.note("test", self._scope, id, "", 1, self.outcome, tracer.clock() - self._since)
        tracer.write()

    def _scope_of(self, holder: object) -> int:
        return self._shared.get(holder) or self._shared.setdefault(holder, tracer.new_scope())

    def _within(self, holders: list[object], step: Callable[..., None], *arguments: object) -> None:
        scopes = [*map(self._scope_of, holders)]
        for scope in scopes:
            tracer.push(scope)
        try:
            step(*arguments)
        finally:
            for scope in scopes:
                tracer.pop(scope)


def _wrap(holder: type, name: str, around: Callable[..., Any]) -> None:
    step = getattr(holder, name)
    setattr(holder, name, lambda *arguments, **keywords: around(step, *arguments, **keywords))


def _watch(unittest: Any) -> None:
    run = _Run()

    def noting(outcome: str) -> Callable[..., Any]:
        def note(step: Callable[..., Any], result: Any, *arguments: Any, **keywords: Any) -> Any:
            if result is run.result and run.outcome != "failed" and arguments[-1:] != (None,):  # a subtest that passed
                run.outcome = outcome
            return step(result, *arguments, **keywords)

        return note

    _wrap(unittest.TestSuite, "_tearDownPreviousClass", run.before_test)
    _wrap(unittest.TestSuite, "_handleModuleFixture", run.set_up_module)
    _wrap(unittest.TestSuite, "_handleModuleTearDown", run.tear_down_module)
    _wrap(unittest.TestSuite, "_handleClassSetUp", run.set_up_class)
    for name in ("addError", "addFailure", "addSubTest", "addUnexpectedSuccess"):
        _wrap(unittest.TestResult, name, noting("failed"))
    _wrap(unittest.TestResult, "addSkip", noting("skipped"))


tracer.when_imported("unittest", _watch)
