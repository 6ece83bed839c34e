"""Makes a component's file export the component.

Where the scripts export none, that is a function, `default`: the markup, which also depends on all that the scripts
do for each instance. Otherwise the markup is the method `$template` of what they export.
"""

import re
from contextlib import nullcontext
from functools import partial
from typing import Final

from msgspec.structs import replace

from aftershock.languages.javascript.lower.components.classes import INSTANCE, lower_decorated
from aftershock.languages.javascript.lower.components.markup import Start, lower_markup, use_components, use_elements
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.markup import Angular, Reader, Svelte, Vue
from aftershock.languages.javascript.syntax.options import props_of
from aftershock.languages.javascript.syntax.parser import Source
from aftershock.model.facts import MODULE, NOTHING, UNKNOWN, Facts, Span, Trait, ops

_DEFAULT: Final = "default"
_TEMPLATE: Final = "$template"
_DECLARING: Final = ("import_", "export_", "empty_")
_STORE: Final = re.compile(r"\$(?!(state|derived|effect|props|bindable|inspect|host)$)\w[\w$]*")


def lower_components(code: Lowering, start: Start) -> None:
    """After the file's statements."""
    markup, end = code.source.markup, len(code.text)
    if markup is None:
        lower_decorated(code, start)
        return
    span = Span(*markup.lines, end, end + 1, markup.lines[0])  # the markup's tokens come after the scripts'
    for specifier, line in markup.loads:
        code.build.load(specifier, line, idle=False)
    (_define_template if isinstance(markup, Angular) else _define_component)(code, start, markup, span)


def read_stores(source: Source, facts: Facts) -> None:
    """In Svelte, `$count` reads the variable `count`."""
    read = set()
    for block in facts.blocks if isinstance(source.markup, Svelte) else ():
        for index, op in enumerate(block.ops):
            if type(op) is ops.Name and _STORE.fullmatch(op.key) and op.key not in facts.outline.symbols:
                block.ops[index] = replace(op, key=op.key[1:])
                read.add(op.key[1:])
    for entry in facts.imports if read else ():
        entry.idle &= entry.key not in read


def _define_component(code: Lowering, start: Start, markup: Reader, span: Span) -> None:
    build, line, exports = code.build, span.start_line, code.build.outline.exports or {}
    for title, node in props_of(code.source) if isinstance(markup, Vue) else ():
        if title and not build.is_bound(title):
            build.define(title, "variable", code.source.span(node))
    own = [it for it in build.declarations.values() if it.parent == MODULE and not it.traits & Trait.TYPE_ONLY]
    holder = build.declarations.get(".".join(exports.get(_DEFAULT, ())))
    shape = holder.name if holder and holder.kind == "class" and markup.has_members else ""
    this = build.receiver if shape else partial(_instance, code, markup, line)
    with build.members(shape) if shape else nullcontext():
        name = build.define(_TEMPLATE if holder else _DEFAULT, "method" if shape else "function", span)
        with build.function(name, ()):
            lower_markup(code, start, markup, this if markup.has_members else None)
            use_components(code, markup)
            this()
            for each in () if markup.has_members else own:
                if each.kind == "variable" or each.title in exports:
                    build.name(each.title, each.spans[0].start_line)
    if any(it.type.endswith("_statement") and not it.type.startswith(_DECLARING) for it in code.source.root.children):
        build.set_up_by_module(name, line)
    if holder:
        with build.on_construction(holder.name):
            build.call(build.closure(name), (), line)
    else:
        build.export(_DEFAULT, (name,))


def _instance(code: Lowering, markup: Reader, line: int) -> int:
    """Where the options are in another file, or are what some function makes."""
    build = code.build
    if markup.script_file:
        return build.call(build.path(build.import_ref(markup.script_file, _DEFAULT, line), line), (), line)
    ref = (build.outline.exports or {}).get(_DEFAULT)
    return build.union((build.call(build.path(ref, line), (), line), UNKNOWN)) if ref else UNKNOWN


def _define_template(code: Lowering, start: Start, markup: Reader, span: Span) -> None:
    """A function, which each component that has this template calls, having put itself in `INSTANCE`."""
    build = code.build
    if markup.pieces or markup.tags:
        with build.function(build.define(_DEFAULT, "function", span), ()):
            lower_markup(code, start, markup, lambda: build.name(INSTANCE, 1))
            use_elements(code, markup)
        build.export(_DEFAULT, (_DEFAULT,))
        build.export(INSTANCE, build.hidden_slot(INSTANCE, NOTHING))
