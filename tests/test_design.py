"""A language is one folder and one row of the registry, and no other code asks which one it has."""

import ast
import re
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest

import aftershock
from aftershock import frameworks, languages
from aftershock.languages.common.project.commands import Commands
from aftershock.languages.language import Language

SOURCE = Path(aftershock.__file__).parent
EXEMPT = {
    "languages/__init__.py": "the registry",
    "frameworks/": "each framework is written for a language",
    "forges/orbit/": "the languages of another indexer",
    "testing/coverage/formats/": "the files of coverage tools",
    "interfaces/server/routes.py": "examples for the API's description",
    "gate/cross_repo/names.py": "the files of schemas and migrations, most of them in languages that we do not read",
    "interfaces/server/app.py": "the same",
    "interfaces/pytest_plugin/recording.py": "it serves one runner",
    "render/report/html.py": "our own script",
    "gate/policy/source.py": "a place for our own settings",
}
FILES_OF_TOOLS = r"conftest|__init__|pyproject|package\\?\.json|node_modules|-packages|go\\?\.mod|pom\\?\.xml|\.gradle"


def branches(code, own=""):
    """The imports and the strings, other than sentences, that belong to a language other than `own`."""
    others = {name: suffixes for name, suffixes in languages.SUFFIXES.items() if name != own}
    words = {*others, *(runner for name in others for runner in languages.toolings()[name].runners)}
    words.discard("node")  # also one of a graph
    suffixes = "|".join(re.escape(suffix) for each in others.values() for suffix in each)
    tree = ast.parse(code)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            dotted = [f"{getattr(node, 'module', '')}.{alias.name}." for alias in node.names]
            yield from (it for it in dotted for name in others if re.search(rf"(languages\.|sitter_){name}\.", it))
        elif not own and isinstance(node, ast.Constant) and node not in docstrings:
            text = node.value.decode("latin-1") if isinstance(node.value, bytes) else str(node.value)
            is_sentence = re.search(r"[a-z] [a-z]+ [a-z]", text)
            if text in words or (not is_sentence and re.search(rf"({suffixes})\b|{FILES_OF_TOOLS}", text)):
                yield text


def test_no_code_outside_a_languages_folder_names_it():
    found = {}
    for file in SOURCE.rglob("*.py"):
        path = file.relative_to(SOURCE).as_posix()
        own = next((name for name in languages.SUFFIXES if path.startswith(f"languages/{name}/")), "")
        if named := list(branches(file.read_text(encoding="utf-8"), own)):
            found[path] = named
    assert {path: named for path, named in found.items() if not path.startswith(tuple(EXEMPT))} == {}
    assert [start for start in EXEMPT if not any(path.startswith(start) for path in found)] == []


@pytest.mark.parametrize(
    "code",
    [
        "if path.endswith('.go'): pass",
        "if file.language == 'java': pass",
        "if runner in ('pytest', 'other'): pass",
        r"LOADED = re.compile(rb'(.*/)?conftest\.\w+')",
        "from aftershock.languages.python.project.settings import read_settings",
        "from aftershock.languages import javascript",
        "import tree_sitter_python",
    ],
)
def test_a_branch_is_noticed(code):
    assert list(branches(code))


FRAMEWORK_NAME = re.compile(
    r"""(?<![a-z])(django|rest_framework|viewset|flask|werkzeug|fastapi|starlette|click|celery|express|nestjs|react
    |axios|supertest|spring|feign|gin|chi|labstack|gorilla|kafka|amqp|nats|redis)(?![a-z])""",
    re.VERBOSE,
)
NAMES_FRAMEWORKS = {
    "frameworks/": "the rules",
    "interfaces/": "our own command line and server are built on two of them",
    "languages/*/project/": "test runners and build tools",
    "languages/javascript/library.py": "the globals that a page may define",
    "diff/text/files.py": "the names of files that are searched as text",
}


def frameworks_named(code):
    """In a name, an import or a string. Comments and docstrings may give examples."""
    tree = ast.parse(code)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    values = (value for node in ast.walk(tree) if node not in docstrings for _, value in ast.iter_fields(node))
    words = " ".join(repr(value) for value in values if isinstance(value, str | bytes))
    return {*FRAMEWORK_NAME.findall(words.lower()), *FRAMEWORK_NAME.findall(re.sub(r"(?=[A-Z])", " ", words).lower())}


def test_no_code_outside_the_rules_names_a_framework():
    paths = (file.relative_to(SOURCE).as_posix() for file in SOURCE.rglob("*.py"))
    checked = (path for path in paths if not any(fnmatch(path, f"{start}*") for start in NAMES_FRAMEWORKS))
    found = {path: frameworks_named((SOURCE / path).read_text(encoding="utf-8")) for path in checked}
    assert {path: named for path, named in found.items() if named} == {}


@pytest.mark.parametrize("code", ["if b'django' in text: pass", "class SpringBeans: pass", "HOOKS = ['react.memo']"])
def test_a_framework_is_noticed(code):
    assert frameworks_named(code)


@pytest.mark.parametrize("language", frameworks.FRAMEWORKS)
def test_each_module_of_rules_is_in_the_table(language):
    folder = SOURCE / "frameworks" / language
    files = (file for file in folder.rglob("*.py") if "\nRULES = " in file.read_text(encoding="utf-8"))
    with_rules = {".".join(file.relative_to(folder).with_suffix("").parts) for file in files}
    assert with_rules == {*frameworks.FRAMEWORKS[language]}


@pytest.mark.parametrize("name", languages.SUFFIXES)
def test_each_language_brings_its_runners_and_their_commands(name):
    own = languages.toolings()[name].runners
    assert own
    assert all(languages.runners()[runner] is own[runner] for runner in own), "another language has the name"
    assert issubclass(languages.load(name).commands, Commands)


@pytest.mark.parametrize("name", languages.SUFFIXES)
def test_each_part_of_a_language_can_be_imported(name):
    language = languages.load(name)
    required = {part for part, type in Language.__annotations__.items() if not str(type).endswith("| None")}
    assert all(getattr(language, part) for part in required | language.parts.keys())


def test_a_replay_needs_no_grammar(repo, tmp_path):
    repo.commit({f"a{suffixes[0]}": "" for suffixes in languages.SUFFIXES.values()})
    repo.write({"a.py": "def f():\n    return 1\n", "go.mod": "module a\n", "pom.xml": "<project/>"})
    checked = repo.run("check", "--format", "json", "--record", str(tmp_path / "a.evidence"))
    start = (
        "import sys; sys.modules['tree_sitter'] = None; from aftershock.interfaces.cli import main; sys.exit(main())"
    )
    words = [sys.executable, "-c", start, "replay", str(tmp_path / "a.evidence"), "--format", "json"]
    replayed = subprocess.run(words, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert "a.py::f" in checked.stdout
    assert replayed.stdout == checked.stdout
