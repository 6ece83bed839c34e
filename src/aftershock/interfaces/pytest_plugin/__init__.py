"""`pytest --aftershock=BASE`. pytest loads this on every run, so it only adds options until one is given."""

import sys
from collections.abc import Generator

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("aftershock", "run only the tests that a change can affect")
    group.addoption(
        "--aftershock",
        nargs="?",
        const="",
        metavar="BASE",
        help="Deselect the tests that the change since BASE cannot affect (default: the CI's target, or the default "
        "branch).",
    )
    group.addoption(
        "--aftershock-coverage", action="append", default=[], metavar="FILE", help="Narrow by per-test coverage."
    )
    group.addoption("--aftershock-coverage-rev", metavar="REV", help="The commit that the coverage is of.")
    group.addoption("--aftershock-config", metavar="FILE", help="Use this policy, not the repository's own.")
    group.addoption("--aftershock-no-footprints", action="store_true", help="Neither use nor record footprints.")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, object, None]:
    """Before any of the project's code is imported. A worker is traced from its start."""
    given = early_config.known_args_namespace
    if given.aftershock is not None and not given.aftershock_no_footprints and "aftershock_tracer" not in sys.modules:
        from aftershock.interfaces.pytest_plugin import deselection, recording

        early_config.add_cleanup(recording.start(deselection.folder_of(early_config)))
    yield


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("aftershock") is not None:
        from aftershock.interfaces.pytest_plugin.deselection import Deselection

        config.pluginmanager.register(Deselection(), "aftershock-deselection")
        if "aftershock_tracer" in sys.modules:
            config.pluginmanager.import_plugin("aftershock_pytest")
