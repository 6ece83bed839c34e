"""The uses that the head refutes, and of which the base knows nothing: a change's own mistakes.

No base vouches for our reading of these, so only what declarations alone refute counts. A member of a value that
merely flows to a place does not, nor a global of a language whose runtimes each have their own.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Final

from aftershock.diff.breaks.delta import Delta, binder_of
from aftershock.diff.breaks.missing_files import MissingFiles
from aftershock.diff.breaks.novelty import Novelty
from aftershock.diff.breaks.references import LOCAL, OTHER, RESULT, SELF, SUPER, Reference, importer, only_declares
from aftershock.languages.common.resolve.binding import Binder
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, Fault, weakest
from aftershock.languages.protocol import EXTERNAL
from aftershock.model.change import Break
from aftershock.model.facts import CallKind, Import, ops
from aftershock.model.fitting import misfit
from aftershock.model.graph import Dangling, FileGraph, Misfit, module_id
from aftershock.model.paths import dirname
from aftershock.model.samples import Sample, is_sample

UNVOUCHED: Final = "it is supplied in a way that is not seen, as it was at the base"


class NewUses:
    def __init__(self, delta: Delta) -> None:
        self._delta, self._certainty, self._graph = delta, delta.certainty, delta.graph
        self._before, self._after, self._linked = delta.before, delta.after, delta.head.linked
        self._break = partial(new_break, delta)
        self._novelty, self._files = Novelty(delta), MissingFiles(delta)

    # Names

    def of_name(self, file: FileGraph, use: Dangling) -> Iterator[Break]:
        if binder := binder_of(self._delta.head, file):
            yield from self._of_bound(binder, file, use)
            return
        if use.specifier:
            missing, doubt = use.specifier, self._of_module(file.path, use)
        elif use.holder == file.path and not self._after.imports_behind(file.path, use):
            missing, doubt = use.name, self._of_global(file, use)
        elif use.holder in self._linked.files:
            missing, doubt = f"{use.holder}::{use.name}", self._of_export(file.path, use)
        else:
            missing, doubt = f"{use.holder}.{use.name}", self._of_member(file.path, use)
        if doubt is None or (novelty := self._novelty.of(file, use)) is None:
            return
        made = "" if use.specifier else self._certainty.about_holder(use.holder, use.name, is_new=True)
        if made and (use.holder in self._graph.definitions or self._certainty.is_made(use.holder, use.name)):
            return  # names are made in order to be used
        made = made or ("" if use.specifier else self._certainty.about_outsiders(file.path, use.holder, use.name))
        reason = f"{'imports' if use.specifier else 'uses'} {missing}, which "
        reason += "is not defined" if missing == use.name and not use.specifier else "does not exist"
        doubt = weakest(self._certainty.about_user(file.path, use, is_new=True), doubt, made, novelty)
        yield from self._break(file, use.source, missing, use.line, reason, doubt)

    def _of_bound(self, binder: Binder, file: FileGraph, use: Dangling) -> Iterator[Break]:
        if unmet := binder.unmet(file.path, use):
            is_edited = use.source in self._delta.changed or use.source == module_id(file.path)
            doubt = weakest(
                self._novelty.of(file, use),
                unmet.doubt or binder.doubt(file.path, use),
                CERTAIN if unmet.folder is None else self._files.about_folder(file.path, unmet.folder),
                CERTAIN if is_edited and file.path in self._delta.edited else UNVOUCHED,
            )
            yield from self._break(file, use.source, unmet.id, use.line, unmet.reason, doubt)

    def _of_module(self, path: str, use: Dangling) -> Doubt:
        entries = self._after.imports_behind(path, use)
        if use.holder != path or not entries or only_declares(path):
            return RULED_OUT  # another file's import is at fault, or the compiler does not look
        if all(entry.optional for entry in entries) and not self._linked.semantics(path).lists_all_globals:
            return RULED_OUT  # a bundle's own, or a file that is only named
        is_kept = self._delta.old_path(path) == path and self._were_there(path, entries)
        return weakest(self._files.about_module(path, use.specifier), UNVOUCHED if is_kept else CERTAIN)

    def _of_global(self, file: FileGraph, use: Dangling) -> Doubt:
        path, name, semantics = file.path, use.name, self._linked.semantics(file.path)
        if not semantics.lists_all_globals:
            return self._of_unimported(path, use)
        if not name.isidentifier() or semantics.is_special(name):  # a local variable's key is none
            return RULED_OUT
        # Importing a submodule binds its name in its package.
        is_submodule = any(name in self._linked.submodules(each) for each in self._certainty.with_stars(path))
        if is_submodule or name in self._after.caveats(path).implicit:
            return RULED_OUT
        was_read = any(it.chain == (name,) for it in self._spelled_before(use))
        if was_read and not self._before.linked.symbols(self._delta.old_path(path), name):
            return UNVOUCHED
        is_program = file.role != "test" and not self._graph.incoming(module_id(path))
        is_top = not self._graph.definitions[use.source].is_function
        return "the program that runs the file supplies it" if is_program and is_top else CERTAIN

    def _of_unimported(self, path: str, use: Dangling) -> Doubt:
        """Any name may be a global. It counts if it is one of our functions, and other files do import those."""
        is_called = any(each.call and len(each.chain) == 1 for each in self._spelled(use))
        is_script = all(entry.spelled for entry in self._after.facts(path).imports)
        if not is_called or use.name not in self._functions or is_script:
            return RULED_OUT
        return RULED_OUT if self._goes_without_imports else "it is a global"

    @cached_property
    def _functions(self) -> set[str]:
        files = (file for file in self._graph.files.values() if file.role == "production")
        tops = (each for file in files for each in file.definitions if each.parent == module_id(file.path))
        return {each.title for each in tops if each.kind == "function"}

    @cached_property
    def _goes_without_imports(self) -> bool:
        others = (file for path, file in self._graph.files.items() if path not in self._delta.edited)
        names = (it.name for file in others for it in file.dangling if it.holder == file.path and not it.specifier)
        return not self._functions.isdisjoint(names)

    def _of_export(self, path: str, use: Dangling) -> Doubt:
        module, name, semantics = use.holder, use.name, self._linked.semantics(path)
        if only_declares(module) or only_declares(path):
            return RULED_OUT
        if entries := self._after.imports_behind(path, use):
            if semantics.is_special(name) and name in semantics.globals:
                return RULED_OUT
            doubt, is_kept = self._about_imports(path, module, entries), self._were_there(path, entries)
        else:
            named = [
                it for it in self._spelled(use) if (module, name, "") in self._after.meaning(path, it.chain).missing
            ]
            # Every module has some members, and a mock may put a built-in name there.
            if not named or name in semantics.globals or semantics.is_special(name):
                return RULED_OUT
            fails = path.endswith(semantics.strict_suffixes) or any(it.flags & CallKind.CALLEE for it in named)
            doubt = CERTAIN if fails else "it is meant to be undefined"
            if all(it.flags & CallKind.GUARDED for it in named):
                doubt = "the code around it expects that"
            is_kept = not {it.chain for it in named}.isdisjoint(it.chain for it in self._spelled_before(use))
        if not module.endswith(semantics.strict_suffixes) and not self._after.caveats(module).lists_exports:
            return RULED_OUT
        is_package = self._linked.is_package(module)
        return weakest(
            doubt,
            UNVOUCHED if is_kept else CERTAIN,
            self._files.about_module(module, f".{name}") if is_package else CERTAIN,
            self._files.about_twins(module, name),
        )

    def _about_imports(self, path: str, module: str, entries: Sequence[Import]) -> Doubt:
        own = self._linked.files[module].targets
        if not self._linked.submodules(module) and any(own.get(entry.specifier) == module for entry in entries):
            return RULED_OUT  # no module imports itself, so an installed one has its name
        if any(self._linked.semantics(path).is_standard(entry.specifier) for entry in entries):
            return RULED_OUT
        if all(self._files.is_required(path, entry.specifier) for entry in entries):
            return f"the installed {entries[0].specifier} is meant, and not {module}"
        typed = self._linked.semantics(path).strict_suffixes
        if path.endswith(typed) and not module.endswith(typed):
            names = {op.key for block in self._after.facts(path).blocks for op in block.ops if type(op) is ops.Name}
            return "it is a type that a comment declares" if names.isdisjoint(it.key for it in entries) else CERTAIN
        return CERTAIN

    def _of_member(self, path: str, use: Dangling) -> Doubt:
        """Only a call counts, and only on an object whose class is written down."""
        holder, semantics = self._graph.definitions.get(use.holder), self._linked.semantics(path)
        if not holder or holder.kind != "class" or self._linked.is_interface(holder.id):
            return RULED_OUT
        calls = (each for each in self._spelled(use) if each.call and each.line == use.line)
        doubts = [doubt for each in calls if (doubt := self._about_receiver(path, use, each)) is not None]
        if not doubts or use.name in semantics.builtin_methods or use.name in self._after.caveats(path).implicit:
            return RULED_OUT
        if self._spelled_before(use):
            old = self._before.linked
            return UNVOUCHED if holder.path in old.files and old.opaque_bases(holder.id) else RULED_OUT
        return min(doubts)

    def _about_receiver(self, path: str, use: Dangling, call: Reference) -> Doubt:
        receiver = call.chain[:-1]
        named = receiver[:-1] if receiver[-1:] == (RESULT,) else receiver
        if named and self._after.meaning(path, named).definitions == (use.holder,):
            return CERTAIN
        if receiver == (SUPER,):  # a mixin relies on the classes that it is mixed with
            is_known = any(title == use.name for _, title, _ in self._graph.guessable)
            return RULED_OUT if is_known else "it is mixed with a class that has it"
        if any(
            self._linked.opaque_bases(each)
            for each in self._graph.dependants([use.holder], lambda it: it.kind == "extends")
        ):
            return RULED_OUT
        signature = self._linked.signature(use.source)
        typed = [(f"{LOCAL} {each.name}",) for each in (signature.parameters if signature else ()) if each.type]
        return "the object is of a subclass that has it" if receiver in ((SELF,), *typed) else RULED_OUT

    def _spelled(self, use: Dangling) -> Sequence[Reference]:
        return self._after.spelled(use.source).get(use.name, ())

    def _spelled_before(self, use: Dangling) -> Sequence[Reference]:
        return self._before.spelled(self._delta.old_id(use.source)).get(use.name, ())

    def _were_there(self, path: str, entries: Iterable[Import]) -> bool:
        old = self._delta.old_path(path)
        before = self._before.facts(old).imports if old in self._before.linked.files else ()
        return {(it.specifier, it.name) for it in entries} <= {(it.specifier, it.name) for it in before}

    # Calls

    def of_call(self, file: FileGraph, call: Misfit) -> Iterator[Break]:
        target, signature = self._graph.definitions[call.target], self._linked.signature(call.target)
        if not signature or self._novelty.of(file, call) is None or self._was_as_wrong(call):
            return
        declared = next(each for each in self._after.facts(target.path).declarations if each.name == target.name)
        if len(declared.spans) > 1 or self._certainty.about_callee(file.path, call):
            return  # the signature that we have is not the one that counts
        spelled = [it for it in self._after.spelled(call.source).get(target.title, ()) if it.line == call.line]
        is_narrowed = spelled and all(it.chain[0] == OTHER for it in spelled)
        doubt = weakest(
            self._certainty.excused(file.path, call.line, Fault.CALL, is_new=True),
            "the object is of another class by then" if is_narrowed else CERTAIN,
            self._files.about_twins(target.path, target.name.partition(".")[0]),
        )
        reason = f"calls {call.target}, which {misfit(signature, call.positional, call.keywords)}"
        yield from self._break(file, call.source, call.target, call.line, reason, doubt)

    def _was_as_wrong(self, call: Misfit) -> bool:
        """Whether the base made the same call, though we could not tell there what it calls."""
        target, old_id = self._graph.definitions[call.target], self._delta.old_id
        if self._before.linked.signature(old_id(target.id)) is None:
            return False
        before, after = self._before.spelled(old_id(call.source)), self._after.spelled(call.source)
        return any(
            use.call and use.line == call.line and any(each.call == use.call for each in before.get(name, ()))
            for name in (target.title, self._graph.definitions[target.parent].title)
            for use in after.get(name, ())
        )

    # Whole files

    def of_file(self, file: FileGraph) -> Iterator[Break]:
        """What a compiler refuses of an edited file, or its new imports that only pass for outside packages."""
        path, facts = file.path, self._after.facts(file.path)
        if binder := binder_of(self._delta.head, file):
            for line, unmet in binder.refusals(file, facts):
                if unmet.id not in self._old_refusals:
                    yield from self._break(file, module_id(path), unmet.id, line, unmet.reason, unmet.doubt)
            return
        for entry in (each for each in facts.imports if not each.spelled and not each.optional):
            specifier = entry.specifier
            if self._linked.target(path, specifier) != EXTERNAL or self._linked.semantics(path).is_standard(specifier):
                continue
            if doubt := self._files.about_package(path, specifier):
                excuse = self._certainty.excused(path, entry.line, Fault.IMPORT, is_new=True)
                reason = f"imports {specifier}, which the repository does not have"
                yield from self._break(
                    file, importer(path, entry), specifier, entry.line, reason, weakest(doubt, excuse)
                )

    @cached_property
    def _old_refusals(self) -> set[str]:
        found = set[str]()
        for was in filter(None, map(self._delta.was, sorted(self._delta.edited))):
            if binder := binder_of(self._delta.base, was):
                found.update(unmet.id for _, unmet in binder.refusals(was, self._before.facts(was.path)))
        return found


def new_break(
    delta: Delta, file: FileGraph, source: str, missing: str, line: int, reason: str, doubt: Doubt
) -> Iterator[Break]:
    """A change's own mistake, unless it is in code that may never be run."""
    is_aside = is_sample(file.path, *Sample) or "{{" in dirname(file.path)  # as in a project's template
    if not file.tests and is_aside and not delta.graph.incoming(module_id(file.path)):
        doubt = weakest(doubt, RULED_OUT if file.role == "test" else "it is a sample that is not run from here")
    if any(test.skipped and f"{source}.".startswith(f"{test.id}.") for test in file.tests):
        doubt = weakest(doubt, "the test stays skipped")
    if delta.before.linked.is_partial(delta.old_path(file.path)):
        doubt = weakest(doubt, "it was as wrong at the base, where the file could not be read")
    if doubt is not None:
        yield Break(source, missing, line, reason, doubt=doubt)
