"""What a change to a manifest or a lock file does to the code. Nothing is read unless such a file differs."""

from collections.abc import Sequence

from aftershock import languages
from aftershock.gate.reach.conventions import is_fixture
from aftershock.index.side import Side
from aftershock.model.change import Break, ChangedFile, Manifest
from aftershock.model.graph import Graph
from aftershock.model.graph.traversal import grouped


def changed_packages(
    base: Side, head: Side, graph: Graph, files: Sequence[ChangedFile]
) -> tuple[tuple[Manifest, ...], list[Break]]:
    """The files that list packages, and the imports of those that are listed no more."""
    paths = (file.path for file in files if file.category != "ignored" and not is_fixture(file.path))
    manifests, lost = list[Manifest](), list[Break]()
    for language, changed in grouped((it, path) for path in paths for it in languages.listed_for(path)).items():
        from aftershock.diff.packages.lost_imports import lost_imports
        from aftershock.diff.packages.manifests import changed_manifests
        from aftershock.diff.packages.projects import Projects

        projects = Projects(base, head, graph, language, changed)
        manifests += changed_manifests(projects)
        lost += lost_imports(projects)
    return tuple(sorted(manifests, key=lambda it: it.path)), lost
