"""Deselect the tests that a change cannot affect.

Only a test that the graph knows is ever judged. Any other, such as a doctest or a generated one, is kept unless
nothing but prose has changed. The analysis runs in a process of its own, so that its modules, its memory and its
workers stay out of the tests' way, and out of their coverage.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, Final, TypedDict

import pytest

_KEY: Final = "aftershock"


class _Answer(TypedDict):
    """Plain data, which xdist can send to its workers."""

    root: str
    selected: list[str]
    unaffected: list[str]
    changed: list[str]
    keeps_unknown: bool
    notes: list[str]


class Deselection:
    _answer: _Answer

    def __init__(self) -> None:
        self._counts: tuple[int, int, int] | None = None
        """Selected, kept because they are not known, and deselected."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._answer = getattr(session.config, "workerinput", {}).get(_KEY) or _ask(session.config)
        coverage = session.config.pluginmanager.getplugin("_cov")
        is_given = any(word.startswith("--cov-fail-under") for word in session.config.invocation_params.args)
        if coverage and self._answer["unaffected"] and not is_given:
            coverage.options.cov_fail_under = 0  # the project's threshold is for the whole suite

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_KEY] = self._answer

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._counts = getattr(node, "workeroutput", {}).get(_KEY) or self._counts

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        answer = self._answer
        selected, unaffected, changed = set(answer["selected"]), set(answer["unaffected"]), set(answer["changed"])
        paths = {path: _from_root(path, Path(answer["root"])) for path in {item.path for item in items}}
        kept, dropped, unknown = [], [], 0
        for item in items:
            id = _id_of(item, paths[item.path])
            if id in selected:
                kept.append(item)
            elif id not in unaffected and (answer["keeps_unknown"] or paths[item.path] in changed):
                kept.append(item)
                unknown += 1
            else:
                dropped.append(item)
        self._counts = (len(kept) - unknown, unknown, len(dropped))
        getattr(config, "workeroutput", {})[_KEY] = self._counts
        if dropped:
            config.hook.pytest_deselected(items=dropped)
            items[:] = kept

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and self._counts and self._counts[2]:
            session.exitstatus = pytest.ExitCode.OK

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for note in self._answer["notes"]:
            terminalreporter.write_line(note)
        if self._counts:
            selected, unknown, dropped = self._counts
            also = f", {unknown:,} kept because the graph does not know them" if unknown else ""
            terminalreporter.write_line(f"aftershock: {selected:,} selected{also}, {dropped:,} deselected")


def folder_of(config: pytest.Config) -> Path:
    folders = (config.rootpath, config.invocation_params.dir)
    return next(filter(_is_in_repository, folders), config.rootpath).resolve()


def _ask(config: pytest.Config) -> _Answer:
    from aftershock.render.escape import visible

    started, folder = config.invocation_params.dir, folder_of(config)
    files = [("--coverage", file) for file in config.getoption("aftershock_coverage")]
    files += [("--config", file) for file in [config.getoption("aftershock_config")] if file]
    revisions = {
        "--base": config.getoption("aftershock"),
        "--coverage-rev": config.getoption("aftershock_coverage_rev"),
    }
    command = [sys.executable, "-P", "-m", "aftershock", "tests", "--format=json"]
    command += [f"{option}={started / file}" for option, file in files]
    command += [f"{option}={revision}" for option, revision in revisions.items() if revision]
    command += ["--no-footprints"] * config.getoption("aftershock_no_footprints")
    untraced = {name: value for name, value in os.environ.items() if not name.startswith("AFTERSHOCK_RECORD_")}
    done = subprocess.run(command, cwd=folder, env=untraced, stdin=subprocess.DEVNULL, capture_output=True)
    told = done.stderr.decode(errors="replace").strip()
    if done.returncode:
        raise pytest.UsageError(told or f"aftershock: the analysis ended with code {done.returncode}.")

    selection = json.loads(done.stdout)
    limitations = [it["message"] for it in selection["limitations"] if it["changed"] or not it["path"]]
    return _Answer(
        root=str((folder, *folder.parents)[len(Path(selection["folder"]).parts)]),
        selected=[test["id"] for test in selection["tests"]],
        unaffected=selection["unaffected"],
        changed=[file["path"] for file in selection["changed_files"]],
        keeps_unknown=any(file["category"] != "prose" for file in selection["changed_files"]),
        notes=[*told.splitlines(), *(f"aftershock: {visible(message)}" for message in limitations)],
    )


def _is_in_repository(folder: Path) -> bool:
    return any((above / ".git").exists() for above in (folder, *folder.parents))


def _from_root(path: Path, root: Path) -> str:
    full = path.resolve()
    return (full.relative_to(root) if full.is_relative_to(root) else full).as_posix()


def _id_of(item: pytest.Item, path: str) -> str | None:
    """Not from the node id, which starts at pytest's rootdir and which plugins rewrite."""
    if not isinstance(item, pytest.Function):
        return None
    classes = (node.name for node in item.listchain() if isinstance(node, pytest.Class))
    return "::".join((path, *classes, item.originalname))
