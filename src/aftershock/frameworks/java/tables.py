"""The tables and columns that JPA and Spring Data map classes to."""

import re
from collections.abc import Iterator

import msgspec

from aftershock.frameworks.scans import Found, Lowered, Scans
from aftershock.languages.common.lower.classes import QUOTE, Annotated, ClassInfo, Code, FieldInfo, Is
from aftershock.languages.common.resolve.nominal.index import classes_in
from aftershock.languages.schema.document import Token, snake_case
from aftershock.languages.schema.queries import MAPPED, name_of
from aftershock.model.wiring import Used

_IS_MAPPED = re.compile(rb"@(Entity|Table)\b")
_TRANSIENT = re.compile(rb"\btransient\b[^;=]{0,200}?(\w+)\s*+[;=]")
_NO_COLUMN = re.compile(r"Transient|Formula|Embedded\w*|\w+To(One|Many)|ElementCollection|MappedCollection|Any")


def _maps(file: Lowered) -> Iterator[Found]:
    if not _IS_MAPPED.search(file.source):
        return
    classes = {info.key: info for info in classes_in(file.facts.outline)}
    transient = {name.decode() for name in _TRANSIENT.findall(file.source)}
    for body in msgspec.msgpack.decode(file.facts.code, type=Code).bodies:
        info = classes[body.holder]
        table = _name(info, "Table") or (snake_case(info.key) if info.annotation("Entity") else "")
        if not table or body.name in transient or (info.parents and not info.annotation("Table")):
            continue  # a subclass may share its parent's table
        member = info.methods[body.name][body.overload] if body.signature else info.fields.get(body.name)
        written = _name(member, "Column") or _joined(member) if member else ""
        column = written or (body.name if isinstance(member, FieldInfo) and _is_implied(info, member) else "")
        if column or (not body.name and body.definition == info.definition):
            path = tuple(name_of(Token(snake_case(it))) for it in (table, column) if it)
            # How a name of several words is stored is a matter of settings.
            doubt = "it is stored under another name" if snake_case(column) != column.lower() else ""
            yield Found(body.definition, body.line, Used(MAPPED, path, doubt=doubt, is_likely=not written, anchor=1))


def _name(annotated: Annotated, kind: str) -> str:
    values = found.values if (found := annotated.annotation(kind)) else {}
    parts = next((it[0] for key in ("name", "value") if (it := values.get(key))), ())
    is_plain = len(parts) == 1 and parts[0].startswith(QUOTE) and "table" not in values
    return parts[0].strip('"\\`') if is_plain else ""


def _joined(member: Annotated) -> str:
    """The column of a collection is in the other table."""
    return _name(member, "JoinColumn") if member.annotation("ManyToOne", "OneToOne") else ""


def _is_implied(info: ClassInfo, field: FieldInfo) -> bool:
    """Whether a field is stored in the column of its own name."""
    is_named = any(it.values.keys() & {"name", "value", "table"} for it in field.annotations if it.simple == "Column")
    is_by_getters = any(method.annotation("Id", "Column") for method in info.all_methods())
    is_other = any(_NO_COLUMN.fullmatch(it.simple) for it in field.annotations)
    return not (field.flags & Is.STATIC or is_named or is_by_getters or is_other)


RULES = (Scans(_maps),)
