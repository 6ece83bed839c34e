"""Files that a runner or a framework loads by convention, so that no import leads to them.

Each is known by its path and its top-level names. We err towards taking a file for one that is loaded.
"""

import re
from collections.abc import Container
from functools import cached_property
from typing import Final

from aftershock.model.graph import Basis, FileGraph, Graph, definition_id, module_id, request_name

SELECTS_ALL: Final = re.compile(
    r"""(.*/)?(
        [^/]*\.lockb? | (package-lock|npm-shrinkwrap)\.json | pnpm-(lock|workspace)\.yaml | pylock[^/]*\.toml
      | [^/]*(requirements|constraints)[^/]*\.(txt|in) | requirements/[^/]*\.(txt|in)
      | \.?pytest\.(ini|toml) | tox\.(ini|toml) | \.python-version | \.nvmrc | \.node-version
      | (jest|vitest|vite|babel|karma)\.(config|conf|workspace|setup)\.[^/]* | \.(mocharc|babelrc|swcrc)[^/]*
    )
    # A manifest further down belongs to one project of several, and widens like any data file.
    | pyproject\.toml | setup\.(cfg|py) | package\.json | [jt]sconfig[^/]*\.json""",
    re.VERBOSE,
)
SELECTS_NONE: Final = re.compile(
    r"""\.(github|gitlab|circleci|vscode|idea|devcontainer|husky|changeset)/.*
    | (.*/)?(
        \.(gitignore|gitattributes|editorconfig|mailmap|git-blame-ignore-revs|dockerignore|npmignore) | CODEOWNERS
      | \.(aftershock|pre-commit-config|readthedocs|gitlab-ci)\.[a-z]+ | \.(prettier|eslint)[^/]*
      # What a test run leaves behind, where git is not told to ignore it.
      | (__pycache__|\.pytest_cache)/.* | \.coverage(\.[^/]*)?
    )""",
    re.VERBOSE,
)
_ALWAYS_LOADED: Final = re.compile(r"(.*/)?conftest\.py")
_SET_UP: Final = re.compile(
    r"(?i:set_?up|conftest|bootstrap|global|settings|plugin)|(^|[._-])(conf|config|env|urls)[._-]"
)
_SNAPSHOT: Final = re.compile(
    r"(?P<folder>(.*?/)?)(?:(?:__snapshots__|snapshots)/(?P<below>.+)|(?P<beside>[^/]+\.snapshot))"
)

_DJANGO_STARTS: Final = re.compile(r"(.*/)?(apps|migrations/[^/]+)\.py")
_DJANGO_TAGS: Final = re.compile(r"(.*/)?templatetags/[^/]+\.py")
_DJANGO_ADMIN: Final = re.compile(r"(.*/)?admin(/[^/]+)?\.py")
_DJANGO_SETTINGS: Final = re.compile(r"(.*/)?([^/]*settings[^/]*|settings/[^/]+)\.py")
_DJANGO_RENDERS: Final = ("django.template.", "django.shortcuts.render")
_DJANGO_NAMES: Final = ("urlpatterns", "INSTALLED_APPS", "ROOT_URLCONF", "DATABASES", "MIDDLEWARE")


def is_named_as_test(path: str) -> bool:
    return bool(re.search(r"(^|/)test[^/]*$|[._-](test|spec)\.[^/]*$", path))


def is_set_up(graph: Graph, path: str) -> bool:
    """Test code that holds no test and that nothing imports: if it runs, the runner loads it."""
    file = graph.files[path]
    if _ALWAYS_LOADED.fullmatch(path):
        return True
    if file.role != "test" or file.tests or is_named_as_test(path):
        return False
    return all(edge.kind != "imports" or edge.basis == Basis.TYPES for edge in graph.incoming(module_id(path)))


def may_serve_others(path: str) -> bool:
    """Whether a file that `is_set_up` is named as one that a runner loads for tests outside its own folder."""
    return bool(_SET_UP.search(path.rpartition("/")[2]) or "/support/" in path or "__mocks__/" in path)


def snapshot_owner(graph: Graph, path: str) -> FileGraph | None:
    """The test file that a snapshot is named after, as Jest, Vitest, node:test, syrupy and pytest-snapshot do it."""
    match = _SNAPSHOT.fullmatch(path)
    if not match:
        return None
    name = (match["below"] or match["beside"]).partition("/")[0]
    stem = name.rpartition(".")[0]
    files = (graph.files.get(match["folder"] + owner) for owner in (name, stem, f"{stem}.py", f"{name}.py"))
    return next((file for file in files if file and file.tests), None)


class Django:
    """Django finds settings, URLconfs, app configurations, admin sites, migrations and template tags by name."""

    def __init__(self, graph: Graph, removed: Container[str]) -> None:
        self._graph = graph
        self._removed = removed

    def imports(self, path: str) -> bool:
        if not path.endswith(".py"):
            return False
        ids = (definition_id(path, name) for name in _DJANGO_NAMES)
        defines = any(id in self._graph.definitions or id in self._removed for id in ids)
        named = (kind.fullmatch(path) for kind in (_DJANGO_STARTS, _DJANGO_TAGS, _DJANGO_ADMIN, _DJANGO_SETTINGS))
        return (defines or any(named)) and self._is_used

    def starts(self, path: str) -> bool:
        """Whether it runs the file's functions before any test: at start-up, or to build the database."""
        return bool(_DJANGO_STARTS.fullmatch(path)) and self._is_used

    def may_configure(self, path: str) -> bool:
        return bool(_DJANGO_SETTINGS.fullmatch(path))

    def holds_tags(self, path: str) -> bool:
        return bool(_DJANGO_TAGS.fullmatch(path)) and self._is_used

    def drivers_of(self, path: str) -> list[str]:
        """The definitions that may make it run the functions of an admin site or of template tags.

        All the site's tests would be too many: over the functions of django-waffle 5.0.0, they give a mean share
        selected of 0.60, against 0.43 with these.
        """
        if self.holds_tags(path):
            return self._unrouted + self._renderers
        return self._unrouted if _DJANGO_ADMIN.fullmatch(path) and self._is_used else []

    def site_of(self, path: str) -> str:
        """The nearest `manage.py` above a file; "" if there is none."""
        while path:
            path = path.rpartition("/")[0]
            if (script := f"{path}/manage.py".lstrip("/")) in self._graph.files:
                return script
        return ""

    def tests_of(self, site: str) -> list[FileGraph]:
        """Every Python test file that is not another site's. An application outside any site may serve them all."""
        files = (file for file in self._graph.files.values() if file.tests and file.path.endswith(".py"))
        return [file for file in files if not site or self.site_of(file.path) in (site, "")]

    @cached_property
    def _is_used(self) -> bool:
        files = self._graph.files.values()
        return any(name.partition(".")[0] == "django" for file in files for _, name in file.outside)

    @cached_property
    def _unrouted(self) -> list[str]:
        """Those that request a URL for which no view of the repository's is known."""
        guesses = (guess for file in self._graph.files.values() if file.path.endswith(".py") for guess in file.guesses)
        return [guess.source for guess in guesses if guess.name == request_name("url") and not guess.called]

    @cached_property
    def _renderers(self) -> list[str]:
        files = (file for path, file in self._graph.files.items() if not _DJANGO_TAGS.fullmatch(path))
        return [source for file in files for source, name in file.outside if name.startswith(_DJANGO_RENDERS)]
