"""What a revision offers to other repositories: every name that they can import, and what it means.

A name with a leading underscore is among them, since code that uses one breaks all the same. We err towards saying
that a name may exist, because a false alarm blocks a merge.
"""

from collections.abc import Iterator, Mapping

from aftershock import languages
from aftershock.languages.protocol import EXTERNAL
from aftershock.link.incremental.linked import RecordedWorld
from aftershock.link.incremental.revision import Revision
from aftershock.link.resolve import values as v
from aftershock.link.resolve.names import Found
from aftershock.model.facts import WHOLE, Binds, Form, Outline, Trait, Type
from aftershock.model.graph import module_id
from aftershock.model.system.surface import ELSEWHERE, Accepts, Holder, Package, PublicApi


def public_api_of(revision: Revision, world: RecordedWorld) -> PublicApi:
    return _Lister(revision, world).public_api()


class _Lister:
    def __init__(self, revision: Revision, world: RecordedWorld) -> None:
        self._revision = revision
        self._world = world
        self._names = world.names
        self._holders: dict[str, Holder] = {}
        self._accepts: dict[str, Accepts] = {}
        self._yields: dict[str, tuple[str, ...]] = {}
        self._modules: list[str] = []

    def public_api(self) -> PublicApi:
        records = self._world.files
        packages, modules, constructors = set(), dict[str, str](), set[str]()
        for language, sample in {languages.language_name(path) or "": path for path in records}.items():
            semantics = self._world.semantics(sample)
            constructors |= {*semantics.constructors, *semantics.after_construction, *semantics.on_subclassing}
            binder = self._world.binder(sample, with_tests=False)
            for package in self._revision.project(sample).offered():
                shipped = {name: path for name, path in package.modules.items() if self._is_shipped(path)}
                if binder:
                    shipped = self._add_bound(binder.public_api(shipped.values()), shipped)
                if shipped if binder else any(path in records for path in shipped.values()):
                    packages.add(Package(language, package.name, package.distribution))
                    modules = shipped | modules
        self._modules += modules.values()
        for path, record in records.items():
            if record.declares is None and (outline := self._world.outline(path)):
                self._add_file(path, outline, is_offered=bool(modules) and record.role != "test")
        for path in self._modules:
            if module_id(path) not in self._holders:
                self._holders[module_id(path)] = self._module(path)
        return PublicApi(
            tuple(sorted(packages)),
            {name: module_id(path) for name, path in sorted(modules.items())},
            dict(sorted(self._holders.items())),
            dict(sorted(self._accepts.items())),
            dict(sorted(self._yields.items())),
            tuple(sorted(constructors)),
        )

    def _add_bound(self, api: PublicApi, modules: Mapping[str, str]) -> dict[str, str]:
        """Returns those of the modules that the binder finds anything to offer in."""
        self._holders |= api.holders
        self._accepts |= api.accepts
        self._yields |= api.yields
        return {name: path for name, path in modules.items() if module_id(path) in api.holders}

    def _is_shipped(self, path: str) -> bool:
        record = self._world.files.get(path)
        return (
            record.role == "production" or (record.generated and record.role != "test") if record else path[-1] == "/"
        )

    def _add_file(self, path: str, outline: Outline, *, is_offered: bool) -> None:
        """Of what is not offered, only the classes that extend another repository's are of use."""
        for name, shape in outline.shapes.items():
            id = f"{path}::{name}"
            view = self._world.members.view(id)
            outside = tuple(dict.fromkeys(base for base in view.opaque if is_foreign(self._world, path, base)))
            if is_offered or outside:
                found = {member: self._names.own_member(id, member) for member in sorted(shape.members)}
                names = {member: self._targets(path, each) if each else () for member, each in found.items()}
                hides = view.semantics.missing_member_method in shape.members
                is_open = hides or view.is_partial or bool(view.opaque) or self._is_literal(path, name)
                self._holders[id] = Holder(names, view.lineage[1:], outside, is_open)
        if not is_offered:
            return
        is_strict = path.endswith(self._world.semantics(path).strict_suffixes)
        for name, signature in outline.signatures.items():
            if signature.anonymous:
                continue
            self._add_yields(path, name, signature.returns)
            is_plain = not self._world.is_partial(path) and not signature.traits & (Trait.DECORATED | Trait.PROPERTY)
            if is_strict and is_plain and len(outline.symbols.get(name, ())) == 1:
                parameters = tuple((each.name, each.passing, each.optional) for each in signature.parameters)
                self._accepts[f"{path}::{name}"] = Accepts(parameters, signature.traits)
        for key, symbols in outline.symbols.items():
            for symbol in symbols if "#" not in key else ():
                self._add_yields(path, key, symbol.type)

    def _is_literal(self, path: str, name: str) -> bool:
        """Other members may be spread into a named object, or set on it."""
        return all(symbol.binds != Binds.CLASS for symbol in self._names.symbols(path, name))

    def _add_yields(self, path: str, name: str, type: Type | None) -> None:
        if type and (classes := {*self._classes(path, type), *self._yields.get(f"{path}::{name}", ())}):
            self._yields[f"{path}::{name}"] = tuple(sorted(classes))

    def _classes(self, path: str, type: Type) -> Iterator[str]:
        for value in self._names.ref(path, type.ref).values if type.form == Form.NAMED and type.ref else ():
            if v.kind(value) == v.CLASS:
                yield v.subject(value)
            elif v.kind(value) == v.EXTERNAL and is_foreign(self._world, path, v.subject(value)):
                yield ELSEWHERE + v.subject(value)
        for argument in type.args:
            yield from self._classes(path, argument)

    def _module(self, path: str) -> Holder:
        world = self._world
        names, outside, is_open = set(world.submodules(path)), list[str](), False
        for current in self._names.with_stars(path):
            if outline := world.outline(current):
                own = (
                    outline.exports
                    if outline.exports is not None
                    else [key for key in outline.symbols if "." not in key]
                )
                names.update(own)
                is_open |= world.is_partial(current) or world.semantics(current).missing_member_method in own
                outside += [specifier for specifier in outline.stars if world.target(current, specifier) == EXTERNAL]
        found = {name: self._names.exported(path, name) for name in sorted(names)}
        targets = {name: self._targets(path, each) for name, each in found.items() if not each.missing}
        default = world.semantics(path).default_export if path in world.files else ""
        if default in targets or WHOLE in targets:  # a name that is imported whole may mean either
            is_open |= WHOLE in targets
            targets[WHOLE] = targets[default] = tuple(sorted({*targets.get(WHOLE, ()), *targets.get(default, ())}))
        elif default:
            targets[default] = (module_id(path),)
        return Holder(targets, (), tuple(outside), is_open or bool(outside))

    def _targets(self, path: str, found: Found) -> tuple[str, ...]:
        targets = set(found.definitions)
        for value in sorted(found.values):
            kind, body = v.kind(value), v.subject(value)
            if kind in (v.CLASS, v.FUNCTION):
                targets.add(body)
            elif kind == v.MODULE and not v.failed_import(body):
                self._modules.append(body)
                targets.add(module_id(body))
            elif kind == v.EXTERNAL and is_foreign(self._world, path, body):
                targets.add(ELSEWHERE + body)
        for holder, _ in found.members:
            targets.update(holder.definitions)
        return tuple(sorted(targets))


def is_foreign(world: RecordedWorld, path: str, dotted: str) -> bool:
    """Whether an outside name may be another repository's."""
    semantics = world.semantics(path)
    top = dotted.partition(".")[0]
    return top not in ("", v.UNKNOWN) and top not in semantics.globals and not semantics.is_standard(dotted)
