"""The imports of packages that a change no longer lists, and that no other file or package brings in.

Each is only ever in doubt, since a host, an image, a bundler or a package whose needs we do not see may supply it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from aftershock.diff.packages.projects import Projects
from aftershock.diff.packages.users import Importer, Suppliers, suppliers_among
from aftershock.model.change import Break, package_id
from aftershock.model.graph import module_id
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import is_within


def lost_imports(projects: Projects) -> list[Break]:
    ecosystem, supplies = projects.ecosystem, cache(partial(_supplies, projects))
    lost: dict[tuple[str, str], Break] = {}
    for path, (old, new) in sorted(projects.pairs.items(), key=lambda it: it[1][1].is_lock):
        gone = grouped(
            (name, projects.home(at, old.is_shared)) for at, name in sorted(old.installed() - new.installed())
        )
        if not gone or path not in projects.new.paths:  # another package manager may have taken over
            continue
        suppliers = suppliers_among({name for _, name in old.installed()}, ecosystem)
        for name, importers in projects.users.importers(suppliers, {*gone}).items():
            for it in importers:
                if any(is_within(it.path, folder) for folder in gone[name]) and (line := _needs(projects, it, name)):
                    others = _lists_for(projects, it.path)
                    if not any(supplies(other, name, (*gone[name],), it.loads)(it.names[0]) for other in others):
                        reason = f"imports {it.names[0]}, and {path} no longer lists {old.titles.get(name, name)}"
                        use = Break(
                            module_id(it.path), package_id(path, name), line, reason, "", "it is installed anyway"
                        )
                        lost.setdefault((it.path, name), use)
    return [*lost.values()]


def _needs(projects: Projects, importer: Importer, name: str) -> int:
    """The line at which a file cannot do without a package; 0 for none."""
    ecosystem, is_standard = projects.ecosystem, projects.head.linked.semantics(importer.path).is_standard
    if all(map(is_standard, importer.names)) or re.fullmatch(ecosystem.shims, name, re.VERBOSE):
        return 0
    if importer.loads and re.fullmatch(ecosystem.stubs, name):
        return 0
    lines = [it.line for it in importer.imports if not it.optional and not it.spelled]
    return min(lines if importer.imports else [it.line for it in importer.uses], default=0)


def _lists_for(projects: Projects, source: str) -> Iterator[str]:
    for path in projects.lists:
        found = projects.inventory(projects.new, path)
        if found and any(is_within(source, it) for it in projects.served(projects.home(found.folder, found.is_shared))):
            yield path


def _supplies(projects: Projects, path: str, name: str, folders: Sequence[str], is_loaded: bool) -> Suppliers:
    """Among a file's packages, now that the projects in some folders do not ask for `name`."""
    found, stubs = projects.inventory(projects.new, path), projects.ecosystem.stubs
    names = {it for _, it in (found.installed() if found else ()) if not (is_loaded and re.fullmatch(stubs, it))}
    if found and found.is_lock and path not in projects.changed:  # it may have been forgotten
        is_wanted = any(it.name == name and it.parent not in (*folders, found.folder) for it in found.needs)
        names -= set() if is_wanted else {name}
    for bringer, brought in projects.ecosystem.brings.items():
        if re.fullmatch(brought, name, re.VERBOSE) and any(re.fullmatch(bringer, it, re.VERBOSE) for it in names):
            names.add(name)
    return suppliers_among(names, projects.ecosystem)
