"""Prisma's client: the fields that a query's arguments name, those read of its result, and its types and enums."""

import re
from collections.abc import Callable, Iterator, Sequence

from aftershock.frameworks.rules import call
from aftershock.frameworks.scans import Found, Lowered, Scans
from aftershock.frameworks.schemas.trails import Trail, Trails
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression, Syntax
from aftershock.languages.schema.prisma import PRISMA
from aftershock.model.wiring import Declared, Used
from aftershock.model.wiring.text import HOLE

_FINDS = ("findMany", "findFirst", "findFirstOrThrow", "findUnique", "findUniqueOrThrow")
_WRITES = ("create", "update", "upsert", "delete", "createManyAndReturn", "updateManyAndReturn")
_OTHERS = ("createMany", "updateMany", "deleteMany", "count", "aggregate", "groupBy")
_CLIENT = re.compile(r"prisma(Service|Client)?(\(\))?(\.(client|db))?\s*[?!]?\.\s*[\w$]+\Z", re.IGNORECASE)
_MAY_BE_CLIENT = re.compile(r"prisma|db|database|client|\b(tx|trx|transaction|this)\b", re.IGNORECASE)
_MODEL = re.compile(r"(?<!\bquery)[?!\s]*\.\s*([a-zA-Z]\w*)\Z")
"""Drizzle's client has `query.users.findMany` too."""
_GENERATED = re.compile(
    r"(@prisma/client|(generated|\.prisma)/(prisma|client)|prisma/(generated|client))\b(?!/runtime)"
)
_OF_MODEL = re.compile(r"(\w+?)(Unchecked)?(Where|Create|Update|Select|Include|OrderBy|GetPayload|Find)\w*")
_MAX_DEPTH = 24
_Follows = Callable[[Expression], bool]
"""Whether to look at what a variable is set to, or at the objects that a call is given."""
_ONLY_READS = {*_FINDS, *_WRITES, *_OTHERS, "if", "log", "debug", "stringify", "keys", "entries", "freeze"}
_PART = r"(?:\.(?:where|data|select|include|orderBy|create|update))*"
_DELETED = re.compile(r"\bdelete\b[^;\n]*[.\"'](\w+)|(\w+)(?::\s*\w+)?,(?=[\w\s,:]*\.\.\.\w+\s*\}\s*=)")

# A query is a grammar, whose states are these. In each, a key is either one of Prisma's own or a field.
_ARGUMENTS, _FILTER, _COMPARISON, _SELECTION, _ORDER, _DATA, _WRITE, _NAMES = range(8)
_OWN_KEYS: dict[int, dict[str, int | None]] = {
    _ARGUMENTS: {
        **dict.fromkeys(("where", "cursor", "having"), _FILTER),
        **dict.fromkeys(("select", "include", "omit", "_count", "_sum", "_avg", "_min", "_max"), _SELECTION),
        **dict.fromkeys(("data", "create", "update"), _DATA),
        **dict.fromkeys(("distinct", "by"), _NAMES),
        "orderBy": _ORDER,
    },
    _FILTER: dict.fromkeys(("AND", "OR", "NOT"), _FILTER),
    _COMPARISON: {
        **dict.fromkeys(("AND", "OR", "NOT", "is", "isNot", "some", "every", "none"), _FILTER),
        **dict.fromkeys(("equals", "not", "in", "notIn", "has", "hasSome", "hasEvery"), _COMPARISON),
        **dict.fromkeys(("isEmpty", "isSet")),
    },
    _SELECTION: {"_count": _ARGUMENTS},
    _ORDER: dict.fromkeys(("sort", "nulls")),
    _WRITE: {
        **dict.fromkeys(("connect", "disconnect", "delete", "deleteMany", "set", "push"), _COMPARISON),
        **dict.fromkeys(("connectOrCreate", "upsert", "createMany", "updateMany", "update"), _ARGUMENTS),
        "create": _DATA,
    },
}
_AFTER_FIELD = {_FILTER: _COMPARISON, _COMPARISON: _COMPARISON, _SELECTION: _ARGUMENTS, _ORDER: _ORDER, _DATA: _WRITE}
_PAGING = {"take", "skip", "skipDuplicates", "limit", "relationLoadStrategy"}


def _queries(site: Site) -> None:
    """Another library's call can look like one, so unless the client is named, the keys must be Prisma's."""
    receiver, argument = site.expression.receiver_code, site.argument(0)
    model, is_named = _MODEL.search(receiver), bool(_CLIENT.search(receiver))
    keys = _keys(argument)
    is_shaped = site.name in _FINDS or (keys and keys <= _OWN_KEYS[_ARGUMENTS].keys() | _PAGING)
    if not model or not (is_named or (is_shaped and not receiver.endswith(f"this.{model[1]}"))):
        return
    doubt = "" if _MAY_BE_CLIENT.search(receiver, 0, model.start()) else "it calls another library"
    is_likely = not is_named and site.name not in _FINDS
    site.report(Used(PRISMA, (model[1],), doubt=doubt, anchor=int(not is_named)))

    def named(follows: _Follows) -> list[tuple[tuple[str, ...], int]]:
        return [*_named_in(argument, _ARGUMENTS, (model[1],), _MAX_DEPTH, follows)]

    # An object in a variable may be altered before it is passed, so of its keys only a loss counts.
    in_place = {*named(lambda _: False)}
    intact = {*named(lambda it: it.syntax is Syntax.NAME and not _may_lose_keys(it, site))}
    for found in named(lambda _: True):
        unless = doubt or ("" if found in intact else "the key is stripped first")
        used = Used(PRISMA, found[0], doubt=unless, is_likely=is_likely or found not in in_place, anchor=1)
        site.file.report(used, found[1])


