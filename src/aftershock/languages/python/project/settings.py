"""What a project's configuration files say about import roots and about pytest."""

import configparser
import posixpath
import re
import shlex
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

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
_PYTEST_ALONE = frozenset({"pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"})
PROJECT_FILES = frozenset({*_PYTEST_SECTIONS, "setup.py", "manage.py"})


@dataclass(frozen=True, slots=True)
class Settings:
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


def read_settings(folder: str, names: Iterable[str], read: Callable[[str], bytes]) -> Settings:
    """`names` are the project files that the folder holds."""
    documents = {
        name: _parse(name, read(posixpath.join(folder, name))) for name in _PYTEST_SECTIONS if name in set(names)
    }
    sections = (
        _at(document, *_PYTEST_SECTIONS[name]) or {}
        if name in _PYTEST_ALONE
        else _at(document, *_PYTEST_SECTIONS[name])
        for name, document in documents.items()
    )
    section = next((found for found in sections if isinstance(found, dict)), None)
    options = _at(section, "ini_options") or section
    project = documents.get("pyproject.toml")

    def words(key: str) -> tuple[str, ...]:
        overrides = (it.partition("=") for it in (*given("-o"), *given("--override-ini")))
        return _command_line([_at(options, key), *(value for name, _, value in overrides if name == key)][-1])

    def from_root(paths: Iterable[str]) -> tuple[str, ...]:
        joined = (posixpath.normpath(posixpath.join(folder, path)) for path in paths)
        return tuple("" if path == "." else path for path in joined)

    added = _command_line(_at(options, "addopts"))

    def given(option: str) -> list[str]:
        joined = f"{option}=" if option.startswith("--") else option
        pairs = zip(("", *added), added, strict=False)
        return [
            word.removeprefix(joined)
            for last, word in pairs
            if last == option or (word[len(joined) :] and word.startswith(joined))
        ]

    roots = [
        *words("pythonpath"),
        *_words(_at(project, "tool", "setuptools", "packages", "find", "where")),
        *_words(_at(project, "tool", "setuptools", "package-dir", "")),
        *_words(_at(project, "tool", "maturin", "python-source")),
        *_words(_at(documents.get("setup.cfg"), "options.packages.find", "where")),
        *re.findall(r"(?m)^\s*=\s*(\S+)", str(_at(documents.get("setup.cfg"), "options", "package_dir") or "")),
    ]
    packages = _at(project, "tool", "poetry", "packages")
    roots += [root for entry in (packages if isinstance(packages, list) else ()) for root in _words(_at(entry, "from"))]
    entry_points = _at(project, "project", "entry-points", "pytest11")
    default = Settings()
    values = {word for last, word in zip(("", *added), added, strict=False) if last[:1] == "-" and "=" not in last}
    files = [word for word in added if word.endswith(".py") and word[:1] != "-" and word not in values]
    return Settings(
        from_root([*roots, "src", "lib"]),
        section is not None,
        # With `--pyargs` a start is a module's name, which may lie below any root.
        () if "--pyargs" in added else from_root(files or words("testpaths")),
        words("python_files") or default.files,
        words("python_classes") or default.classes,
        words("python_functions") or default.functions,
        words("usefixtures"),
        (
            *(name for name in given("-p") if ":" not in name),
            *_words(list(entry_points.values()) if isinstance(entry_points, dict) else None),
        ),
        folder,
        default.not_entered if _at(options, "norecursedirs") is None else words("norecursedirs"),
        from_root(given("--ignore")),
        from_root(given("--ignore-glob")),
        tuple(posixpath.join(folder, start) for start in given("--deselect")),
        "".join(given("-m")[-1:]),
        "".join(given("-k")[-1:]),
        (*given("--doctest-glob"), *["*.py"] * ("--doctest-modules" in added)),
        bool(re.search(r"(?i)django_settings_module|--ds\b", str(options))),
    )


def distribution_name(folder: str, names: Iterable[str], read: Callable[[str], bytes]) -> str:
    """What the project in a folder is installed as; "" if its files do not say."""
    held = {name: read(posixpath.join(folder, name)) for name in names}
    project, setup = (_parse(name, held.get(name, b"")) for name in ("pyproject.toml", "setup.cfg"))
    script = re.search(rb"""\bsetup\([^()]*?\bname\s*=\s*["']([\w.-]+)["']""", held.get("setup.py", b""))
    found = (
        _at(project, "project", "name"),
        _at(project, "tool", "poetry", "name"),
        _at(setup, "metadata", "name"),
        script and script[1].decode(),
    )
    return next((name for name in found if name and isinstance(name, str)), "")


def _parse(name: str, content: bytes) -> dict[str, Any]:
    text = content.decode("utf-8-sig", errors="replace")
    try:
        if name.endswith(".toml"):
            return tomllib.loads(text)
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        return {section: dict(parser[section]) for section in parser.sections()}
    except (tomllib.TOMLDecodeError, configparser.Error, RecursionError):
        return {}


def _at(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _command_line(value: Any) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(value)) if isinstance(value, str) else _words(value)
    except ValueError:
        return ()


def _words(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        return tuple(value.split())
    return tuple(item for item in value if isinstance(item, str)) if isinstance(value, list) else ()
