"""Records pytest, unittest and Django's runner: `injected/` runs in the project's interpreter, and `logs` reads it."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Final

from aftershock.languages.common.project.commands import Program
from aftershock.languages.common.project.recording import Recorder, Trace
from aftershock.languages.python.project.commands import environments

INJECTED: Final = Path(__file__).with_name("injected")


class PythonRecorder(Recorder):
    sees_reads = True

    def program(self, program: Program, arguments: Iterable[str]) -> Program:
        given = {**os.environ, **program.environment}
        words = [*program.words, *["-p", "aftershock_pytest"] * (self._command.runner == "pytest")]
        environment = {**program.environment, **variables(self._root, self._scratch, given.get("PYTHONPATH"))}
        return program._replace(words=words, environment=environment)

    def traces(self) -> Iterable[Trace]:
        from aftershock.languages.python.project.recording.logs import traces_in

        known = {test.id for test in self._graph.tests}

        def test_of(id: str) -> str:
            """A class or a file stands for the tests that are made in it at run time."""
            while id and id not in known:
                id = id.rpartition("::")[0]
            return id

        try:
            return [*traces_in(self._scratch, test_of)]
        except (SyntaxError, KeyError, TypeError) as error:
            raise ValueError("its log is garbled") from error

    @staticmethod
    def environment(runner: str, folder: Path, root: Path) -> Mapping[str, str]:
        around = [above for above in (folder, *folder.parents) if above.is_relative_to(root)]
        prefix = next((it for it in environments(around) if it.is_dir()), None)
        found = {}
        for packages in (*prefix.glob("lib/*/site-packages"), *prefix.glob("Lib/site-packages")) if prefix else ():
            found["python"] = packages.parent.name.removeprefix("python")
            for entry in packages.glob("*.dist-info"):
                name, _, version = entry.stem.partition("-")
                # The version of what is installed from a folder or a repository says nothing of its code.
                if not (entry / "direct_url.json").exists():
                    found[re.sub(r"[_.]+", "-", name.lower())] = version
        return found if runner == "unittest" or runner in found else {}


def variables(root: Path, scratch: Path, path: str | None) -> dict[str, str]:
    """Those under which a Python process is traced. `path` is the `PYTHONPATH` that it would have."""
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, (str(INJECTED), path))),
        "AFTERSHOCK_RECORD_ROOT": str(root),
        "AFTERSHOCK_RECORD_IN": str(scratch),
        "AFTERSHOCK_RECORD_TOP": str(scratch),
    }
