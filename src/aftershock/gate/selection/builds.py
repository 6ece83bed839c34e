"""Where the walks begin for a build's files: at the users of a package that differs, or at all of a project's code.

Each language has a walk of its own, since what one installs cannot fail the tests of another.
"""

from aftershock.gate.selection.stages import Stage
from aftershock.gate.selection.starts import nearest_code, paths_of
from aftershock.gate.selection.walk import StagedWalk
from aftershock.languages import widenings
from aftershock.model.change import Change, Manifest, package_id
from aftershock.model.graph import RUNS_UNSEEN, Graph


def build_walks(main: StagedWalk, change: Change) -> dict[str, StagedWalk]:
    walks: dict[str, StagedWalk] = {}

    def walk_of(language: str) -> StagedWalk:
        return walks.get(language) or walks.setdefault(language, StagedWalk(main.graph, change))

    manifests = {it.path: it for it in change.manifests}
    files = (it for it in change.files if it.category != "ignored" and it.path not in change.own_files)
    for path in (path for file in files for path in paths_of(file)):
        if path in manifests:
            _add_manifest(walk_of(manifests[path].language), manifests[path])
            continue
        for language, rule, folder in widenings(path):
            if rule.is_build and (walk := walk_of(language)).is_first("build", folder):
                walk.add_files(nearest_code(walk, language, folder), Stage.CONFIGURATION, path)
    return walks


def is_shipped_with(graph: Graph, manifest: Manifest) -> bool:
    """Whether the product's code uses a package that differs."""
    users = (use.id for it in manifest.dependencies for use in it.users)
    return any(id in graph.definitions and graph.role(id) == "production" for id in users)


def _add_manifest(walk: StagedWalk, manifest: Manifest) -> None:
    graph = walk.graph
    projects = dict.fromkeys(manifest.widened, manifest.path)
    for dependency in manifest.dependencies:
        via = package_id(manifest.path, dependency.name)
        projects = dict.fromkeys(dependency.everywhere, via) | projects
        for use in (it for it in dependency.users if it.id in graph.definitions):
            file = graph.file_of(use.id)
            walk.add(use.id, Stage.REACHES, 1, via)
            walk.add_files([file], Stage.IMPORTS, via)  # the package may fail as it is loaded
            if walk.frameworks.imports(file.path):
                walk.add_site(file.path, Stage.REACHES, via)
    for folder, via in projects.items():
        own = (file for file in walk.files_below(folder) if file.language == manifest.language)
        walk.add_files(own, Stage.CONFIGURATION, via)
    for guess in graph.guesses_named(RUNS_UNSEEN) if is_shipped_with(graph, manifest) else ():
        walk.add(guess.source, Stage.MAY_REACH, 1, manifest.path)
