"""What a class has and needs, with what its outside bases and decorators add. Anything that is not known says None."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from aftershock.diff.breaks.references import RESULT
from aftershock.diff.breaks.running.code import Code
from aftershock.languages.common.syntax.behaviour import Applied, ClassBody, Constructor, Fields, Variable
from aftershock.model.facts import Binds, Form, Ref, Symbol, Trait


class Ancestry(NamedTuple):
    lineage: Sequence[str]
    outside: Sequence[str]
    """Its outside bases, with "" for one that cannot be named."""


class Classes:
    def __init__(self, code: Code) -> None:
        self._code, self._linked, self._semantics = code, code.linked, code.semantics
        self.ancestry, self.body = cache(self._ancestry), cache(self._body)
        self.fields, self.constructor = cache(self._fields), cache(self._constructor)
        self.unimplemented = cache(self._unimplemented)

    # Members

    def is_known(self, id: str) -> bool:
        """Whether all that it inherits can be listed."""
        semantics, ancestry = self._semantics, self.ancestry(id)
        is_whole = all(map(self._code.declaration, ancestry.lineage))
        return is_whole and all(
            it in semantics.neutral_bases or it in semantics.base_members for it in ancestry.outside
        )

    def definer(self, id: str, name: str) -> str:
        """The class that declares a member in its body; "" for none."""
        symbols = ((it, self._symbols(it, name)) for it in self.ancestry(id).lineage)
        return next((owner for owner, each in symbols if any(it.binds != Binds.SLOT for it in each)), "")

    def definers(self, id: str) -> dict[str, str]:
        """For each member that it or a base declares."""
        names = {it for owner in self.ancestry(id).lineage for it in self._member_names(owner)}
        return {name: owner for name in names if (owner := self.definer(id, name))}

    def derives(self, id: str, name: str) -> str:
        """The field that brings a member with it; "" for none."""
        fields = self.fields(id)
        for before, _, after in (it.partition("{}") for it in (fields.derived if fields else ())):
            stem = name.removeprefix(before).removesuffix(after)
            if before + stem + after == name and (owner := self.definer(id, stem)):
                return f"{owner}.{stem}"
        return ""

    def is_set(self, id: str, name: str) -> bool:
        """Whether a method sets a member on its receiver."""
        return any(it.binds == Binds.SLOT for owner in self.ancestry(id).lineage for it in self._symbols(owner, name))

    def lacks(self, id: str, name: str) -> bool:
        """Whether no declaration, base or fallback supplies a member."""
        semantics = self._semantics
        if semantics.is_special(name) or self.definer(id, name) or not self.is_known(id):
            return False
        is_supplied = self.inherits(id, name) or self.definer(id, semantics.missing_member_method)
        return not is_supplied and not self.derives(id, name)

    def inherits(self, id: str, name: str) -> bool:
        """Whether an outside base that is known has a member."""
        return any(has(name) for has in filter(None, map(self._semantics.base_members.get, self.ancestry(id).outside)))

    def _symbols(self, owner: str, name: str) -> list[Symbol]:
        return self._linked.symbols(*self._linked.split(f"{owner}.{name}"))

    # Constructors

    def bodies(self, id: str) -> list[ClassBody]:
        return [*filter(None, map(self.body, self.ancestry(id).lineage))]

    def is_transformed(self, id: str) -> bool:
        """Whether a decorator or a metaclass that we do not know may have rewritten it."""
        semantics, bodies = self._semantics, self.bodies(id)
        names = [it.name for body in bodies for it in body.decorators]
        names += [body.options["metaclass"] for body in bodies if "metaclass" in body.options]
        return not all(it in semantics.base_fields or semantics.is_standard(it) for it in names)

    def initialiser(self, id: str) -> str | None:
        """The method that takes a constructor's arguments; "" where one is written for the class."""
        *allocators, name = self._semantics.constructors
        if any(self.definer(id, it) for it in allocators) or not self.is_known(id) or self.is_transformed(id):
            return None
        for owner in self.ancestry(id).lineage:
            if self._linked.signature(f"{owner}.{name}"):
                return f"{owner}.{name}"
            if (body := self.body(owner)) and any(it.name in self._semantics.base_fields for it in body.decorators):
                break
        return ""

    def _fields(self, id: str) -> Fields | None:
        known, ancestry = self._semantics.base_fields, self.ancestry(id)
        found = {known[it] for it in ancestry.outside if it in known}
        bodies = filter(None, map(self.body, filter(self._is_decorated, ancestry.lineage)))
        found |= {known[it.name] for body in bodies for it in body.decorators if it.name in known}
        return found.pop() if len(found) == 1 else None

    def _is_decorated(self, id: str) -> bool:
        """Spares parsing the file of a class on which nothing is run."""
        path, name = self._linked.split(id)
        return name in self._code.references.blocks(path)

    def _constructor(self, id: str) -> Constructor | None:
        fields = self.fields(id)
        if fields is None or self.initialiser(id) != "":
            return None
        bodies = self.bodies(id)
        is_plain = len(bodies) == len(self.ancestry(id).lineage) and all(it.is_plain for it in bodies)
        return fields.constructor(bodies, self._code.manifests) if is_plain else None

    def _unimplemented(self, id: str) -> Sequence[str]:
        """The ids of the abstract methods for the lack of which it can have no instances."""
        (lineage, outside), semantics = self.ancestry(id), self._semantics
        # A built-in base, such as an exception, makes its instances without looking.
        if any(it in semantics.globals and it != "object" for it in outside) or not self.is_known(id):
            return ()
        stubs = [owner for owner in lineage if any(self._is_stub(f"{owner}.{it}") for it in self._member_names(owner))]
        if not stubs or self.initialiser(id) is None:
            return ()
        found = []
        for owner in stubs:
            makers = {*self.ancestry(owner).outside, *(it.options.get("metaclass") for it in self.bodies(owner))}
            body = self.body(owner) if makers & semantics.abstraction else None
            for name, decorators in body.methods.items() if body else ():
                if any(it.name in semantics.abstraction for it in decorators) and self._is_last_word(id, owner, name):
                    found.append(f"{owner}.{name}")
        return found

    def _is_last_word(self, id: str, owner: str, name: str) -> bool:
        """A decorator may turn a bare field into a slot, which implements a property."""
        lineage = self.ancestry(id).lineage
        symbols = (it for each in lineage[: lineage.index(owner)] for it in self._symbols(each, name))
        is_idle = all(it.binds == Binds.SLOT or (it.is_bare and not self.fields(id)) for it in symbols)
        return is_idle and not self.inherits(id, name)

    def _is_stub(self, id: str) -> bool:
        found = self._code.declaration(id)
        return bool(found and found.traits & Trait.STUB)

    def _member_names(self, id: str) -> Sequence[str]:
        path, name = self._linked.split(id)
        outline = self._linked.outline(path)
        return outline.shapes[name].members if outline and name in outline.shapes else ()

    # Names

    def _ancestry(self, id: str) -> Ancestry:
        lineage, outside = [*self._linked.lineage(id)], list[str]()
        for owner in lineage:
            path, name = self._linked.split(owner)
            outline = self._linked.outline(path)
            for ref in outline.shapes[name].bases if outline and name in outline.shapes else [()]:
                found = self._linked.ref(path, ref) if ref else None
                if not found or not found.is_class:
                    dotted, given = self._made_by(path, ref) if ref else ("", [])
                    outside.append(dotted)
                    lineage += [it for each in given for it in self._linked.lineage(each) if it not in lineage]
        return Ancestry(lineage, outside)

    def _made_by(self, path: str, ref: Ref) -> tuple[str, list[str]]:
        """The outside name of a base, which may come of a call, and the classes that this call builds on."""
        if dotted := self._outside(path, ref):
            return dotted, []
        for end in range(len(ref), 0, -1):
            for variable in self._linked.ref(path, ref[:end]).definitions[:1]:
                home, name = self._linked.split(variable)
                uses = [it for each in self._code.references.spelled(variable).values() for it in each]
                calls = [it.chain for it in uses if it.call and RESULT not in it.chain]
                made = [f"{self._outside(home, it)}(){''.join(f'.{it}' for it in ref[end:])}" for it in calls]
                meant = (self._code.references.meaning(home, it.chain) for it in uses)
                if len(self._linked.symbols(home, name)) == 1 and (known := self._semantics.base_members.keys() & made):
                    return min(known), sorted({id for it in meant if it.is_class for id in it.definitions})
        return "", []

    def _outside(self, path: str, ref: Ref) -> str:
        """The one outside thing that a name stands for; "" for any other."""
        found = self._code.references.meaning(path, ref)
        if len(ref) == 1 and ref[0] in self._semantics.globals and not found.identity:
            return ref[0]
        return found.outside[0] if len({*found.outside}) == 1 and not found.definitions else ""

    def _body(self, id: str) -> ClassBody | None:
        found, path = self._code.declaration(id), self._linked.split(id)[0]
        body = self._code.behaviour(path).class_body(found.spans[0]) if found and len(found.spans) == 1 else None
        if body is None:
            return None

        def resolved(calls: Sequence[Applied]) -> tuple[Applied, ...]:
            return tuple(it._replace(name=self._resolved(path, it.name)) for it in calls)

        return body._replace(
            decorators=resolved(body.decorators),
            options={key: self._resolved(path, it) if key == "metaclass" else it for key, it in body.options.items()},
            variables={
                name: Variable(it.annotation, it.value, (*self._hidden_calls(id, name), *resolved(it.calls)))
                for name, it in body.variables.items()
            },
            methods={name: resolved(it) for name, it in body.methods.items()},
            bases=tuple(self.ancestry(id).outside),
        )

    def _resolved(self, path: str, name: str) -> str:
        """An outside name in full. One of the repository's loses its name, and one of the class's own keeps it."""
        ref = tuple(name.split("."))
        return name and (self._outside(path, ref) or ("" if self._linked.name(path, ref[0]).identity else name))

    def _hidden_calls(self, owner: str, name: str) -> Iterator[Applied]:
        """An alias in an annotation may hold a call that describes the field."""
        path = self._linked.split(owner)[0]
        for type in (it.type for it in self._symbols(owner, name) if it.type and it.type.form == Form.NAMED):
            if any(
                denoted.form != Form.NAMED and denoted.form != Form.PLAIN
                for _, denoted in self._linked.ref(path, type.ref).denotes
            ):
                yield Applied("", (), {})
