"""Whether a use that looks broken is certainly so, may still work, or is ruled out.

The linker takes declarations at their word. But a name can be made at run time, a decorator can supply arguments, a
build can write a file, and a test can make a wrong call on purpose. A doubt rests on code that bears on the use: the
`Caveats` of its own lines, or of the module or class that lacks the name. A use is ruled out only if its failure is
expected.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property

from aftershock.diff.breaks.references import References, only_declares
from aftershock.frameworks import semantics_of
from aftershock.index.side import Side
from aftershock.languages.common.syntax.caveats import ANY_CLASS, CERTAIN, Doubt, DynamicName, Excuse, Fault, weakest
from aftershock.languages.protocol import ORPHAN
from aftershock.model.facts import MODULE, NULL, Form, Import, ops
from aftershock.model.graph import Dangling, Graph, Misfit, module_id
from aftershock.model.graph.traversal import grouped


class Certainty:
    def __init__(self, base: Side, head: Side, graph: Graph, changed: Collection[str]) -> None:
        self.before, self.after = References(base), References(head)
        self._base, self._head, self._graph, self._changed = base, head, graph, changed
        # Each is asked again for each broken use.
        self._excuses, self._specifiers = cache(self._excuses_by_name), cache(self._specifiers_by_target)
        self._makers, self._setters = cache(self._name_makers), cache(self._possible_setters)
        self._set_on_import, self.with_stars = cache(self._members_set), cache(self._with_stars)

    # The use's own code

    def excused(self, path: str, line: int, fault: Fault, names: Collection[str] = (), *, is_new: bool) -> Doubt:
        excuses = (each for name in ("", *names) for each in self._excuses(path).get(name, ()))
        fitting = (each for each in excuses if fault & each.faults and each.first_line <= line <= each.last_line)
        return weakest(*(each.if_new if is_new else each.if_lost for each in fitting))

    def about_user(self, path: str, use: Dangling, *, is_new: bool) -> Doubt:
        """Whether the code around a use, or around the import that it rests on, allows for the absence."""
        entries = self.after.imports_behind(path, use)
        doubts = {entry.line: self._about_import(path, entry, is_new=is_new) for entry in entries}
        if use.line in doubts:
            return doubts[use.line]
        fault = Fault.NAME if use.holder == path and not use.specifier else Fault.MEMBER
        names = [use.name, *self._specifiers(path).get(use.holder, ())]
        own = self.excused(path, use.line, fault, names, is_new=is_new)
        if not doubts or CERTAIN in doubts.values():
            return own
        if is_new:
            return weakest(own, *doubts.values())
        return weakest(own, f"it runs only where the import at line {min(doubts)} succeeds")

    def _about_import(self, path: str, entry: Import, *, is_new: bool) -> Doubt:
        has_module = self._head.linked.target(path, entry.specifier) != ORPHAN
        names = [entry.specifier, entry.name] if has_module else [entry.specifier]
        return self.excused(path, entry.line, Fault.IMPORT, names, is_new=is_new)

    def _specifiers_by_target(self, path: str) -> Mapping[str, Sequence[str]]:
        return grouped((target, specifier) for specifier, target in self._head.linked.files[path].targets.items())

    def _excuses_by_name(self, path: str) -> Mapping[str, Sequence[Excuse]]:
        return grouped((excuse.name, excuse) for excuse in dict.fromkeys(self.after.caveats(path).excuses))

    # The holder's code

    def about_holder(self, holder: str, name: str, *, is_new: bool) -> str:
        """Why a module or a class may have a name that it does not declare.

        A name that was declared at the base is in doubt only through code that the change adds.
        """
        for path, key, is_wrapped in self._makers(holder, is_new=is_new):
            if is_wrapped:
                return f"the decorator or metaclass of {key} supplies it"
            for made in self._dynamic_names(path, key.rpartition(".")[2] or MODULE, name, is_new=is_new):
                return f"it is made at run time, at {path}:{made.line}"
        return ""

    def _name_makers(self, holder: str, *, is_new: bool) -> list[tuple[str, str, bool]]:
        """Of a holder and what it takes names from, those that may make some: path, name, and whether it is wrapped."""
        linked, found = self._head.linked, list[tuple[str, str, bool]]()
        is_class = holder in self._graph.definitions
        for owner in linked.lineage(holder) if is_class else self.with_stars(holder):
            path, key = linked.split(owner)
            if is_class and (is_new or owner in self._changed) and self._is_wrapped(owner, by_outsiders=True):
                return [*found, (path, key, True)]
            is_asked = is_new or self._base.revision.blob(path) != self._head.revision.blob(path)
            if is_asked and self.after.caveats(path).dynamic_names:
                found.append((path, key, False))
        return found

    def is_made(self, module: str, name: str) -> bool:
        """Whether a module both makes names at run time and spells this one as a string."""
        caveats = self.after.caveats(module)
        return name in caveats.strings and any(
            it.holder == MODULE and it.name in ("", name) for it in caveats.dynamic_names
        )

    def about_outsiders(self, path: str, holder: str, name: str) -> str:
        """Why another file may give a name to a module or a class, or to every file. `path` is the user's."""
        linked, home = self._head.linked, self._head.linked.split(holder)[0]
        asked = ("", self.after.caveats(path).builtins) if holder == path else (home, "")
        for other, encoded in self._setters(*asked, linked.is_test(path)).items() if holder in linked.files else ():
            if name.encode() in encoded and (line := self._set_on_import(other).get(name)):
                return f"it is set at {other}:{line}"
        for other in (path, *self._declaration_files):
            for specifier in self.after.caveats(other).augmented:
                if self._head.target(other, specifier) == home:
                    return f"the declarations in {other} add it"
        return ""

    def _possible_setters(self, module: str, specifier: str, with_tests: bool) -> Mapping[str, bytes]:
        """The encoded facts of the files that import a module or, without one, a specifier."""
        linked, graph = self._head.linked, self._graph
        if module:
            near = {graph.definitions[edge.source].path for edge in graph.incoming(module_id(module))}
        else:
            near = {path for path, record in linked.files.items() if specifier in record.targets}
        return self._head.revision.encoded(sorted(it for it in near if with_tests or not linked.is_test(it)))

    def _members_set(self, path: str) -> Mapping[str, int]:
        """By name, the first line at which a file sets a member of something that it imports."""
        facts, lines = self.after.facts(path), dict[str, int]()
        keys = {entry.key for entry in facts.imports}
        for block in facts.blocks:
            for op in (op for op in block.ops if type(op) is ops.StoreMember):
                holder = block.op(op.holder)
                while type(holder) is ops.Member:
                    holder = block.op(holder.holder)
                if type(holder) is ops.Name and holder.key in keys:
                    lines.setdefault(op.name, op.line)
        return lines

    @cached_property
    def _declaration_files(self) -> list[str]:
        return [*filter(only_declares, self._head.linked.files)]

    def _dynamic_names(self, path: str, holder: str, name: str, *, is_new: bool) -> Iterator[DynamicName]:
        now = self.after.caveats(path)
        was = Counter(() if is_new else ((each.holder, each.name) for each in self.before.caveats(path).dynamic_names))
        added = Counter((each.holder, each.name) for each in now.dynamic_names) - was
        for made in (each for each in now.dynamic_names if each.name in ("", name)):
            if (name in now.strings and made.holder in (holder, ANY_CLASS)) or (
                made.holder == holder and (made.name or added[holder, ""])
            ):
                yield made

    def _with_stars(self, module: str) -> list[str]:
        """A module and those whose names it passes on."""
        return [each for each in self._head.linked.with_stars(module) if each in self._head.linked.files]

    def _is_wrapped(self, holder: str, *, by_outsiders: bool = False) -> bool:
        """Whether a decorator or a metaclass is run on a class. The known ones add no ordinary member."""
        linked = self._head.linked
        path, name = linked.split(holder)
        blocks = [block for block in self.after.facts(path).blocks if block.owner == name and block.on_import]
        if not any(type(op) is ops.Call for block in blocks for op in block.ops):
            return False
        keys = {op.key for block in blocks for op in block.ops if type(op) is ops.Name} - {name}
        semantics = semantics_of(self._graph.files[path].language)

        def is_known(dotted: str) -> bool:
            return semantics.is_standard(dotted) or any(
                f"{it}.".startswith(f"{dotted}.") for it in semantics.base_fields
            )

        return not by_outsiders or not all(any(map(is_known, linked.name(path, key).outside)) for key in keys)

    # Calls

    def about_callee(self, path: str, call: Misfit) -> str:
        """What may stand between a call and the signature that it does not fit."""
        linked, graph = self._head.linked, self._graph
        home, name = linked.split(call.target)
        if len(linked.symbols(home, name)) > 1:  # as by `f = partial(f, 1)`
            return f"{name} is bound to something else by then"
        target = graph.definitions[call.target]
        if linked.is_test(path) and call.source in self._changed and target.title in self.after.caveats(path).strings:
            return f"the test puts a mock in the place of {name}"
        if self._may_omit(home, name, call.positional):
            return "the type of the missing argument stands for `void`"
        is_constructor = target.title in linked.semantics(home).constructors
        spelled = self.after.spelled(call.source)
        called = [use for uses in spelled.values() for use in uses if use.call and use.line == call.line]
        named = [self.after.meaning(path, use.chain).definitions for use in called]
        is_direct = (call.target,) in named or any(use.chain[-1] == target.title for use in called)
        for edge in graph.outgoing(call.source):
            used = graph.definitions[edge.target]
            may_wrap = used.kind == "variable" and not is_direct and not is_constructor
            if may_wrap and any(onward.target == call.target for onward in graph.outgoing(used.id)):
                return f"the variable {used.name} gives it another type or a receiver"
            lineage = linked.lineage(used.id) if is_constructor and used.kind == "class" else ()
            if target.parent in lineage and any(map(self._is_wrapped, lineage)):
                return f"a decorator or metaclass gives {used.name} another constructor"
        return ""

    def _may_omit(self, home: str, name: str, given: int) -> bool:
        """Whether the first argument that a call lacks has a type alias which may stand for no value."""
        linked = self._head.linked
        signature = linked.signature(f"{home}::{name}")
        type = signature.parameters[given].type if signature and signature.parameters[given:] else None
        if type is None or type.form != Form.NAMED or not linked.semantics(home).default_export:
            return False
        return any(NULL in (denoted, *denoted.args) for _, denoted in linked.ref(home, type.ref).denotes)
