"""Finds the Python code that makes names at run time, and the code that expects a use to fail."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.caveats import (
    ANY_CLASS,
    CERTAIN,
    MODULES,
    RULED_OUT,
    CaveatReader,
    Caveats,
    Excuse,
    Fault,
)
from aftershock.languages.common.syntax.trees import around, has_child, operands, within
from aftershock.languages.python.syntax.parser import Source
from aftershock.model.facts import MODULE

_FAULTS: Final = {
    "ImportError": Fault.IMPORT,
    "ModuleNotFoundError": Fault.IMPORT,
    "NameError": Fault.NAME,
    "AttributeError": Fault.MEMBER,
    "TypeError": Fault.CALL,
}
_CATCH_ALL: Final = frozenset({"Exception", "BaseException"})
_EXPECTS: Final = re.compile(r"\w*raises\w*", re.IGNORECASE)
_LENIENT_MOCK: Final = ("create=True", "raising=False")
_IMPLICIT: Final = frozenset(
    {"_", "True", "False", "None", "WindowsError", "copyright", "credits", "license", "reveal_type", "get_ipython"}
    | {"mro", "register", "with_traceback", "add_note"}
)
_MANGLED: Final = re.compile(r"_[A-Za-z]\w*__\w+")
_MUTATORS: Final = frozenset({"update", "setdefault", "__setitem__", "append", "insert", "extend"})
_ONLY_READS: Final = frozenset({"format_map", "sorted", "list", "set", "dict", "len", "print", "getattr", "hasattr"})
_IMPORT_STATE: Final = frozenset({"sys.modules", "sys.meta_path", "sys.path", "__path__"})
_THIS_MODULE: Final = "sys.modules[__name__]"
_ENVIRONMENT: Final = re.compile(
    r"version_info|hexversion|platform|PY\w*\d\w*|(?i:is_?py\w*|\w*python\w*|\w*windows\w*)"
)


def caveats(suffix: str, raw: bytes) -> Caveats:
    return _Reader(Source(suffix, raw)).read()


class _Reader(CaveatReader):
    def __init__(self, source: Source) -> None:
        super().__init__(source, Caveats(implicit=_IMPLICIT, builtins="builtins"))
        self.source = source
        self.probes: set[str] = set()
        """Each `holder.name` whose existence the file tests."""
        self.attributes: dict[str, list[Node]] = defaultdict(list)
        self.classes: set[str] = set()
        self.is_lazy = False
        """Whether annotations are never evaluated."""

    def read(self) -> Caveats:
        for node in within(self.source.root):
            if handler := _HANDLERS.get(node.type):
                handler(self, node)
        for node in (node for probe in sorted(self.probes) for node in self.attributes.get(probe, ())):
            self._excuse(Fault.MEMBER, node, name=self.source.field(node, "attribute"))
        self.found.dynamic_names = [
            each if each.holder in self.classes or each.holder.startswith("<") else each._replace(holder=ANY_CLASS)
            for each in self.found.dynamic_names
        ]
        return self.found

    # Expected failures

    def _try(self, node: Node) -> None:
        body, *clauses = operands(node)
        for clause in (each for each in clauses if each.type == "except_clause"):
            *caught, block = operands(clause)
            if not has_child(block, "raise_statement"):
                self._catch(body, self._errors(caught) if caught else {"BaseException"}, clause)

    def _catch(self, body: Node, errors: set[str], where: Node) -> None:
        """A handler of several errors, or of bad arguments, is seldom there for the sake of a missing name."""
        if errors & _CATCH_ALL:
            self._excuse(Fault.IMPORT, body)
        for error in sorted(errors):
            self._excuse(Fault.RAISED, body, name=error)
        for fault in (_FAULTS[error] for error in sorted(errors & _FAULTS.keys())):
            is_meant = fault is Fault.IMPORT or (fault is not Fault.CALL and errors <= _FAULTS.keys() - {"TypeError"})
            doubt = f"its failure is meant to be caught, at line {self.source.line(where)}"
            self._excuse(fault, body, RULED_OUT if is_meant else doubt)

    def _expect(self, call: Node, name: str, arguments: list[Node]) -> None:
        outer = around(call, {"with_item", "block"})
        statement = around(outer, {"with_statement"}) if outer and outer.type == "with_item" else None
        if name == "suppress":
            if statement:
                self._catch(statement, self._errors(arguments), call)
            return
        errors = self._errors(arguments[:1])
        for error in sorted(errors):
            self._excuse(Fault.RAISED, statement or call, name=error)
        for error in sorted(_FAULTS.keys() if errors & _CATCH_ALL else errors & _FAULTS.keys()):
            self._excuse(_FAULTS[error], statement or call)

    def _errors(self, nodes: Iterable[Node]) -> set[str]:
        parts = (operands(node)[0] if node.type == "as_pattern" else node for node in nodes)
        return {word for part in parts for word in self._words(part)}

    def _probe(self, call: Node, holder: Node, name: str) -> None:
        self.probes.add(f"{self.source.word(holder)}.{name}")
        self._excuse(Fault.MEMBER, around(call, {"function_definition"}) or call, name=name)

    def _comparison(self, node: Node) -> None:
        first, *others = operands(node)
        name = self.source.literal(first)
        if name and others and self.source.word(others[0]) in ("globals()", "locals()", "vars()", "dir()"):
            self.found.excuses.append(Excuse(Fault.NAME, 1, sys.maxsize, name=name))

    def _if(self, node: Node) -> None:
        test, body, *_ = operands(node)
        words = self._words(test)
        if "TYPE_CHECKING" in words:
            self._excuse(Fault.ABSENCE, body, CERTAIN, "no type checker reads it")
        elif any(map(_ENVIRONMENT.fullmatch, words)) or (
            "__name__" in words and "__main__" not in self.source.word(test)
        ):
            doubt = f"the test at line {self.source.line(test)} keeps it for another environment"
            self._excuse(Fault.ABSENCE, node, CERTAIN, doubt)

    def _annotation(self, node: Node) -> None:
        """One that is never evaluated need not be defined."""
        statement = node.parent
        is_local = statement and statement.type == "assignment" and around(node, {"function_definition"})
        for part in within(node):
            if part.type == "string_content" or (part.type == "identifier" and (self.is_lazy or is_local)):
                for name in re.findall(r"\w+", self.source.word(part)):
                    self._excuse(Fault.NAME | Fault.MEMBER, node, CERTAIN, name=name)

    def _generic(self, node: Node) -> None:
        """The parameters of a generic function or class are names within it."""
        parent = node.parent
        owner = parent if parent and parent.type.endswith("_definition") else around(node, {"type_alias_statement"})
        for name in sorted(self._words(node)) if owner else ():
            self._excuse(Fault.NAME, owner or node, name=name)

    def _future(self, node: Node) -> None:
        self.is_lazy |= "annotations" in self._words(node)

    # Names made at run time

    def _call(self, node: Node) -> None:
        callee, given = node.children[0], node.children[-1]
        name = "".join(self.source.dotted(callee)[-1:])
        arguments = operands(given) if given.type == "argument_list" else []
        spelled = self.source.literal(arguments[1]) if len(arguments) > 1 else None
        if name == "suppress" or _EXPECTS.fullmatch(name):
            self._expect(node, name, arguments)
        elif any(self.source.word(each).startswith(_LENIENT_MOCK) for each in arguments[1:]):
            self._excuse(Fault.MEMBER, node)
            user = around(node, {"decorated_definition", "function_definition"}) or node
            for made in filter(None, map(self.source.literal, arguments[:2])):  # the mock makes it for what follows
                self._excuse(Fault.MEMBER, user, name=made.rpartition(".")[2])
        elif spelled and (name == "hasattr" or (name == "getattr" and len(arguments) > 2)):
            self._probe(node, arguments[0], spelled)
        elif name in ("setattr", "__setattr__") and len(arguments) == 3:
            self._make(self._holder(arguments[0]), node, spelled)
        elif name == "__setattr__" and len(arguments) == 2:
            self._make(self._class_around(node), node, self.source.literal(arguments[0]))
        elif name == "isinstance" and len(arguments) == 2:  # the classes are read like an annotation
            for part in (each for each in within(arguments[1]) if each.type == "string_content"):
                self._excuse(Fault.NAME, node, name=self.source.word(part))
        elif self._is_told_the_module(node, arguments):
            self._make(MODULE, node)
            self._make(MODULES, node)
        elif callee.type != "identifier":
            return
        elif name == "vars" and arguments:
            self._namespace(self._holder(arguments[0]), node, escapes=False)
        elif name == "globals":
            self._namespace(MODULE, node, escapes=True)
        elif name in ("locals", "vars") and (scope := self._scope(node)):
            self._namespace(scope, node, escapes=True)
        elif name == "exec" and len(arguments) == 1 and (scope := self._scope(node)):
            self._make(scope, node)

    def _is_told_the_module(self, call: Node, arguments: list[Node]) -> bool:
        """A top-level call that is given `__name__`, and whose result is dropped, does something to the module."""
        is_statement = call.parent is not None and call.parent.type == "expression_statement"
        is_named = is_statement and any(self.source.word(each) == "__name__" for each in arguments)
        return is_named and self._scope(call) == MODULE and self.source.word(call.children[0]) not in _ONLY_READS

    def _decorator(self, node: Node) -> None:
        if "global_enum" in self._words(node):
            self._make(MODULE, node)

    def _attribute(self, node: Node) -> None:
        text = self.source.word(node)
        self.attributes[text].append(node)
        if _MANGLED.fullmatch(name := self.source.field(node, "attribute")):
            self._excuse(Fault.MEMBER, node, CERTAIN, name=name)
        if text.endswith(".__dict__"):
            holder = self._holder(node.children[0])
            self._namespace(holder, node, escapes=holder == MODULE)
        elif text == "sys.modules" and node.parent and self.source.word(node.parent) == _THIS_MODULE:
            if not _only_read(self.source, node.parent):
                self._make(MODULE, node)
        elif text in _IMPORT_STATE:
            self._namespace(MODULES, node, escapes=False)

    def _identifier(self, node: Node) -> None:
        if self.source.word(node) == "__path__":
            self._namespace(MODULES, node, escapes=False)

    def _namespace(self, holder: str, node: Node, *, escapes: bool) -> None:
        """`node` is a table of names. With `escapes`, whoever is handed it is taken to write to it."""
        parent = node.parent
        if parent is None:
            return
        if parent.type == "subscript" and parent.children[0] == node:
            if _is_target(parent):
                self._make(holder, node, None if holder == MODULES else self.source.literal(operands(parent)[-1]))
        elif parent.type == "attribute":
            if self.source.field(parent, "attribute") in _MUTATORS:
                self._make(holder, node)
        elif _is_target(node) or (escapes and not _only_read(self.source, node)):
            self._make(holder, node)

    def _assignment(self, node: Node) -> None:
        if self.source.field(node, "left") == "__slots__":
            for name in (self.source.literal(part) for part in within(node) if part.type == "string"):
                self._make(self._class_around(node), node, name)

    def _holder(self, node: Node) -> str:
        text = self.source.word(node)
        if text in ("self", "cls", "type(self)", "self.__class__"):
            return self._class_around(node)
        return MODULE if text == _THIS_MODULE else text if node.type == "identifier" else ANY_CLASS

    def _scope(self, node: Node) -> str:
        """The module or class in whose own body something is; "" in a function."""
        outer = around(node, {"function_definition", "lambda", "class_definition"})
        return MODULE if outer is None else self.source.field(outer, "name") if outer.type == "class_definition" else ""

    def _class_around(self, node: Node) -> str:
        outer = around(node, {"class_definition"})
        return self.source.field(outer, "name") if outer else ANY_CLASS

    def _class(self, node: Node) -> None:
        self.classes.add(self.source.field(node, "name"))

    def _string(self, node: Node) -> None:
        if (text := self.source.literal(node)) and (name := text.rpartition(".")[2]).isidentifier():
            self.found.strings.add(name)

    def _words(self, node: Node) -> set[str]:
        return {self.source.word(part) for part in within(node) if part.type == "identifier"}


def _is_target(node: Node) -> bool:
    parent = node.parent
    return parent is not None and parent.type.endswith("assignment") and parent.children[0] == node


def _only_read(source: Source, node: Node) -> bool:
    """Whether an expression is not kept, replaced, or handed to code that may write to it."""
    parent = node.parent
    if parent is None or parent.type == "attribute":
        return parent is None or not (_is_target(parent) or source.word(parent).endswith(".__dict__"))
    if parent.type == "argument_list" and parent.parent:
        return "".join(source.dotted(parent.parent.children[0])[-1:]) in _ONLY_READS
    return parent.type not in ("assignment", "keyword_argument", "return_statement", "named_expression")


_HANDLERS: Final = {
    "try_statement": _Reader._try,
    "if_statement": _Reader._if,
    "comparison_operator": _Reader._comparison,
    "type": _Reader._annotation,
    "future_import_statement": _Reader._future,
    "type_parameter": _Reader._generic,
    "decorator": _Reader._decorator,
    "call": _Reader._call,
    "attribute": _Reader._attribute,
    "identifier": _Reader._identifier,
    "assignment": _Reader._assignment,
    "class_definition": _Reader._class,
    "string": _Reader._string,
}
