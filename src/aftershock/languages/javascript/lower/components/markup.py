"""Lowers markup, as the code that its `Reader` wrote for it, within the file's own definitions."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Final

from msgspec.structs import replace
from tree_sitter import Node

from aftershock.languages.common.nesting import TooDeepError
from aftershock.languages.javascript.lower.lowering import Lowering, declared_names
from aftershock.languages.javascript.syntax.markup.reader import Reader
from aftershock.languages.javascript.syntax.parser import FUNCTIONS, Source, accepts, bound_names
from aftershock.model.facts import CallKind
from aftershock.model.wiring import Lookup, Namespace, Used

Start = Callable[[Source], Lowering]
"""Makes the state for lowering some source."""

COMPONENT: Final = Namespace("component", Lookup.EXACT, is_closed=False)
"""What an application registers for all its markup: by a tag in `PascalCase`, or a directive as `vName`."""
ELEMENT: Final = Namespace("element", Lookup.EXACT, is_closed=False)
"""By selector, with the inputs as its members."""
PIPE: Final = Namespace("pipe", Lookup.EXACT, is_closed=False)

_OWN_PIPES: Final = re.compile("async|currency|date|json|keyvalue|(lower|upper|title)case|number|percent|slice")
_OWN_PROPERTIES: Final = re.compile(r"id|title|hidden|class|style|ng[A-Z]\w*|form[A-Z]\w*|.*\W.*")
_MAX_LOCALS: Final = 2000


def lower_markup(code: Lowering, start: Start, markup: Reader, this: Callable[[], int] | None = None) -> None:
    """With `this`, the names that it does not bind are members of that value."""
    build, count = code.build, len(code.build.declarations)
    inner = start(source := _parsed(markup, has_members=this is not None))
    inner.build = inner.sites.build = build
    inner.imported.update(code.imported)
    with build.block(), inner.with_this(this or code.this):
        inner.statements(source.root)
    for word, line in markup.unread.items():
        if this:
            build.member(this(), word, line, CallKind.GUARDED)
        elif build.is_bound(word):
            build.name(word, line, CallKind.GUARDED)
    for each in islice(reversed(build.declarations.values()), len(build.declarations) - count):
        each.spans[:] = [replace(it, start_byte=-1, end_byte=-1) for it in each.spans]  # none of the file's tokens


def use_components(code: Lowering, markup: Reader) -> None:
    """A tag means a variable of the script, or else what the build or the application knows by that name."""
    build = code.build
    for name, line, _ in markup.tags:
        variable = next(filter(build.is_bound, (name, name[0].lower() + name[1:])), "")
        build.call(build.name(variable or name, line), (), line, (), CallKind.SPREAD)
        if not variable:
            build.report(Used(COMPONENT, (name,)), line)


def use_elements(code: Lowering, markup: Reader) -> None:
    for name, line, bound in markup.tags:
        code.build.report(Used(ELEMENT, (name,)), line)
        for each in (it for it in bound if not _OWN_PROPERTIES.fullmatch(it)):
            code.build.report(Used(ELEMENT, (name, each), doubt="a directive or a custom element takes it"), line)
    for name, line, _ in markup.pipes:
        code.build.report(Used(PIPE, (name,), is_optional=bool(_OWN_PIPES.fullmatch(name))), line)


def _parsed(markup: Reader, *, has_members: bool) -> Source:
    """Without the pieces that the grammar rejects, since a dialect may allow more than we know."""
    dialect = markup.markup_dialect or markup.dialect
    source = Source(dialect, markup.program().encode())
    if source.root.has_error:
        source = Source(dialect, markup.program(partial(accepts, dialect)).encode())
    parts, at = list[bytes](), 0
    for node, is_set in _free_names(source) if has_members else ():
        if (name := source.word(node)) != "globalThis" and not markup.NOT_MEMBERS.fullmatch(name):
            # Markup cannot make a member by setting it, so that too is a use.
            member = f"globalThis(this.{name}).{name}" if is_set else f"this.{name}"
            parts += (
                source.text[at : node.start_byte],
                (member if node.type == "identifier" else f"{name}: {member}").encode(),
            )
            at = node.end_byte
    return Source(dialect, b"".join((*parts, source.text[at:]))) if parts else source


def _free_names(source: Source) -> Iterator[tuple[Node, bool]]:
    """In order, each with whether it is assigned to."""
    targets = set()
    pending = [(source.root, frozenset[str]())]
    while pending:
        node, bound = pending.pop()
        kind = node.type
        if kind in ("identifier", "shorthand_property_identifier") and source.word(node) not in bound:
            yield node, node.id in targets
        elif kind == "assignment_expression":
            targets.add(node.children[0].id)
        elif kind in ("program", "statement_block"):
            bound = bound.union(declared_names(source, node))
        elif kind in FUNCTIONS or kind == "for_in_statement":
            taken = (it for field in ("parameters", "parameter", "left") for it in node.children_by_field_name(field))
            bound = bound.union(source.word(name) for each in taken for name in bound_names(each))
        if len(bound) > _MAX_LOCALS:
            raise TooDeepError
        pending += ((child, bound) for child in reversed(node.named_children))
