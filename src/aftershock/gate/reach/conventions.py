"""Files that a runner or a framework loads by convention, so that no import leads to them.

Each is known by its path and its top-level names. We err towards taking a file for one that is loaded.
"""

import re
from functools import lru_cache
from typing import Final

from aftershock.languages import any_sign, is_named_as_test, tooling_of, toolings
from aftershock.model.graph import FileGraph, Graph, module_id
from aftershock.model.paths import basename
from aftershock.model.samples import Sample, is_sample

SELECTS_ALL: Final = re.compile(rf"(.*/)?[^/]*\.lockb?|{any_sign(lambda it: it.selects_all)}")
EDITORS_OWN: Final = re.compile(r"(.*/)?(\.[^/]*\.(sw[a-p]|kate-swp)|\.[#][^/]*|[#][^/]*[#]|[^/]*~)")
"""Swap files, locks and backups. They change as one types, and would pass for data that any test may read."""
SELECTS_NONE: Final = re.compile(
    rf"""\.(github|gitlab|circleci|vscode|idea|devcontainer|husky|changeset)/.*
    | (.*/)?(
        \.(gitignore|gitattributes|editorconfig|mailmap|git-blame-ignore-revs|dockerignore) | CODEOWNERS
      | \.(aftershock|pre-commit-config|readthedocs|gitlab-ci)\.[a-z]+
    )
    | {EDITORS_OWN.pattern} | {any_sign(lambda it: it.selects_none)}""",
    re.VERBOSE,
)
_SET_UP: Final = re.compile(r"(?i:set_?up|bootstrap|global|settings|plugin)|(^|[._-])(conf|config|env|urls)[._-]")
MIGRATIONS: Final = r"(^|/)([\w-]*migrations?|migrate|alembic|db/changelog)/"
"""The folder of a database's migrations, in a path that is in lower case."""
_SERVES_OTHERS: Final = re.compile(any_sign(lambda it: it.serves_others))
_SNAPSHOT: Final = re.compile(
    r"(?P<folder>(.*?/)?)(?:(?:__snapshots__|snapshots)/(?P<below>.+)|(?P<beside>[^/]+\.snapshot))"
)


@lru_cache(maxsize=4096)
def is_migration(path: str) -> bool:
    """A database's migration, which its tool loads by folder, and on which any test may depend."""
    return bool(re.search(MIGRATIONS, path.lower()))


def is_fixture(path: str) -> bool:
    """Whether a file is a sample for other code to read, whatever it would mean elsewhere."""
    return is_sample(path, Sample.FIXTURES, Sample.SNIPPETS)


def is_never_imported(graph: Graph, path: str) -> bool:
    """Whether only its name or its folder can lead to a source file."""
    return not graph.files[path].tests and not graph.importers(path)


def is_program(path: str) -> bool:
    return basename(path) == tooling_of(path).program_file


def is_set_up(graph: Graph, path: str) -> bool:
    """Test code that holds no test and that nothing imports: if it runs, the runner loads it."""
    file = graph.files[path]
    if basename(path) == tooling_of(path).always_loaded:
        return True
    if file.role != "test" or file.tests or is_named_as_test(path) or graph.importers(path, by_name=True):
        return False
    # A package and the modules that it imports load each other, which shows nothing to load the package.
    return {edge.target for edge in graph.outgoing(module_id(path))}.issuperset(graph.importers(path))


def may_serve_others(path: str) -> bool:
    """Whether a file that `is_set_up` is named as one that a runner loads for tests outside its own folder."""
    return bool(_SET_UP.search(basename(path)) or "/support/" in path or _SERVES_OTHERS.search(path))


def snapshot_owner(graph: Graph, path: str) -> FileGraph | None:
    """The test file that a snapshot is named after, as Jest, Vitest, node:test, syrupy and pytest-snapshot do it."""
    match = _SNAPSHOT.fullmatch(path)
    if not match:
        return None
    name = (match["below"] or match["beside"]).partition("/")[0]
    stem = name.rpartition(".")[0]
    suffixes = [suffix for tooling in toolings().values() for suffix in tooling.snapshot_owners]
    owners = (name, stem, *(start + suffix for suffix in suffixes for start in (stem, name)))
    files = (graph.files.get(match["folder"] + owner) for owner in owners)
    return next((file for file in files if file and file.tests), None)
