"""The members that a class lacks, where it has fields or outside bases and all that those supply is known."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from aftershock.diff.breaks.running.code import Code
from aftershock.diff.breaks.running.search import Search
from aftershock.languages.common.syntax.behaviour import Fields
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, Fault, weakest
from aftershock.model.change import Break
from aftershock.model.evaluation import Access, Knowledge, Target
from aftershock.model.facts import ops
from aftershock.model.graph import is_module
from aftershock.model.tree import MAX_SOURCE_BYTES


def breaks(search: Search) -> Iterator[Break]:
    yield from _in_decorators(search)
    lost, paths = _lost(search)
    for path in sorted(paths | {search.graph.path_of(it) for it in search.edited}):
        accesses = [it for it in search.head.code.evaluation(path).accesses if it.knowledge < Knowledge.MIXED]
        stores = {
            (it.source, it.name): it.line for it in reversed(search.head.code.evaluation(path).accesses) if it.is_store
        }
        for access in (it for it in accesses if it.name in lost or (it.source in search.edited and not it.is_store)):
            use = access.source, access.name
            if _is_missing(search, access):
                search.settled.add(use)
                if access.is_store or access.line <= stores.get(use, access.line):
                    yield from _of_access(search, access)
            elif access.name in lost and all(_is_replaced(search, it.id, access.name) for it in access.holders):
                search.settled.add(use)


def _in_decorators(search: Search) -> Iterator[Break]:
    classes, old = search.head.classes, search.base
    new = (it for it in search.edited if search.graph.definitions[it].kind == "class")
    for id in sorted({*search.classes, *new}):
        fields, body, was = classes.fields(id), classes.body(id), search.delta.old_id(id)
        for method, name in fields.checked(body) if fields and body and not classes.is_transformed(id) else ():
            if (user := search.graph.definitions.get(f"{id}.{method}")) and classes.lacks(id, name):
                owner = old.classes.definer(was, name) if old.code.declaration(was) else ""
                missing = f"{owner or id}.{name}"
                fate = search.delta.fate_of(missing) if owner else f"{missing}, which does not exist"
                is_old = not owner and user.id not in search.edited
                item, errors = Break(user.id, missing, user.start_line, f"is for {fate}"), Fault.MEMBER | Fault.CALL
                is_nested = not is_module(search.graph.definitions[id].parent)  # as in a test that expects the error
                yield from search.report(item, RULED_OUT if is_old or is_nested else CERTAIN, errors, is_new=not owner)


def _lost(search: Search) -> tuple[set[str], set[str]]:
    """The names that some class no longer has, and the files that may use them."""
    delta, names, ids, paths = search.delta, set[str](), set[str](), set[str]()
    for id in search.classes:
        old, fields = delta.old_id(id), search.head.classes.fields(id)
        if fields or search.head.code.linked.opaque_bases(id):
            owners = search.base.classes.definers(old).items()
            gone = {name for name, owner in owners if search.head.classes.definer(id, name) != owner}
            names |= gone | {form.format(it) for it in gone for form in (fields.derived if fields else ())}
            ids |= {f"{search.base.classes.definer(old, it)}.{it}" for it in gone}
            if gone and fields and fields.derived:  # no edge leads to what a field brings with it
                paths |= {search.graph.path_of(it) for it in (id, *(edge.source for edge in search.graph.incoming(id)))}
    for path in delta.affected if ids else ():
        if (was := delta.was(delta.old_path(path))) and any(edge.target in ids for edge in was.edges):
            paths.add(path)
    return names, paths


def _is_missing(search: Search, access: Access) -> bool:
    classes, name = search.head.classes, access.name
    below = (it for holder in access.holders if not holder.is_exact for it in search.subclasses(holder.id))
    return (
        all(classes.lacks(it.id, name) for it in access.holders)
        and all(classes.lacks(it, name) and not classes.is_set(it, name) for it in below)
        and all(classes.fields(it.id) or search.head.code.linked.opaque_bases(it.id) for it in access.holders)
    )


def _is_replaced(search: Search, holder: str, name: str) -> bool:
    """Whether another declaration supplies a lost member, or it was a method that overrode a base's."""
    old, new, was = search.base, search.head.classes, search.delta.old_id(holder)
    if new.definer(holder, name) or new.derives(holder, name):
        return True
    is_method = old.code.declaration(was) and old.code.linked.signature(f"{old.classes.definer(was, name)}.{name}")
    return bool(is_method) and name[0] != "_" and new.inherits(holder, name)


def _of_access(search: Search, access: Access) -> Iterator[Break]:
    delta, old, name, holder = search.delta, search.base, access.name, access.holders[0]
    lost = ""
    if old.code.declaration(was := delta.old_id(holder.id)):
        lost = f"{owner}.{name}" if (owner := old.classes.definer(was, name)) else old.classes.derives(was, name)
    if lost:
        doubt = weakest(*(_about_lost(search, access, it, lost) for it in access.holders))
        reason = f"{'sets' if access.is_store else 'uses'} {delta.fate_of(lost)}"
    else:
        is_judged = access.source in search.edited and not access.is_store and len(access.holders) == 1
        doubt = _about_new(search, access, holder) if is_judged else RULED_OUT
        reason = f"uses {holder.id}.{name}, which does not exist"
    item = Break(access.source, lost or f"{holder.id}.{name}", access.line, reason)
    yield from search.report(item, doubt, Fault.MEMBER, [name], is_new=not lost)


