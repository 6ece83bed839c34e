"""`pytest --aftershock=BASE`. pytest loads this on every run, so it only adds options until one is given."""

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


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("aftershock") is not None:
        from aftershock.interfaces.pytest_plugin.deselection import Deselection

        config.pluginmanager.register(Deselection(), "aftershock-deselection")
