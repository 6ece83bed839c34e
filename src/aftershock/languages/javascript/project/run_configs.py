"""A repository's run configurations: each way in which its scripts, configuration or pipelines start a runner."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Final

from aftershock.languages.javascript.project import scripts
from aftershock.languages.javascript.project.constants import member
from aftershock.languages.javascript.project.layout import MANIFEST, Layout, strings, table
from aftershock.languages.javascript.project.runners import RUNNERS, VITEST_WORKSPACES
from aftershock.languages.javascript.project.scripts import Invocation
from aftershock.languages.javascript.project.settings import Settings, SettingsReader
from aftershock.model.paths import basename, dirname, path_in

_USUAL_CONFIGS: Final = {file: name for name, runner in RUNNERS.items() for file in runner.configs}
_OTHER_CONFIG: Final = re.compile(
    r"(?:[\w-]+\.)?(jest|vitest|playwright|cypress)(?=[.-])(?:[\w.-]*\bconfig\b[\w.-]*\.[cm]?[jt]s|(?<=jest)[\w.-]*\.json)"
)
_BY_HAND: Final = re.compile(r"watch|debug|inspect|update|\b(ui|dev|only|single|changed|staged|related)\b", re.I)
_COMMAND_LINE: Final = re.compile(
    rf"^[\s@-]*+(?:(?:run|script|command):\s*+)?+(?![\w-]+:)(?=.*(?:{scripts.NAMES_RUNNER.pattern}))"
)


class Origin(IntEnum):
    """What shows that a run configuration exists. The strongest evidence is first."""

    TEST_SCRIPT = 0
    SCRIPT = 1
    CONFIG = 2
    """A file that the runner finds by itself."""
    HINT = 3
    """Another file that is named like a configuration, or a line of a pipeline."""


@dataclass(frozen=True, slots=True, eq=False)
class RunConfig:
    call: Invocation
    origin: Origin
    home: str
    """The folder that declares it."""
    settings: Settings


_Declared = tuple[Invocation, Origin, str]


def run_configs(layout: Layout, reader: SettingsReader) -> list[RunConfig]:
    """In order of their origin."""

    def read(declared: Iterable[_Declared]) -> list[RunConfig]:
        return [RunConfig(call, origin, home, reader.read(call)) for call, origin, home in declared]

    paths = [path for path in layout.ordered if "node_modules/" not in path]
    found = read(dict.fromkeys(it for path in paths if path.endswith(".json") for it in _scripted(layout, path)))
    scripted = {(run.call.runner, run.settings.config) for run in found}
    for run in read(it for path in paths for it in _configured(layout, reader, path)):
        is_imported = run.origin == Origin.HINT and run.settings.config in reader.constants.imported
        if (run.call.runner, run.settings.config) not in scripted and not is_imported:
            found.append(run)
    # A pipeline's line does not show its folder, so it counts in each package that uses its runner.
    for home, runner in dict.fromkeys((run.home, run.call.runner) for run in found):
        if not home or layout.find(home, MANIFEST):
            lines = (words for line in layout.script_arguments(home, _COMMAND_LINE) for words in scripts.commands(line))
            calls = dict.fromkeys(call for words in lines for call in scripts.invocations([words], home, layout))
            runs = read((call, Origin.HINT, home) for call in calls if call.runner == runner)
            found += [run for run in runs if not run.settings.config or run.settings.config in layout.paths]
    return sorted(found, key=lambda run: run.origin)


def _scripted(layout: Layout, path: str) -> Iterator[_Declared]:
    """What the scripts of a `package.json`, or the targets of Nx's `project.json`, start."""
    folder, name = dirname(path), basename(path)
    if name == MANIFEST:
        own = table(layout.json(path).get("scripts"))
        seen: set[Invocation] = set()
        for key in sorted(own, key=lambda key: (key != "test", not key.startswith("test"), len(key))):
            for call in scripts.invocations(scripts.commands(str(own[key]), own), folder, layout):
                by_hand = _BY_HAND.search(key) and _BY_HAND.search(str((call.program, call.environment, call.options)))
                if call not in seen and not (by_hand and seen):
                    seen.add(call)
                    yield call, Origin.TEST_SCRIPT if key == "test" else Origin.SCRIPT, folder
    elif name == "project.json":
        for top in layout.holders(folder, "nx.json")[:1]:
            for key, target in table(layout.json(path).get("targets")).items():
                for config in strings(member(target, "options", "jestConfig")):
                    option = "--config", config.replace("{projectRoot}", path_in(folder, top))
                    origin = Origin.TEST_SCRIPT if key == "test" else Origin.SCRIPT
                    yield Invocation("jest", top, options=(option,)), origin, folder


def _configured(layout: Layout, reader: SettingsReader, path: str) -> Iterator[_Declared]:
    """The start of a runner that a configuration file stands for."""
    folder, _, name = path.rpartition("/")
    if name == MANIFEST:
        for key, each in RUNNERS.items():
            if each.reads_manifest and key in layout.json(path):
                yield _unscripted(key, folder)
    elif runner := "vitest" if name in VITEST_WORKSPACES else _USUAL_CONFIGS.get(name):
        if not name.startswith("vite.") or re.search(r"\bvitest\b|\btest\s*:", layout.text(path)):
            yield _unscripted(runner, folder)
        if runner == "cypress" and isinstance(member(reader.constants.exported(path), "component"), dict):
            yield Invocation(runner, folder, options=(("--component", None),)), Origin.HINT, folder
    elif match := _OTHER_CONFIG.fullmatch(name):
        package = layout.package(folder)
        option = RUNNERS[match[1]].config_option, path_in(path, package)
        yield Invocation(match[1], package, options=(option,)), Origin.HINT, package


def _unscripted(runner: str, folder: str) -> _Declared:
    """Mocha runs whatever it is given, so its configuration alone leaves no file out."""
    paths = ("test", scripts.ANY_FILES) if runner == "mocha" else ()
    return Invocation(runner, folder, paths=paths), Origin.CONFIG, folder
