"""Follow the packages that differ to the code of one language that can notice.

We err towards too many. A package counts for all the tests of a project unless the project's code is seen to import it,
and nothing suggests that it also runs without that.
"""

import re
from collections.abc import Iterator, Sequence

from aftershock.diff.packages.bumps import Difference, differences, differs_otherwise
from aftershock.diff.packages.projects import Projects
from aftershock.diff.packages.users import Importer, suppliers_among, words_of
from aftershock.languages.common.project.packages import Inventory
from aftershock.model.change import Bump, Dependency, Manifest
from aftershock.model.graph import Graph
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, dirname, is_within


def changed_manifests(projects: Projects) -> Iterator[Manifest]:
    locked: set[tuple[str, str]] = set()
    for path, (old, new) in sorted(projects.pairs.items(), key=lambda it: not it[1][1].is_lock):
        is_whole = path not in projects.old.paths or path not in projects.new.paths
        is_named = not is_whole or (path in projects.new.paths and not new.is_lock)
        found = [*differences(old, new, projects.ecosystem)] if is_named else []
        # A lock file differs for a reason, which we must have missed if no manifest can show one.
        is_whole |= differs_otherwise(old, new) or (new.is_lock and not found and len(projects.changed) == 1)
        is_whole |= any(it.is_cut for it in found)
        if new.is_lock:
            locked |= {(folder, it.name) for it in found for folder, _ in it.direct}
        else:  # its lock file has the exact versions
            found = [it for it in found if any((folder, it.name) not in locked for folder, _ in it.direct)]
        dependencies = {it.name: it for it in _dependencies(projects, old, new, found)} if found else {}
        titles = old.titles | new.titles
        bumps = (
            Bump(titles.get(it.name, it.name), it.before, it.after, tuple(sorted(it.names & dependencies.keys())))
            for it in found
            if it.before != it.after
        )
        folders = {new.folder, *(it.parent for it in new.needs if isinstance(it.parent, str) and new.is_shared)}
        widened = sorted({projects.home(folder, new.is_shared) for folder in folders}) if is_whole else ()
        yield Manifest(path, projects.language, tuple(bumps), tuple(dependencies.values()), tuple(widened))


def _dependencies(projects: Projects, old: Inventory, new: Inventory, found: list[Difference]) -> Iterator[Dependency]:
    direct = grouped({(name, projects.home(at, new.is_shared)) for it in found for at, name in it.direct})
    reached = {name for it in found for name in it.names}
    scope = {projects.home(new.folder, new.is_shared)}.union(*direct.values())
    served = set[str]().union(*map(projects.served, scope))
    loaded = {name: f"{it.framework} may load it" for it in found if it.framework for _, name in it.direct}
    suppliers = suppliers_among({it.name for side in (old, new) for it in side.needs} | reached, projects.ecosystem)
    importers = projects.users.importers(suppliers, reached)
    words = projects.users.settings | {path: words_of(it.commands) for path, it in projects.manifests.items()}
    naming = grouped((name, path) for path in sorted(words) for word in words[path] for name in suppliers(word))
    for name in sorted(reached):
        listing = sorted(direct.get(name, ()))
        users = [it for it in importers.get(name, ()) if _gets(projects, it.path, name, listing, served)]
        is_tool = name in old.tools or name in new.tools or re.fullmatch(projects.ecosystem.tools, name, re.VERBOSE)
        always = "it can run without being imported" if is_tool else loaded.get(name)
        whys = ((it, always or _why_everywhere(projects.graph, it, users, naming.get(name, ()))) for it in listing)
        reasons = {project: why for project, why in whys if why}
        if listing or users:
            uses = tuple(sorted(use for it in users for use in it.uses))
            yield Dependency(name, tuple(listing), uses, tuple(reasons), next(iter(reasons.values()), ""))


def _gets(projects: Projects, path: str, name: str, listing: Sequence[str], served: set[str]) -> bool:
    """Whether a file's import gives it the copy of a package that differs."""
    folders = [*ancestors(dirname(path))]
    for folder in folders if projects.ecosystem.is_nested else ():
        if folder in listing or (folder, name) in projects.declared:
            return folder in listing
    return not served.isdisjoint(folders)


def _why_everywhere(graph: Graph, project: str, users: Sequence[Importer], naming: Sequence[str]) -> str:
    """Why any test of a project may run one of its dependencies; "" if only those of its users do."""
    own = [it for it in users if is_within(it.path, project) and graph.files[it.path].role != "auxiliary"]
    if settings := [path for path in naming if is_within(path, project)]:
        return f"{settings[0]} names it"
    if for_effect := [it.path for it in own if it.is_for_effect]:
        return f"{for_effect[0]} imports it for its effect"
    if any(it.loads for it in own):
        return ""
    return "neither the product nor a test is seen to load it" if users else "no code is seen to import it"
