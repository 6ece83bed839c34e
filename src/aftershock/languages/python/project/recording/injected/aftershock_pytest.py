"""A pytest plugin that marks each test, each fixture that outlives one, and the collection of each file.

PYTEST_DONT_REWRITE, since it is loaded before pytest asks for it.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Generator
from typing import Any

import pytest


class Marks:
    def __init__(self, tracer: Any) -> None:
        self._tracer = tracer
        tracer.driver = "pytest"
        tracer.expect_tests()
        self._variants: Counter[str] = Counter()
        """By test, how many sets of parameters it has before any filter."""
        self._alive: dict[Any, int] = {}
        self._scope, self._outcome = 0, ""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        path = (
            self._tracer.path_of(str(_file_of(collector)))
            if isinstance(collector, (pytest.Module, pytest.Class))
            else ""
        )
        scope = self._tracer.push_import(path) if path else 0
        yield
        if scope:
            self._tracer.pop(scope)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, Any, None]:
        done = yield
        made = None if done.excinfo else done.get_result()
        items = made if isinstance(made, list) else [made]
        for id, number in Counter(self._id_of(it) for it in items if isinstance(it, pytest.Item)).items():
            self._variants[id] = number

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, None]:
        tracer = self._tracer
        if fixturedef.scope == "function":
            yield
            return
        scope = self._alive[fixturedef] = tracer.new_scope()
        tracer.push(scope)
        yield
        tracer.pop(scope)
        tracer.uses(scope, self._shared(request.fixturenames))
        tracer.uses(self._scope, [scope])
        fixturedef.addfinalizer(lambda: tracer.push(scope))  # the last to be added is the first to run

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        if fixturedef in self._alive:
            self._tracer.pop(self._alive.pop(fixturedef))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        tracer, since = self._tracer, self._tracer.clock()
        self._scope, self._outcome = tracer.new_scope(), "skipped"  # until its body has run
        tracer.push(self._scope)
        done = yield
        tracer.pop(self._scope)
        if done.excinfo is None:
            id = self._id_of(item)
            tracer.note("test", self._scope, id, item.name, self._variants[id], self._outcome, tracer.clock() - since)
        self._scope = 0
        tracer.write()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: Any) -> None:
        request = getattr(item, "_request", None) or item  # which also has those that were asked for on the way
        self._tracer.uses(self._scope, self._shared(getattr(request, "fixturenames", ())))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._outcome = "failed"
        elif report.when == "call" and self._outcome != "failed" and (report.passed or hasattr(report, "wasxfail")):
            self._outcome = "passed"

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        self._tracer.note("finished")
        self._tracer.flush()

    def _shared(self, names: Any) -> list[int]:
        return [scope for fixture, scope in self._alive.items() if fixture.argname in names] if self._alive else []

    def _id_of(self, item: Any) -> str:
        classes = (node.name for node in item.listchain() if isinstance(node, pytest.Class))
        name = getattr(item, "originalname", None) or item.name
        return "::".join((self._tracer.path_of(str(_file_of(item))), *classes, name))


def _file_of(node: Any) -> object:
    return getattr(node, "path", None) or node.fspath  # before pytest 7


def pytest_configure(config: Any) -> None:
    if module := sys.modules.get("aftershock_tracer"):
        config.pluginmanager.register(Marks(module.tracer), "aftershock-marks")
