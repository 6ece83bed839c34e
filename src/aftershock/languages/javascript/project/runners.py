"""How the runners differ in their command lines, and in where they keep their configuration."""

from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

CONFIG_SUFFIXES: Final = (".js", ".ts", ".mjs", ".mts", ".cjs", ".cts")
NPX: Final = ("npx", "--no-install")


class Runner(NamedTuple):
    program: tuple[str, ...]
    short_options: Mapping[str, str]
    configs: Sequence[str] = ()
    """The files that it finds by itself, in its order."""
    config_option: str = "--config"
    searches_upwards: bool = False
    reads_manifest: bool = False
    """Whether its settings may stand under its name in `package.json`."""
    subcommands: tuple[str, ...] = ()
    """Those that run tests."""
    needs_subcommand: bool = False
    drops_files: bool = False
    """Whether it passes over a file that it is given and that its configuration does not take, without a word."""
    paths_last: bool = False
    """Elsewhere a path goes first, so that it follows no option that could take it for its value."""
    no_threshold: str = ""
    """The option that keeps it from failing for too little coverage."""


RUNNERS: Final = {
    "jest": Runner(
        (*NPX, "jest"),
        {"-c": "--config", "-t": "--testNamePattern", "-i": "--runInBand", "-w": "--maxWorkers", "-u": "--update"},
        [f"jest.config{suffix}" for suffix in (*CONFIG_SUFFIXES, ".json")],
        searches_upwards=True,
        reads_manifest=True,
        drops_files=True,
        paths_last=True,
        no_threshold="--coverageThreshold={}",
    ),
    "vitest": Runner(
        (*NPX, "vitest", "run"),
        {"-c": "--config", "-t": "--testNamePattern", "-r": "--root", "-w": "--watch", "-u": "--update"},
        [f"{tool}.config{suffix}" for tool in ("vitest", "vite") for suffix in CONFIG_SUFFIXES],
        searches_upwards=True,
        subcommands=("run", "watch", "dev"),
        drops_files=True,
        no_threshold="--coverage.enabled=false",
    ),
    "mocha": Runner(
        (*NPX, "mocha"),
        {"-r": "--require", "-g": "--grep", "-f": "--fgrep", "-i": "--invert", "-w": "--watch", "-t": "--timeout"}
        | {"-u": "--ui", "-R": "--reporter", "-s": "--slow", "-j": "--jobs", "-n": "--node-option"},
        [f".mocharc{suffix}" for suffix in (".cjs", ".js", ".yaml", ".yml", ".jsonc", ".json")],
        searches_upwards=True,
        reads_manifest=True,
    ),
    "node": Runner(("node", "--test"), {"-r": "--require"}, paths_last=True),
    "playwright": Runner(
        (*NPX, "playwright", "test"),
        {"-c": "--config", "-g": "--grep", "-u": "--update", "-j": "--workers"},
        [f"playwright.config{suffix}" for suffix in CONFIG_SUFFIXES],
        subcommands=("test",),
        needs_subcommand=True,
    ),
    "cypress": Runner(
        (*NPX, "cypress", "run"),
        {"-C": "--config-file", "-s": "--spec", "-P": "--project", "-b": "--browser", "-e": "--env"},
        [f"cypress.config{suffix}" for suffix in CONFIG_SUFFIXES],
        config_option="--config-file",
        subcommands=("run",),
        needs_subcommand=True,
    ),
}
VITEST_WORKSPACES: Final = [
    f"vitest.{name}{suffix}" for name in ("workspace", "projects") for suffix in (*CONFIG_SUFFIXES, ".json")
]