def _may_lose_keys(variable: Expression, site: Site) -> bool:
    """Whether a key is deleted from it, or it is given to a helper, that may come before the query."""
    lines, name = site.file.text.split(b"\n"), re.escape(variable.name)
    first = min((it.line for it in variable.assigned), default=1)
    code = b"\n".join(lines if variable.ref else lines[first - 1 : variable.line]).decode(errors="replace")
    passed = (
        rf"(?<![\w$])([\w$]++)(?:<[^()]*>)?\((?:[^()]|\([^()]*+\)){{0,400}}?(?<![\w$.]){name}{_PART}(?:\s*[,)}}]| as )"
    )
    return bool(re.search(rf"delete \(?{name}\b", code) or {*re.findall(passed, code)} - _ONLY_READS)


def _named_in(
    value: Expression, state: int, path: tuple[str, ...], depth: int, follows: _Follows
) -> Iterator[tuple[tuple[str, ...], int]]:
    for each in _values(value, follows) if depth else ():
        if state in (_COMPARISON, _WRITE, _NAMES) and each.literal and each.literal.isidentifier():
            yield (*path, each.literal), each.line  # it may be an enum's value
        for entry in each.entries if each.syntax is Syntax.MAP else ():
            key, after = entry.keyword, _OWN_KEYS.get(state, {}).get(entry.keyword)
            if (state, key) == (_WRITE, "update") and _keys(entry).isdisjoint(("where", "data")):
                after = _DATA
            elif (state, key) == (_WRITE, "update") and "where" not in _keys(entry):
                continue  # its `data` may be a field
            if after is not None:
                yield from _named_in(entry, after, path, depth - 1, follows)
            elif state in _AFTER_FIELD and key not in _OWN_KEYS.get(state, ()) and key.isidentifier() and key[0] != "_":
                yield (*path, key), entry.line
                yield from _named_in(entry, _AFTER_FIELD[state], (*path, key), depth - 1, follows)


def _keys(value: Expression) -> set[str]:
    return {entry.keyword for each in _values(value) if each.syntax is Syntax.MAP for entry in each.entries}


def _values(expression: Expression, follows: _Follows = lambda it: it.syntax is Syntax.NAME) -> Iterator[Expression]:
    """What it may be or list, and what is spread in that."""
    pending = [expression]
    for each in pending:
        if len(pending) > 64 + len(expression.parts):
            return
        if each.syntax in (Syntax.LIST, Syntax.CHOICE, Syntax.FALLBACK, Syntax.SPREAD):
            pending += each.parts[-1:] if each.syntax is Syntax.FALLBACK else each.parts
        elif each.syntax is Syntax.NAME:
            # Only an object: a string that a constant holds is found where it is written out.
            is_followed = each.is_fixed and each.assigned and follows(each)
            pending += [it for it in each.assigned if it.syntax is not Syntax.STRING] if is_followed else ()
        elif each.syntax is Syntax.CALL:
            pending += (it for it in each.arguments if it.syntax is not Syntax.STRING and follows(each))
        else:
            yield each
            pending += (it for it in each.parts if it.syntax is Syntax.SPREAD) if each.syntax is Syntax.MAP else ()


def _extends(site: Site) -> None:
    """An extension can give a model computed fields. It can also take keys out of a query, as middleware can."""
    for found in _DELETED.finditer(site.argument(0).code):
        site.report(Declared(PRISMA, found[1] or found[2], HOLE))
    for model in site.argument(0).option("result").entries:
        for field in model.entries if model.syntax is Syntax.MAP else ():
            site.report(Declared(PRISMA, field.keyword, HOLE))


class _Client(Trails):
    def imported(self, specifier: str, name: str) -> Trail | None:
        is_ours = _GENERATED.search(specifier) and not name.startswith(("PrismaClient", "default"))
        return Trail((name,) if name not in ("", "$Enums") else ()) if is_ours else None

    def returned(self, callee: Sequence[str]) -> Trail | None:
        is_query = len(callee) == 3 and callee[2] in (*_FINDS, *_WRITES) and _MAY_BE_CLIENT.search(callee[0])
        return Trail((callee[1],), is_named=False) if is_query else None


def _reads(file: Lowered) -> Iterator[Found]:
    if not re.search(rb"risma|\.find(Many|First|Unique)", file.source):
        return
    reads = _Client(file.facts).reads()
    given = {
        it.trail.path[-1] for it in reads if it.is_stored and it.trail.path
    }  # code may add a member of its own to a result
    for owner, line, trail, _, _ in reads:
        path = trail.path
        if path[:1] == ("Prisma",):  # the types that are generated for a model
            path = tuple(found[1] for name in path[1:2] if (found := _OF_MODEL.fullmatch(name)))
        if path and given.isdisjoint(path):
            yield Found(owner, line, Used(PRISMA, path, is_likely=True))


RULES = (
    call(" ".join((*_FINDS, *_WRITES, *_OTHERS)), _queries),
    call("$extends $use defineExtension", _extends),
    Scans(_reads),
)
