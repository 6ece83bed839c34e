"""What a repository's classes offer to other repositories, and what they take from them.

A file is a module that stands for its class, so `a.b.C.()` is an instance and `a.b.C.().m` its method.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from aftershock.languages.java.lower import declared
from aftershock.languages.java.lower.code import Op, Tree
from aftershock.languages.java.lower.declared import CONSTRUCTOR, Is, MethodInfo
from aftershock.languages.java.project.layout import is_standard
from aftershock.languages.java.resolve.members import Members
from aftershock.languages.java.resolve.scope import Scope, Site
from aftershock.languages.java.resolve.types import Class, Type, is_primitive, is_vague
from aftershock.languages.java.resolve.uses import Uses
from aftershock.model.facts import WHOLE, Passing
from aftershock.model.graph import module_id
from aftershock.model.system.surface import ELSEWHERE, RESULT, Accepts, Holder, Offer, Take, Taken

_MOST_CALLS: Final = 3
"""In one dotted name."""


def offer_of(members: Members, paths: Iterable[str]) -> Offer:
    offer, pending = Offer(holders={}, accepts={}, yields={}), []
    for path in paths:
        folder, _, name = path.removesuffix(".java").rpartition("/")
        for cls in members.names.listed(f"{folder}/{declared.FILE}{name}"):
            offer.holders[module_id(path)] = Holder({WHOLE: (cls.id,)}, is_open=_is_open(members, cls))
            pending.append(cls)
    for cls in pending:
        if cls.id not in offer.holders:  # a generated class has the id of the one around it
            pending += _add_class(members, cls, offer)
    return offer


def _add_class(members: Members, cls: Class, offer: Offer) -> list[Class]:
    """Returns the classes that its users can come by."""
    names, info = members.names, cls.info
    above = [each for each in members.ancestry(cls) if each is not cls]
    inner = {name: found for name in info.nested if (found := names.member_class(cls, name))}
    targets = {name: {each.id} for name, each in inner.items()}
    reached = [*inner.values(), *above]

    def yields(id: str, type: Type) -> None:
        classes = [*_classes(type)]
        reached.extend(classes)
        spelled = {each.id if each.path else ELSEWHERE + each.name for each in classes}
        if spelled and id != cls.id:
            offer.yields[id] = tuple(sorted({*spelled, *offer.yields.get(id, ())}))

    for name, field in info.fields.items():
        if not field.flags & Is.PRIVATE:
            targets.setdefault(name, set()).add(cls.id_of(field))
            yields(cls.id_of(field), names.type(cls, field.type))
    for name, overloads in info.methods.items():
        visible = [each for each in overloads if not each.flags & Is.PRIVATE]
        for method in visible:
            targets.setdefault(name, set()).add(cls.id_of(method))
            yields(cls.id_of(method), names.type(cls, method.returns, method.variables))
        if visible and not _is_open(members, cls) and (name == CONSTRUCTOR or not visible[0].flags & Is.IMPLIED):
            called = cls.id if name == CONSTRUCTOR else cls.id_of(visible[0])
            offer.accepts[called] = _accepts([each.info for each in members.methods(cls, name)])
    # What an outside ancestor supplies is still there once its override is gone.
    for name in {name for each in above if not each.path for name in each.info.methods} - {CONSTRUCTOR}:
        if not any(each.path and name in each.info.methods for each in above):
            targets.setdefault(name, set())
    offer.holders[cls.id] = Holder(
        {name: tuple(sorted(ids)) for name, ids in sorted(targets.items())},
        tuple(each.id for each in above if each.path),
        tuple(each.name for each in above if _is_foreign(each)),
        _is_open(members, cls),
    )
    return [each for each in reached if each.path]


def _is_open(members: Members, cls: Class) -> bool:
    return not members.is_closed(cls) or any(each.info.flags & Is.GENERATED for each in members.ancestry(cls))


def _accepts(overloads: Sequence[MethodInfo]) -> Accepts:
    """From the fewest arguments that any overload takes to the most."""
    counts = [len(each.parameters) - bool(each.flags & Is.VARIADIC) for each in overloads]
    parameters = [(f"#{at + 1}", Passing.POSITION, at >= min(counts)) for at in range(max(counts))]
    rest = [("#", Passing.REST, False)] if any(each.flags & Is.VARIADIC for each in overloads) else []
    return Accepts((*parameters, *rest), 0)


def _classes(type: Type) -> Iterator[Class]:
    if type.of.path or _is_foreign(type.of):
        yield type.of
    for each in type.args:
        yield from _classes(each)


def _is_foreign(cls: Class) -> bool:
    return not cls.path and "." in cls.name and not is_standard(cls.name)


class Takes:
    """Watches the uses that leave the repository."""

    def __init__(self, members: Members, uses: Uses) -> None:
        self._members, self._uses = members, uses
        self._results: dict[int, list[str]] = {}
        """By a call's tree, what it was a call of."""
        self.found: list[tuple[str, Take]] = []

    def __call__(self, site: Site) -> None:
        scope, tree, type, is_class = site
        kind, call = tree[0], None
        if kind in (Op.TYPE, Op.NEW):
            how, line = Taken.TYPE if kind == Op.TYPE else Taken.CALLED, tree[2]
            call = (len(tree[3]), ()) if kind == Op.NEW and not tree[4] else None
            dotted = self._spellings(scope, type.of)
        else:
            how, line = 0 if kind == Op.FIELD else Taken.CALLED, tree[3]
            call = (len(tree[4]), ()) if kind == Op.CALL else None
            holders = self._holders(scope, tree, type, is_class=is_class)
            dotted = [f"{each}.{tree[2]}" for each in holders]
            how |= Taken.GUARDED if len(holders) > 1 else 0  # another may supply it
            self._results[id(tree)] = [each for each in dotted if each.count(RESULT) < _MOST_CALLS]
        self.found += [(self._uses.source, Take(each, line, how, call)) for each in dotted]

    def add_class(self, cls: Class, line: int) -> None:
        for parent in self._members.names.parents(cls):
            names = self._spellings(Scope(cls, None), parent)
            self.found += [(cls.id, Take(each, line, Taken.EXTENDED)) for each in names]

    def _holders(self, scope: Scope, tree: Tree, type: Type, *, is_class: bool) -> list[str]:
        before = tree[1]
        if not before:
            imported = self._members.static_sources(scope.cls, tree[2])
            named = [each.name for each in imported if _is_foreign(each)]
            if tree[2] in self._members.names.imports(scope.cls).statics:
                return named[:1]
            return named + [name for each in scope.outwards() for name in self._instances(each, each.cls)]
        if is_class:
            return self._spellings(scope, type.of)
        if not is_vague(type):
            return self._instances(scope, type.of)
        if before[0] == Op.NAME and (local := scope.locals.get(before[1])) and local.value:
            before = local.value
        return [f"{each}.{RESULT}" for each in self._results.get(id(before), ())]

    def _instances(self, scope: Scope, cls: Class) -> list[str]:
        return [f"{name}.{RESULT}" for each in self._members.ancestry(cls) for name in self._spellings(scope, each)]

    def _spellings(self, scope: Scope, cls: Class) -> list[str]:
        """A bare name may be of any package that is imported whole."""
        if _is_foreign(cls):
            return [cls.name]
        if cls.path or "." in cls.name or not cls.name[:1].isupper() or is_primitive(Type(cls)):
            return []
        names = self._members.names
        packages = names.imports(scope.cls).wildcards
        return [f"{each}.{cls.name}" for each in packages if not is_standard(each) and not names.has_package(each)]
