"""What a folder's configuration tells pytest, and where its imports start."""

import posixpath
import re
import shlex
from collections.abc import Iterable
from typing import Any, NamedTuple

from aftershock.languages.common.project.files import Files
from aftershock.languages.python.project.manifests import at, parse, source_roots, words_of
from aftershock.model.paths import join

# In the order in which pytest prefers them.
_PYTEST_SECTIONS = {
    "pytest.toml": ("pytest",),
    ".pytest.toml": ("pytest",),
    "pytest.ini": ("pytest",),
    ".pytest.ini": ("pytest",),
    "pyproject.toml": ("tool", "pytest"),
    "tox.ini": ("pytest",),
    "setup.cfg": ("tool:pytest",),
}
PROJECT_FILES = (*_PYTEST_SECTIONS, "setup.py", "manage.py")


class Settings(NamedTuple):
    """One folder's configuration. Paths are from the repository's root."""

    roots: tuple[str, ...] = ()
    configures_pytest: bool = False
    testpaths: tuple[str, ...] = ()
    files: tuple[str, ...] = ("test_*.py", "*_test.py")
    classes: tuple[str, ...] = ("Test",)
    functions: tuple[str, ...] = ("test",)
    fixtures: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    folder: str = ""
    not_entered: tuple[str, ...] = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}")
    ignored: tuple[str, ...] = ()
    ignored_globs: tuple[str, ...] = ()
    deselected: tuple[str, ...] = ()
    """How node ids start."""
    marks: str = ""
    """The expression of `-m`."""
    keywords: str = ""
    """The expression of `-k`."""
    doctests: tuple[str, ...] = ()
    """Patterns of the files whose examples are run."""
    names_django_settings: bool = False


def read_settings(files: Files, folder: str) -> Settings:
    if folder and not files.find(folder, *PROJECT_FILES):
        return Settings()
    documents = {name: parse(files, path) for name in _PYTEST_SECTIONS if (path := files.find(folder, name))}
    sections = {name: at(document, *_PYTEST_SECTIONS[name]) for name, document in documents.items()}
    # A file that is pytest's alone configures it even without a section.
    section = next((it or {} for name, it in sections.items() if isinstance(it, dict) or "pytest" in name), None)
    options = at(section, "ini_options") or section
    added = _command_line(at(options, "addopts"))
    pairs = [*zip(("", *added), added, strict=False)]

    def given(option: str) -> list[str]:
        """The values of an option in `addopts`."""
        joined = f"{option}=" if option.startswith("--") else option
        found = (word for last, word in pairs if last == option or (word.startswith(joined) and word != joined))
        return [word.removeprefix(joined) for word in found]

    def words(key: str) -> tuple[str, ...]:
        overrides = (it.partition("=") for it in (*given("-o"), *given("--override-ini")))
        return _command_line([at(options, key), *(value for name, _, value in overrides if name == key)][-1])

    def from_root(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(join(folder, path) for path in paths)

    default, project = Settings(), documents.get("pyproject.toml")
    entry_points = at(project, "project", "entry-points", "pytest11")
    installed = words_of([*entry_points.values()]) if isinstance(entry_points, dict) else ()
    values = {word for last, word in pairs if last[:1] == "-" and "=" not in last}
    named = [word for word in added if word.endswith(".py") and word[:1] != "-" and word not in values]
    return Settings(
        roots=from_root([*words("pythonpath"), *source_roots(project, documents.get("setup.cfg"))]),
        configures_pytest=section is not None,
        # With `--pyargs` a start is a module's name, which may lie below any root.
        testpaths=() if "--pyargs" in added else from_root(named or words("testpaths")),
        files=words("python_files") or default.files,
        classes=words("python_classes") or default.classes,
        functions=words("python_functions") or default.functions,
        fixtures=words("usefixtures"),
        plugins=(*(name for name in given("-p") if ":" not in name), *installed),
        folder=folder,
        not_entered=default.not_entered if at(options, "norecursedirs") is None else words("norecursedirs"),
        ignored=from_root(given("--ignore")),
        ignored_globs=from_root(given("--ignore-glob")),
        deselected=tuple(posixpath.join(folder, start) for start in given("--deselect")),
        marks="".join(given("-m")[-1:]),
        keywords="".join(given("-k")[-1:]),
        doctests=(*given("--doctest-glob"), *["*.py"] * ("--doctest-modules" in added)),
        names_django_settings=bool(re.search(r"(?i)django_settings_module|--ds\b", str(options))),
    )


def _command_line(value: Any) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(value)) if isinstance(value, str) else words_of(value)
    except ValueError:
        return ()
