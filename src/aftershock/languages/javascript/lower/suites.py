"""Makes definitions of `describe`, `it` and `test` callbacks, named by their titles.

Facts do not know a file's path, so this goes by the call's shape alone; `collect` looks only at test files.
"""

import re

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.library import CALLS_HELPER, COMPUTED_TITLE, FOCUSED
from aftershock.languages.javascript.lower.functions import first_work, lower_function
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.parser import FUNCTIONS, squeeze, unescape, unwrap
from aftershock.model.facts import HOLDS_TESTS, MODULE, Access, CallKind, Note, Trait

_SUITES = ("describe", "fdescribe", "xdescribe", "context", "xcontext", "suite")
_CASES = ("it", "fit", "xit", "test", "xtest", "specify", "xspecify")
_ROOTS = dict.fromkeys(_SUITES, Trait.SUITE) | dict.fromkeys(_CASES, Trait.CASE)
_MODIFIERS = frozenset(
    {"concurrent", "describe", "each", "failing", "fails", "fixme", "for", "only", "parallel", "runIf", "sequential"}
    | {"serial", "shuffle", "skip", "skipIf", "test", "it", "suite", "todo"}
)
_OFF = frozenset({"skip", "todo", "fixme"})
_OFF_BY_OPTION = re.compile(r"""[{,]\s*["']?(skip|todo)["']?\s*:\s*(true\b|["'`])""")
_OFF_BY_CONDITION = re.compile(r"\.(skipIf\(true\)|runIf\(false\))")
_SKIPS_ITSELF = re.compile(rb"(return )?(this|test|ctx|context)\.(skip|fixme)\((true\b.*|['\"`].*)?\);?")
_FIRST_WORD = re.compile(rb"[\w$]+")
_HELPED = [Note(CALLS_HELPER)]
_IS_TEST = Trait.CASE | Trait.SUITE


def define_test(code: Lowering, call: Node, statement: Node) -> bool:
    """Lower a call that declares a test or a suite. False for any other call."""
    first = _FIRST_WORD.match(code.text, call.start_byte)
    word = first[0].decode() if first else ""
    root = _runner_name(code, word)
    if not root or call.type != "call_expression" or call.children[-1].type != "arguments":
        return False
    modifiers, tables = _modifiers(code, call.children[0])
    arguments = operands(call.children[-1])
    if not arguments or not _MODIFIERS.issuperset(modifiers):
        return False
    callback = next((inner for node in arguments if (inner := unwrap(node)).type in FUNCTIONS), None)
    title, is_computed = _title(code, arguments[0])
    is_text = arguments[0].type in ("string", "template_string")
    if not title or (callback is None and not is_text):
        return False
    traits = Trait.SUITE if {"describe", "suite"} & {*modifiers} else _ROOTS[root]
    options = [code.word(node) for node in arguments if node.type == "object"]
    is_pending = callback is None and len(arguments) == 1
    is_off = root[0] == "x" or _OFF & {*modifiers} or any(map(_OFF_BY_OPTION.search, options))
    if is_off or is_pending or (callback and _skips_itself(code, call, callback)):
        traits |= Trait.SKIPPED
    name = _define(code, title, traits, statement, callback)
    if statement is call:
        code.build.inset(name)
    if is_computed or "each" in modifiers or "for" in modifiers:
        code.build.note(name, COMPUTED_TITLE)
    if (root[0] == "f" or "only" in modifiers) and not is_computed and _is_unconditional(call):
        code.build.note(name, FOCUSED)
    if _is_in_source(code, call):
        code.build.note(MODULE, HOLDS_TESTS)
    _lower(code, name, word, call, callback, tables)
    return True


def note_helper(code: Lowering, call: Node) -> None:
    """Remember that a suite calls a function of the repository's, which may hold tests that several suites share."""
    build, callee = code.build, call.children[0]
    owner = build.declarations.get(build.owner)
    if owner is None or not owner.traits & Trait.SUITE or build.outline.notes.get(owner.name, [])[-1:] == _HELPED:
        return
    word = code.word(callee.children[0] if callee.type == "member_expression" else callee)
    if build.is_bound(word) and not word.startswith(("before", "after")) and word not in ("vi", "jest", "mock"):
        build.note(owner.name, CALLS_HELPER)


