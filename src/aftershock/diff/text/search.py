"""Tell the gate, which reads no file, what text says: where source names a changed file, and what templates call."""

from msgspec.structs import replace

from aftershock import languages
from aftershock.diff.text.markup import spelled_in_markup
from aftershock.diff.text.mentions import find_mentions, find_paths
from aftershock.gate.reach.conventions import is_never_imported
from aftershock.gate.selection.starts import files_to_search_for, is_build
from aftershock.model.change import Change
from aftershock.model.graph import TEMPLATES, Graph, module_id
from aftershock.model.tree import Tree


def with_mentions(change: Change, graph: Graph, head: Tree) -> Change:
    if not graph.tests or not change.files:
        return change

    paths = [path for file in change.files if file.category != "ignored" for path in (file.path, file.old_path) if path]
    finders = (tooling.embedders for tooling in languages.toolings().values() if tooling.embedders)
    mentions = {mention for find in finders for mention in find(head, paths, graph)}
    data, others = files_to_search_for(graph, change)
    if data:
        mentions.update(find_mentions(head, data, sources=graph.files))
    if data or others:
        code = [path for path in graph.files if not is_never_imported(graph, path)]
        found = find_paths(head, [*data, *others], sources=graph.files, code=code)
        # A template's folder is named in the settings, and often as an application is. Only a test may go through it.
        rendered = {it for it in data if it in graph.files and any(e.is_sure for e in graph.incoming(module_id(it)))}
        rendered = {it for it in rendered if graph.files[it].language == TEMPLATES}
        mentions.update(it for it in found if it.file not in rendered or graph.files[it.path].role == "test")
    if builds := [*filter(is_build, paths)]:  # only a string that has the whole name counts for one of these
        named = find_mentions(head, builds, sources=graph.files)
        mentions |= {*named} & {*find_paths(head, builds, sources={it.path for it in named}, code=())}
    spelled = spelled_in_markup(head, graph) if change.definitions or change.baseline.lost else ()
    return replace(change, mentions=tuple(sorted(mentions)), spelled=spelled)
