"""Two linked revisions, compared stage by stage: definitions, files, redirected uses and breaks."""

from aftershock.diff.breaks import breaks
from aftershock.diff.breaks.delta import MANIFEST, Delta
from aftershock.diff.builds import tests_apart
from aftershock.diff.conformance import conforming_users
from aftershock.diff.definitions import changed_definitions
from aftershock.diff.files import changed_files, with_links
from aftershock.diff.packages import changed_packages
from aftershock.diff.redirects import redirected_uses
from aftershock.diff.schemas import broken_by_schemas, requests_of_schemas, with_unjudged
from aftershock.diff.text.users import unread_users
from aftershock.diff.withdrawals import withdrawals
from aftershock.index import Index
from aftershock.index.side import Side
from aftershock.model.change import Change
from aftershock.model.graph import Graph
from aftershock.model.paths import dirname
from aftershock.model.tree import Tree


def compared(index: Index, base: Tree, head: Tree) -> tuple[Side, Side, Graph, Change]:
    """The two sides, the head's graph, and the change."""
    was = index.side(base)
    now = index.side(head, base=was)
    with index.stage("Comparing"):
        graph = now.graph()
        return was, now, graph, _change(was, now, graph)


def _change(base: Side, head: Side, graph: Graph) -> Change:
    definitions, moves = changed_definitions(base, head, graph)
    files = tuple(with_links(changed_files(base, head, moves), base.revision.tree, head.revision.tree))
    delta = Delta(base, head, graph, definitions)
    lost = withdrawals(base, head, graph, files, definitions)
    files = with_unjudged(files, base, head)
    requests, unserved = requests_of_schemas(delta)
    conforming = conforming_users(base, head, graph, definitions)
    redirected = tuple(sorted({*conforming, *redirected_uses(delta), *lost.redirected, *requests}))
    found = {*breaks(delta), *lost.breaks, *broken_by_schemas(delta), *unserved}
    users, unread = unread_users(delta, files, found)
    manifests, unlisted = changed_packages(base, head, graph, files)
    uses = sorted((*found, *unread, *unlisted))
    broken = tuple(it for it in uses if not it.doubt)
    return Change(
        files,
        definitions,
        redirected,
        broken,
        withdrawn=lost.endpoints,
        doubtful=tuple(it for it in uses if it.doubt),
        unread_users=users,
        manifests=manifests,
        projects=tuple(sorted({dirname(path) for path in head.revision.tree.files if MANIFEST.search(path)} - {""})),
        apart=tests_apart(head, graph, files, redirected, broken) if definitions else (),
    )
