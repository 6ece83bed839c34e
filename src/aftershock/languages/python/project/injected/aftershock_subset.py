"""A pytest plugin that makes a run of some tests answer as the whole suite would.

`tests --run` loads it into the project's own pytest, so it imports nothing of ours and keeps to Python 3.8.
"""

from __future__ import annotations

import glob
import os
from pathlib import Path
from typing import Any

import pytest

_ignored: list[str] = []


def pytest_sessionstart(session: pytest.Session) -> None:
    """A coverage threshold is for the whole suite, unless it was given for this run."""
    config = session.config
    coverage = config.pluginmanager.getplugin("_cov")
    is_subset = bool(config.option.file_or_dir)
    if (
        coverage
        and is_subset
        and not any(word.startswith("--cov-fail-under") for word in config.invocation_params.args)
    ):
        coverage.options.cov_fail_under = 0


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    """pytest collects a file that is named even if it is ignored, which a conftest may decide at run time."""
    if not hasattr(pytest, "version_tuple"):
        return  # before pytest 7 the hook takes another kind of path
    config = session.config
    roots = (os.path.join(glob.escape(str(config.rootpath)), root) for root in config.getini("testpaths"))
    named = (found for root in roots for found in glob.glob(root, recursive=True))
    starts = {Path(os.path.abspath(it)) for it in (str(config.rootpath), os.environ["AFTERSHOCK_ASKED_IN"], *named)}
    files = {word.partition("::")[0] for word in config.args}
    ignored = {file for file in files if _is_ignored(session, Path(os.path.abspath(file)), starts)}
    config.args[:] = [word for word in config.args if word.partition("::")[0] not in ignored]
    _ignored[:] = sorted(ignored)


def pytest_terminal_summary(terminalreporter: Any) -> None:
    for file in _ignored:
        terminalreporter.write_line(f"aftershock: left out {file!r}, which pytest's configuration ignores")


def _is_ignored(session: pytest.Session, file: Path, starts: set[Path]) -> bool:
    if not file.is_file() or starts.isdisjoint(file.parents):
        return False
    for entry in (file, *file.parents):
        if entry in starts:
            break
        if session.gethookproxy(entry.parent).pytest_ignore_collect(collection_path=entry, config=session.config):
            return True
    return False