def _about_lost(search: Search, access: Access, holder: Target, lost: str) -> Doubt:
    classes, name, path = search.head.classes, access.name, search.graph.path_of(access.source)
    fields, bodies = classes.fields(holder.id) or Fields(), classes.bodies(holder.id)
    if fields.takes_extra(bodies, name):
        return RULED_OUT if access.is_store else "it is kept as an extra field"
    about = weakest(
        search.delta.certainty.about_holder(holder.id, name, is_new=False),
        "the object is of another class" if access.knowledge is Knowledge.OPEN else CERTAIN,
    )
    if fields.is_sealed(bodies) and not fields.added_by:
        return about
    # No code that the base had can stand in for a column, but it may for a default or a mere hint.
    owner, _, title = lost.rpartition(".")
    body = search.base.classes.body(owner)
    was = body.variables.get(title) if body else None
    is_column = bool(was and fields.added_by and (was.calls or "Mapped" in was.annotation or not fields.is_stored))
    if not is_column and (access.is_store or (classes.is_set(holder.id, name) and not holder.is_class)):
        return RULED_OUT
    if access.is_store:
        # A column that is left behind harms nothing, unless it lives on under another name.
        fresh = (
            it for body in bodies for key, it in body.variables.items() if not search.base.classes.definer(owner, key)
        )
        is_renamed = any(it == was for it in fresh) and search.graph.files[path].role == "production"
        return weakest(about, CERTAIN if is_renamed else "the value need not be saved")
    count = partial(_suppliers, search, holder, name)
    if other := search.gains(count, path):
        return f"{other} now sets it"
    is_hint = was and not was.value and not is_column and (fields.is_stored or not classes.fields(holder.id))
    if not is_column and (other := _anywhere(search, name, count, path)):
        return RULED_OUT if is_hint else f"{other} sets it"
    return weakest(about, "other code sets it" if is_hint else CERTAIN)


def _about_new(search: Search, access: Access, holder: Target) -> Doubt:
    classes, name, path = search.head.classes, access.name, search.graph.path_of(access.source)
    fields, bodies = classes.fields(holder.id) or Fields(), classes.bodies(holder.id)
    is_open = fields.takes_extra(bodies, name) or classes.is_set(holder.id, name) or classes.is_transformed(holder.id)
    if is_open or access.knowledge > Knowledge.FLOWED:
        return RULED_OUT
    olds = (it for it in search.base.code.evaluation(search.delta.old_path(path)).accesses if it.name == name)
    was_as_wrong = any(search.base.classes.lacks(it.holders[0].id, name) for it in olds)
    if was_as_wrong or search.delta.certainty.about_holder(holder.id, name, is_new=True):
        return RULED_OUT
    if not fields.is_sealed(bodies) or fields.added_by:
        # Outside code adds to a model or a view too, so a name that the base has anywhere is taken to be known.
        is_ours = classes.fields(holder.id) and not fields.added_by
        if _anywhere(search, name, partial(_suppliers, search, holder, name), path):
            return RULED_OUT
        if not is_ours and _files_with(search.base.code, name):
            return RULED_OUT
        if not is_ours and not (fields.added_by and (access.on_self or holder.is_class)):
            return "a query or another package gives it to the object"
    is_written = access.on_self or (holder.is_exact and access.knowledge is Knowledge.DECLARED)
    return CERTAIN if is_written else "the object is of another class"


def _suppliers(search: Search, holder: Target, name: str, code: Code, path: str) -> int:
    """How often a file may give something a member: by setting it, or for a model, in a query or a relation."""
    classes, fields = search.head.classes, search.head.classes.fields(holder.id)
    steps = [op for block in code.references.facts(path).blocks for op in block.ops]
    count = sum(type(op) is ops.StoreMember and op.name == name for op in steps)
    if count:
        kin = {*classes.ancestry(holder.id).lineage, *search.subclasses(holder.id)}
        stores = [it for it in code.evaluation(path).accesses if it.is_store and it.name == name]
        ours = [it for it in stores if any(each.id in kin and each.is_class >= holder.is_class for each in it.holders)]
        others = [it for it in stores if it not in ours and it.knowledge < Knowledge.OPEN]
        count = len(ours) if holder.is_class else count - len(others)
    if fields and (fields.added_by or fields.reads_annotations) and not holder.is_class:
        count += sum(type(op) is ops.Call and name in op.keywords for op in steps)
    if fields and fields.added_by:
        count += len(re.findall(fields.added_by.replace("{}", re.escape(name)).encode(), code.side.text(path)))
    return count


def _files_with(code: Code, name: str) -> list[str]:
    texts = code.side.revision.tree.read_many(sorted(filter(code.reads, code.linked.files)), MAX_SOURCE_BYTES)
    word = re.compile(rb"(?i)\b%s\b" % re.escape(name.encode()))
    return [path for path, text in texts if text and word.search(text)]


def _anywhere(search: Search, name: str, count: Callable[[Code, str], int], user: str) -> str:
    code = search.head.code
    relevant = (it for it in _files_with(code, name) if code.linked.is_test(user) or not code.linked.is_test(it))
    return next((path for path in relevant if count(code, path)), "")