def _skips_itself(code: Lowering, call: Node, callback: Node) -> bool:
    """By a condition that always holds, or with its first statement."""
    body = callback.child_by_field_name("body")
    first = body and first_work(body)
    if first and _SKIPS_ITSELF.fullmatch(code.text, first.start_byte, first.end_byte):
        return True
    return bool(_OFF_BY_CONDITION.search(code.word(call.children[0])))


def _is_unconditional(call: Node) -> bool:
    above = call.parent
    while above and above.type in ("expression_statement", "statement_block", "arguments", *FUNCTIONS):
        above = above.parent.parent if above.type == "arguments" and above.parent else above.parent
    return above is not None and above.type == "program"


def _is_in_source(code: Lowering, call: Node) -> bool:
    """Whether it stands under Vitest's `if (import.meta.vitest)`."""
    block = call.parent and call.parent.parent
    guard = block and block.parent and block.parent.child_by_field_name("condition")
    return guard is not None and "import.meta.vitest" in code.word(guard)


def _runner_name(code: Lowering, word: str) -> str:
    """What the runner calls a name, or "" where it is not the runner's."""
    specifier, name = code.imported.get(word, ("", ""))
    if name in _ROOTS:
        return name
    if specifier == "node:test" and name in ("", "default"):
        return "test"
    return word if word in _ROOTS and word not in code.build.outline.signatures else ""


def _modifiers(code: Lowering, callee: Node) -> tuple[list[str], list[Node]]:
    """The words and the arguments in `it.only.each(table)`."""
    modifiers, tables = [], []
    while callee.type in ("member_expression", "call_expression"):
        parts = callee.children
        if callee.type == "member_expression":
            modifiers.append(code.word(parts[-1]))
        else:
            tables += operands(parts[-1]) if parts[-1].type == "arguments" else [parts[-1]]
        callee = parts[0]
    return (modifiers if callee.type == "identifier" else [""]), tables


def _title(code: Lowering, node: Node) -> tuple[str, bool]:
    """The title, and whether only running the file would tell what it really is."""
    literal = code.source.literal(node)
    if literal is not None:
        return (literal, False) if literal else ("<untitled>", True)
    if node.type in FUNCTIONS:
        own = node.child_by_field_name("name")
        return (code.word(own), False) if own else ("<anonymous>", True)
    if node.type != "template_string":
        return squeeze(code.word(node)), True
    pieces = (
        squeeze(code.word(part)) if part.type == "template_substitution" else unescape(code.word(part))
        for part in node.named_children
    )
    return "".join(pieces), True


def _define(code: Lowering, title: str, traits: int, statement: Node, callback: Node | None) -> str:
    build = code.build
    body = callback.child_by_field_name("body") if callback else None
    span = code.source.span(statement, None, code.line((body and first_work(body)) or statement))
    known = build.declarations.get(build.qualify(title))
    is_taken = not known.traits & traits & _IS_TEST if known else not build.prefix and title in code.top_names
    # A suite is often titled after a helper beside it, and the two must stay apart.
    written = f"'{title}'" if is_taken else title
    known = build.declarations.get(build.qualify(written))
    runs = not traits & Trait.SKIPPED or (known is not None and not known.traits & Trait.SKIPPED)
    declaration = build.declarations[build.define(written, "function", span, traits, bind=False)]
    declaration.title = title
    if runs:  # of two tests with one title, one that runs is enough
        declaration.traits &= ~Trait.SKIPPED
    return declaration.name


def _lower(code: Lowering, name: str, root: str, call: Node, callback: Node | None, tables: list[Node]) -> None:
    build, line = code.build, code.line(call)
    key = lower_function(code, callback, name) if callback else ""
    others = [node for node in operands(call.children[-1]) if node.type != "string" and unwrap(node) != callback]
    if tables or others or build.is_bound(root):
        with build.on_construction(name):
            build.name(root, line)  # the repository may have made this `test` itself, with fixtures of its own
            for node in others:
                code.value(node)
            rows = build.union(build.item(code.value(table), Access.ITERATE, line) for table in tables)
            if key and tables:
                cells = build.union((rows, build.item(rows, Access.UNPACK, line)))
                count = len(build.outline.signatures[key].parameters)
                build.call(build.closure(key), [cells] * count, line, (), CallKind.SPREAD)
    owner = build.declarations.get(build.owner)
    if key and owner is not None and owner.name != MODULE and not owner.traits & Trait.SUITE:
        build.call(build.closure(key), (), line, (), CallKind.SPREAD)  # shared tests run for whoever calls their helper
