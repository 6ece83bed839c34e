"""The uses that no edge shows, and that seem to mean what a change takes away.

An alias in a build's configuration, or a change to the search path, makes our own file pass for an outside package.
Scripts share globals. A module's build file says which other modules it can use. None of these is
read in full, so each is only a doubt.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial
from typing import Final

from aftershock import languages
from aftershock.diff.breaks.delta import MANIFEST, Delta
from aftershock.diff.breaks.missing_files import MissingFiles
from aftershock.diff.breaks.references import importer
from aftershock.languages.common.resolve.binding import Sealed
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, Fault, weakest
from aftershock.languages.protocol import AMBIENT, EXTERNAL, Modular
from aftershock.model.change import Break
from aftershock.model.graph import Basis, Dangling, module_id
from aftershock.model.graph.traversal import breadth_first
from aftershock.model.paths import dirname, is_within

_SHARES: Final = re.compile(rb"(?i:mixin)|globalProperties|\.prototype\.")


def through_aliases(delta: Delta) -> Iterator[Break]:
    """Imports whose specifier, or all of it after an alias, is how the path of a file that lost a name ends."""
    gone = delta.edited - delta.head.linked.files.keys()
    by_ending = defaultdict(list)
    for path in sorted({*delta.lost_names, *gone}):
        folders = posixpath.splitext(path)[0].split("/")
        if re.fullmatch(languages.tooling_of(path).signs.named_by_folder, folders[-1]):
            folders.pop()
        for start in range(len(folders)) if not delta.base.linked.semantics(path).binder else ():
            by_ending[tuple(folders[start:])].append(path)
    files = MissingFiles(delta)
    for path, record in delta.head.linked.files.items() if by_ending else ():
        for specifier in (each for each, target in record.targets.items() if target == EXTERNAL):
            words = tuple(posixpath.splitext(specifier)[0].split("/") if "/" in specifier else specifier.split("."))
            homes = by_ending.get(words) or (by_ending.get(words[1:], []) if "/" in specifier else [])
            homes = [each for each in homes if languages.language_name(each) == languages.language_name(path)]
            if not homes or delta.head.linked.semantics(path).is_standard(specifier) or files.is_declared(specifier):
                continue
            if delta.base.target(path, specifier) == EXTERNAL:
                yield from _imports_of(delta, path, specifier, homes)


def _imports_of(delta: Delta, path: str, specifier: str, homes: list[str]) -> Iterator[Break]:
    entries = (each for each in delta.after.facts(path).imports if each.specifier == specifier and not each.spelled)
    for entry, home in ((entry, home) for entry in entries if entry.name for home in homes):
        if home not in delta.head.linked.files or entry.name in delta.lost_names[home]:
            excuse = delta.certainty.excused(path, entry.line, Fault.IMPORT, [entry.name], is_new=False)
            for missing in delta.base.linked.exported(home, entry.name).identity:
                doubt = weakest(excuse, f"{specifier} is not {home}")
                yield from delta.loss(importer(path, entry), missing, entry.line, doubt)


def between_scripts(delta: Delta) -> Iterator[Break]:
    """Globals that only a removed function of a script defined."""
    linked = delta.base.linked
    removed = {
        each.title: each
        for each in delta.removed.values()
        if each.kind == "function" and each.parent == module_id(each.path)
        if (outline := linked.outline(each.path)) and outline.exports == {} and not linked.semantics(each.path).binder
        if not linked.is_test(each.path) and all(it.spelled for it in delta.before.facts(each.path).imports)
    }
    for each in delta.graph.definitions.values() if removed else ():
        if each.parent == module_id(each.path):
            removed.pop(each.title, None)
    for file in delta.graph.files.values() if removed else ():
        for use in (each for each in file.dangling if each.holder == file.path and not each.specifier):
            gone = removed.get(use.name)
            if gone and gone.path != file.path and languages.language_name(gone.path) == file.language:
                doubt = weakest(delta.certainty.about_user(file.path, use, is_new=False), "another script defines it")
                yield from delta.loss(use.source, gone.id, use.line, doubt)


def about_unbound(delta: Delta, path: str, use: Dangling, missing: str) -> Doubt:
    """Why a name that a file no longer binds, or never did, may be supplied by its application or its build."""
    base, head, name = delta.base, delta.head, use.name.encode()
    for other in sorted(delta.edited) if languages.is_embedded(path) and missing.startswith(f"{path}::") else ():
        text = b"" if languages.is_embedded(other) else head.text(other)
        if text.count(name) > base.text(other).count(name) and _SHARES.search(other.encode() + text):
            return f"{other} now gives it to every component"
    if use.holder != path or use.specifier or AMBIENT + use.name not in head.linked.files[path].targets:
        return CERTAIN
    usage = next((it for it in head.linked.usages(path) if it.what.path == (use.name,)), None)
    if usage and head.linked.name_table(head.revision.tree.files).resolve(path, usage).steps:
        return RULED_OUT
    if base.linked.symbols(path, use.name):
        is_open = usage or head.target(path, AMBIENT) == AMBIENT
        return "it is supplied in a way that is not seen" if is_open and missing not in delta.removed else CERTAIN
    old, new = (dirname(it.partition("::")[0]) for it in (missing, delta.moved.get(missing, missing)))
    if not is_within(old, new) and not is_within(new, old):
        return f"the build looks in {new} too"
    edited = (it for it, _ in base.revision.tree.files.items() ^ head.revision.tree.files.items())
    settings = sorted(it for it in edited if MANIFEST.search(it) or ".config." in it)
    return f"the change to {settings[0]} makes the build supply it" if settings else CERTAIN


def across_modules(delta: Delta) -> Iterator[Break]:
    """Imports from a module that was on the importer's class path, and by the build files no longer is."""
    base, head, graph = delta.base, delta.head, delta.graph
    if base.linked.configuration == head.linked.configuration and not delta.moved:
        return
    for language, sample in {file.language: path for path, file in graph.files.items()}.items():
        old, new = base.revision.project(sample), head.revision.project(sample)
        if not isinstance(old, Modular) or not isinstance(new, Modular) or isinstance(new, Sealed):
            continue
        paths = [path for path, file in graph.files.items() if file.language == language]
        units = {*map(new.unit, paths), *(old.unit(delta.old_path(path)) for path in paths)}
        before, after = (cache(partial(_users, project.dependants(units))) for project in (old, new))
        for path in paths if len(units) > 1 else ():
            for edge in graph.outgoing(module_id(path)):
                home = graph.definitions[edge.target].path
                if edge.kind != "imports" or edge.basis == Basis.PACKAGE or new.unit(path) in after(new.unit(home)):
                    continue
                if old.unit(delta.old_path(path)) in before(old.unit(delta.old_path(home))):
                    reason = f"uses {home}, on whose module its own no longer depends"
                    yield Break(edge.source, edge.target, edge.line, reason, doubt="a library brings that module in")


def _users(dependants: Mapping[str, Collection[str]], unit: str) -> Collection[str]:
    return breadth_first([unit], lambda each: dependants.get(each, ()))
