"""The names that are read where they have no value, being bound for type checkers only, later, or on a condition."""

from collections.abc import Iterator

from aftershock.diff.breaks.references import importer
from aftershock.diff.breaks.running.search import Search
from aftershock.languages.common.syntax.behaviour import Bindings, Lack, Unbound
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, Fault, weakest
from aftershock.model.change import Break
from aftershock.model.graph import module_id

_REASONS = {
    Lack.ERASED: "which only a type checker sees, at line {}",
    Lack.LATE: "which has no value until line {}",
    Lack.CONDITIONAL: "which is now imported only on a condition, at line {}",
}


def breaks(search: Search) -> Iterator[Break]:
    for path in search.paths:
        now, old = search.head.code.behaviour(path).bindings(), search.delta.old_path(path)
        if now.unbound or now.erased:
            was = search.base.code.behaviour(old).bindings() if search.base.code.reads(old) else Bindings((), (), ())
            known = {(it.name, it.lack, it.is_evaluated) for it in was.unbound}
            for use in now.unbound:
                if (use.name, use.lack, use.is_evaluated) not in known:
                    yield from _of_use(search, path, use, is_moved=use.name in was.imported)
            if erased := {*now.erased} - {*was.erased}:
                yield from _of_importers(search, path, erased)


def _of_use(search: Search, path: str, use: Unbound, *, is_moved: bool) -> Iterator[Break]:
    user, certainty = search.definition_at(path, use.line), search.delta.certainty
    doubt: Doubt = CERTAIN
    if not use.is_evaluated:
        holder = search.graph.definitions.get(user.parent)
        is_field = (
            is_moved and use.lack is Lack.ERASED and user.kind == "variable" and holder and holder.kind == "class"
        )
        fields = search.head.classes.fields(user.parent) if is_field else None
        if fields and fields.reads_annotations:
            reason = f"is annotated with {use.name}, {_REASONS[use.lack].format(use.bound_at)}"
            yield Break(user.id, use.name, use.line, reason, doubt="the class is rebuilt where that name is known")
        return
    if use.in_annotation and search.head.code.behaviour(path).defers_annotations(search.head.code.manifests):
        return
    if use.lack is Lack.CONDITIONAL:
        doubt = "the condition holds wherever this runs" if is_moved else RULED_OUT
    if doubt is not None:
        made = certainty.about_holder(path, use.name, is_new=True) or certainty.about_outsiders(path, path, use.name)
        item = Break(user.id, use.name, use.line, f"uses {use.name}, {_REASONS[use.lack].format(use.bound_at)}")
        yield from search.report(item, weakest(doubt, made), Fault.NAME, [use.name], is_new=True)


def _of_importers(search: Search, module: str, names: set[str]) -> Iterator[Break]:
    code = search.head.code
    if code.linked.symbols(module, code.semantics.missing_member_method):  # which imports them on demand
        return
    paths = {search.graph.path_of(edge.source) for edge in search.graph.incoming(module_id(module))}
    for path in filter(code.reads, sorted(paths)):
        for entry in code.references.facts(path).imports:
            is_taken = (
                entry.name in names and not entry.type_only and code.linked.target(path, entry.specifier) == module
            )
            if is_taken and not code.linked.submodules(module).get(entry.name):
                reason = f"imports {entry.name}, which only a type checker sees in {module}"
                item = Break(importer(path, entry), f"{module}::{entry.name}", entry.line, reason)
                doubt = search.delta.certainty.about_holder(module, entry.name, is_new=True)
                yield from search.report(item, doubt, Fault.IMPORT, [entry.name], is_new=False)
