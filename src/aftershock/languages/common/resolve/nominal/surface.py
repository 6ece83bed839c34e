"""What a repository's classes offer to other repositories, and what they take from them.

A file is a module that stands for its class, so `a.b.C.()` is an instance and `a.b.C.().m` its method.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import CONSTRUCTOR, Is, Member, MethodInfo
from aftershock.languages.common.resolve.nominal.checker import ClassObserver, Site
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.types import Class, Type, is_vague
from aftershock.languages.common.resolve.uses import Uses
from aftershock.model.facts import WHOLE, Passing
from aftershock.model.graph import module_id
from aftershock.model.system.surface import ELSEWHERE, RESULT, Accepts, Holder, NameUse, PublicApi, UseFlag

_MOST_CALLS: Final = 3
"""In one dotted name."""


def public_api_of(members: Members, paths: Iterable[str]) -> PublicApi:
    api, pending = PublicApi(holders={}, accepts={}, yields={}), []
    for path in paths:
        for cls in members.classes.of_file(path):
            api.holders[module_id(path)] = Holder({WHOLE: (cls.id,)}, is_open=_is_open(members, cls))
            pending.append(cls)
    for cls in pending:
        if cls.id not in api.holders:  # a generated class has the id of the one around it
            pending += _add_class(members, cls, api)
    return api


def _add_class(members: Members, cls: Class, api: PublicApi) -> list[Class]:
    """Returns the classes that its users can come by."""
    classes, info = members.classes, cls.info
    above = [each for each in members.ancestry(cls) if each is not cls]
    inner = {name: found for name in info.nested if (found := classes.member_class(cls, name))}
    targets = {name: {each.id} for name, each in inner.items()}
    reached = [*inner.values(), *above]

    def yields(id: str, type: Type) -> None:
        given = [each for each in _classes(type) if each.path or _is_foreign(members, each)]
        reached.extend(given)
        spelled = {each.id if each.path else ELSEWHERE + each.name for each in given}
        if spelled and id != cls.id:
            api.yields[id] = tuple(sorted({*spelled, *api.yields.get(id, ())}))

    for name, field in info.fields.items():
        if not field.flags & Is.PRIVATE:
            targets.setdefault(name, set()).add(cls.id_of(field))
            yields(cls.id_of(field), classes.type(cls, field.type))
    for name, overloads in info.methods.items():
        visible = [each for each in overloads if not each.flags & Is.PRIVATE]
        for method in visible:
            targets.setdefault(name, set()).add(cls.id_of(method))
            yields(cls.id_of(method), classes.type(cls, method.returns, method.variables))
        if visible and not _is_open(members, cls) and (name == CONSTRUCTOR or not visible[0].flags & Is.IMPLIED):
            called = cls.id if name == CONSTRUCTOR else cls.id_of(visible[0])
            api.accepts[called] = _accepts([each.info for each in members.methods(cls, name)])
    # What an outside ancestor supplies is still there once its override is gone.
    for name in {name for each in above if not each.path for name in each.info.methods} - {CONSTRUCTOR}:
        if not any(each.path and name in each.info.methods for each in above):
            targets.setdefault(name, set())
    api.holders[cls.id] = Holder(
        {name: tuple(sorted(ids)) for name, ids in sorted(targets.items())},
        tuple(each.id for each in above if each.path),
        tuple(each.name for each in above if _is_foreign(members, each)),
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
    yield type.of
    for each in type.args:
        yield from _classes(each)


def _is_foreign(members: Members, cls: Class) -> bool:
    """Whether another repository may declare it."""
    return not cls.path and "." in cls.name and not members.classes.dialect.is_standard(cls.name)


class ExternalUses(ClassObserver):
    """Spells each use that leaves the repository as the dotted names that it may mean."""

    def __init__(self, uses: Uses, members: Members) -> None:
        super().__init__(uses, members)
        self._results: dict[int, list[str]] = {}
        """By the identity of a call's node, what it was a call of."""

    def on_outside(self, site: Site) -> None:
        node = site.node
        how = UseFlag.CALLED if isinstance(node, tree.Call | tree.New | tree.Reference) else 0
        is_counted = type(node) is tree.Call or (type(node) is tree.New and not node.key)
        call = (len(node.arguments), ()) if is_counted and isinstance(node, tree.Call | tree.New) else None
        if isinstance(node, tree.TypeName | tree.New):
            dotted, how = self._spellings(site.frame.cls, site.on.of), how or UseFlag.TYPE
        else:
            dotted = [f"{each}.{site.name}" for each in self._holders(site)]
            if how:
                self._results[id(node)] = [each for each in dotted if each.count(RESULT) < _MOST_CALLS]
            how |= UseFlag.GUARDED if len(dotted) > 1 else 0  # another may supply it
        for each in dotted:
            self.uses.use_name(NameUse(each, site.line, how, call))

    def on_class(self, cls: Class, bodies: Sequence[Member]) -> None:
        self.uses.source = cls.id
        for name in (name for parent in self.classes.parents(cls) for name in self._spellings(cls, parent)):
            self.uses.use_name(NameUse(name, bodies[0].line, UseFlag.EXTENDED))

    def _holders(self, site: Site) -> list[str]:
        before, user = tree.receiver(site.node), site.frame.cls
        if not before:
            named = [it.name for it in self.members.static_sources(user, site.name) if _is_foreign(self.members, it)]
            if site.name in self.classes.imports(user).statics:
                return named[:1]
            return named + [name for each in site.frame.outwards() for name in self._instances(each.cls, each.cls)]
        if site.is_class:
            return self._spellings(user, site.on.of)
        if not is_vague(site.on):
            return self._instances(user, site.on.of)
        if type(before) is tree.Name and (local := site.frame.locals.get(before.name)) and local.value:
            before = local.value
        called = () if type(site.node) is tree.Select else self._results.get(id(before), ())
        return [f"{each}.{RESULT}" for each in called]

    def _instances(self, user: Class, cls: Class) -> list[str]:
        return [f"{name}.{RESULT}" for each in self.members.ancestry(cls) for name in self._spellings(user, each)]

    def _spellings(self, user: Class, cls: Class) -> list[str]:
        """A bare name may be of any package that is imported whole."""
        if _is_foreign(self.members, cls):
            return [cls.name]
        if cls.path or "." in cls.name or not cls.name[:1].isupper():
            return []
        classes = self.classes
        packages = (each for each in classes.imports(user).wildcards if not classes.dialect.is_standard(each))
        return [f"{each}.{cls.name}" for each in packages if not classes.has_package(each)]
