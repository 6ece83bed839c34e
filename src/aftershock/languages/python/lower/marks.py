"""Notes what a file's syntax tells the test runner: marks, fixtures, skips, and code that makes tests at run time.

Facts do not know a file's path, so this is done for every file, and only those of test files are read.
"""

import re
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import around, operands
from aftershock.languages.python.library import ANY_MARK, GENERATES, STOPS
from aftershock.languages.python.lower.lowering import Lowering
from aftershock.languages.python.syntax.assignments import assigned
from aftershock.model.facts import MODULE, Facts, Note

_SKIPS = frozenset({"pytest.mark.skip", "unittest.skip"})
_SKIPS_WHEN = {"pytest.mark.skipif": "true", "unittest.skipIf": "true", "unittest.skipUnless": "false"}
_SKIP_CALL: Final = re.compile(
    r"(pytest\.(skip|xfail)|self\.skipTest|(unittest|nose)[\w.]*\.SkipTest|pytest\.skip\.Exception)"
)
_STARTS: Final = (b"pytest.", b"self.skipTest", b"raise ", b"skip", b"xfail")
_BUILDS_NAME: Final = re.compile(rb"""est\w*(?:\{|%|["']\s*\+)""")
_STARTS_NAME: Final = re.compile(rb"""["'][tT]""")
_BINDS: Final = re.compile(rb"\bsetattr\(|\b(?:globals|locals|vars)\(\)|\btype\([^()]*,")
_METACLASS: Final = re.compile(rb"\bclass (\w+)\([^:]*\bmetaclass *= *(?! |(?:abc\.)?ABCMeta)")


def note_marks(code: Lowering, name: str, marks: list[Node]) -> None:
    """Keep what decorators, or the items of `pytestmark`, tell the test runner."""
    for mark in marks:
        dotted = code.qualified(callee_of(mark))
        arguments = operands(mark.children[-1]) if mark.type == "call" else []
        keywords = {code.word(a.children[0]): a.children[-1] for a in arguments if a.type == "keyword_argument"}
        if dotted.startswith("pytest.mark.") and _is_unconditional(mark):
            code.build.note(name, "mark", dotted.removeprefix("pytest.mark."))
        elif dotted.startswith("pytest.mark.") or name == MODULE:
            code.build.note(name, "mark", ANY_MARK)
        if _always_skips(dotted, arguments, keywords) and _is_unconditional(mark):
            code.build.note(name, "skip")
        elif dotted.endswith((".fixture", ".yield_fixture")) or dotted == "fixture":
            alias = code.source.literal(keywords["name"]) if "name" in keywords else None
            code.build.note(name, "fixture", alias or name.rpartition(".")[2])
            if "autouse" in keywords and keywords["autouse"].type != "false":
                code.build.note(name, "autouse")
        elif dotted.endswith("mark.usefixtures"):
            code.build.note(name, "uses", *strings(code, arguments))
        elif dotted.endswith("mark.parametrize") and arguments:
            if direct := _direct_parameters(code, keywords.get("argnames", arguments[0]), keywords.get("indirect")):
                code.build.note(name, "parameters", *direct)
        elif mark.type == "identifier" and f"\n{dotted} = pytest.mark.".encode() in code.text:
            values = [value for value in assigned(code.source, mark) if value.type != "identifier"]
            if len(values) == 1 and _is_unconditional(mark):
                note_marks(code, name, values)
            else:
                code.build.note(name, "mark", ANY_MARK)
                note_marks(code, name, [value for value in values if "usefixtures" in code.word(value)])


def note_runner_variable(code: Lowering, title: str, value: Node) -> None:
    build = code.build
    if title == "pytestmark":
        note_marks(code, build.owner, operands(value) if value.type in ("list", "tuple") else [value])
    elif title == "pytest_plugins":
        for specifier in strings(code, [value]):
            build.note(MODULE, "plugin", specifier)
            build.load(specifier, code.line(value))
    elif title == "__test__" and value.type in ("true", "false") and _is_unconditional(value):
        build.note(build.owner, "collect", value.type)


def _always_skips(dotted: str, arguments: list[Node], keywords: dict[str, Node]) -> bool:
    dotted = dotted.replace("unittest.case.", "unittest.")
    condition = next((a for a in arguments if a.type != "keyword_argument"), keywords.get("condition"))
    if dotted == "pytest.mark.xfail":
        return "run" in keywords and keywords["run"].type == "false" and condition is None
    return dotted in _SKIPS or (condition is not None and condition.type == _SKIPS_WHEN.get(dotted))


def _direct_parameters(code: Lowering, header: Node, indirect: Node | None) -> list[str]:
    """The names that `parametrize` fills itself, so that no fixture of that name runs."""
    names = re.findall(r"\w+", " ".join(strings(code, [header])))
    if indirect is None or indirect.type == "false":
        return names
    through_fixtures = strings(code, [indirect]) or names
    return [name for name in names if name not in through_fixtures]


def strings(code: Lowering, nodes: list[Node]) -> list[str]:
    """The plain strings among some expressions, and in those that are lists or tuples."""
    flat = [item for node in nodes for item in (operands(node) if node.type in ("list", "tuple") else [node])]
    return [text for node in flat if (text := code.source.literal(node))]


def callee_of(node: Node) -> Node:
    """A decorator or an exception, which may be written with arguments or without."""
    return node.children[0] if node.type == "call" else node


def note_stop(code: Lowering, name: str, statement: Node) -> None:
    """`statement` is the first of a function, or at the top level of a module."""
    may_stop = code.text.startswith(_STARTS, statement.start_byte) and statement.type != "block"
    if may_stop and (parts := operands(statement)):
        function = statement.parent and statement.parent.parent
        if _SKIP_CALL.fullmatch(code.qualified(callee_of(parts[0]))) and _is_unconditional(function or statement):
            code.build.note(name, STOPS)


def note_module_stop(code: Lowering) -> None:
    if b"allow_module_level" in code.text or b"SkipTest" in code.text:
        for statement in code.source.root.named_children:
            note_stop(code, MODULE, statement)


def _is_unconditional(node: Node) -> bool:
    """Whether code is in the body of a module or a class. Under any condition a skip counts for nothing."""
    above = around(node, ("module", "block"))
    return not above or not above.parent or above.parent.type == "class_definition"


def note_generators(facts: Facts, text: bytes) -> None:
    """A class with a metaclass may make tests, and so may code that builds a test's name and binds a computed one."""
    holders = {match[1].decode() for match in _METACLASS.finditer(text)} if b"metaclass" in text else set()
    for match in _BUILDS_NAME.finditer(text):  # without its first letter, so that the search is for a literal
        if _STARTS_NAME.match(text, match.start() - 2):
            holders.add(_generator(facts, text, match.start()))
    for name in sorted(holders):
        if name == MODULE or name in facts.outline.shapes:
            facts.outline.notes.setdefault(name, []).append(Note(GENERATES))


def _generator(facts: Facts, text: bytes, position: int) -> str:
    """The top-level class around a built name, else the module; "" if nothing there binds it, or a test does."""
    outer = [
        (each, span)
        for each in facts.declarations
        for span in each.spans
        if each.name != MODULE and span.start_byte <= position < span.end_byte
    ]
    if not outer:
        return MODULE if _BINDS.search(text) else ""
    functions = [(each, span) for each, span in outer if each.kind in ("function", "method")]
    function, span = (functions or outer)[0]
    if function.title.startswith("test") or not _BINDS.search(text, span.start_byte, span.end_byte):
        return ""
    return outer[0][0].name if outer[0][0].kind == "class" else MODULE
