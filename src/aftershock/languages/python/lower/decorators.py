"""What well-known decorators say about a definition."""

import re

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.frameworks.texts import assigned
from aftershock.languages.python.library import ANY_MARK
from aftershock.languages.python.lower.expressions import Expressions
from aftershock.languages.python.lower.skips import is_unconditional
from aftershock.model.facts import MODULE, Trait

_TRAITS = {
    "staticmethod": Trait.STATIC,
    "classmethod": Trait.CLASS_METHOD,
    "abstractmethod": Trait.STUB,
    "overload": Trait.STUB,
    "abstractproperty": Trait.STUB | Trait.PROPERTY,
    "classproperty": Trait.PROPERTY | Trait.CLASS_METHOD,
    **dict.fromkeys(("setter", "getter", "deleter", "reify", "computed_field"), Trait.PROPERTY),
    # These hand back what they were given, with its signature.
    **dict.fromkeys(("override", "final", "contextmanager", "asynccontextmanager", "cache", "lru_cache"), 0),
}
_SKIPS = frozenset({"pytest.mark.skip", "unittest.skip"})
_SKIPS_WHEN = {"pytest.mark.skipif": "true", "unittest.skipIf": "true", "unittest.skipUnless": "false"}


def decorator_traits(code: Expressions, decorators: list[Node]) -> int:
    traits = 0
    for decorator in decorators:
        last = code.qualified(_callee(decorator)).rpartition(".")[2]
        traits |= _TRAITS.get(last, Trait.PROPERTY if last.lower().endswith("property") else Trait.DECORATED)
    return traits


def note_marks(code: Expressions, name: str, marks: list[Node]) -> None:
    """Keep what decorators, or the items of `pytestmark`, tell the test runner."""
    for mark in marks:
        dotted = code.qualified(_callee(mark))
        arguments = operands(mark.children[-1]) if mark.type == "call" else []
        keywords = {code.source.word(a.children[0]): a.children[-1] for a in arguments if a.type == "keyword_argument"}
        if dotted.startswith("pytest.mark.") and is_unconditional(mark):
            code.build.note(name, "mark", dotted.removeprefix("pytest.mark."))
        elif dotted.startswith("pytest.mark.") or name == MODULE:
            code.build.note(name, "mark", ANY_MARK)
        if _always_skips(dotted, arguments, keywords) and is_unconditional(mark):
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
            if len(values) == 1 and is_unconditional(mark):
                note_marks(code, name, values)
            else:
                code.build.note(name, "mark", ANY_MARK)
                note_marks(code, name, [value for value in values if "usefixtures" in code.source.word(value)])


def _always_skips(dotted: str, arguments: list[Node], keywords: dict[str, Node]) -> bool:
    dotted = dotted.replace("unittest.case.", "unittest.")
    condition = next((a for a in arguments if a.type != "keyword_argument"), keywords.get("condition"))
    if dotted == "pytest.mark.xfail":
        return "run" in keywords and keywords["run"].type == "false" and condition is None
    return dotted in _SKIPS or (condition is not None and condition.type == _SKIPS_WHEN.get(dotted))


def _direct_parameters(code: Expressions, header: Node, indirect: Node | None) -> list[str]:
    """The names that `parametrize` fills itself, so that no fixture of that name runs."""
    names = re.findall(r"\w+", " ".join(strings(code, [header])))
    if indirect is None or indirect.type == "false":
        return names
    through_fixtures = strings(code, [indirect]) or names
    return [name for name in names if name not in through_fixtures]


def strings(code: Expressions, nodes: list[Node]) -> list[str]:
    """The plain strings among some expressions, and in those that are lists or tuples."""
    flat = [item for node in nodes for item in (operands(node) if node.type in ("list", "tuple") else [node])]
    return [text for node in flat if (text := code.source.literal(node))]


def _callee(decorator: Node) -> Node:
    return decorator.children[0] if decorator.type == "call" else decorator
