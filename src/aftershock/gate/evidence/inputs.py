"""The canonical form of what decides a verdict. It is the same on any machine, and in any Python."""

import json
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from msgspec import UNSET, convert, to_builtins

from aftershock.gate.evidence import sections
from aftershock.model.answers.provenance import Provenance
from aftershock.model.answers.report import Context
from aftershock.model.change import Change
from aftershock.model.coverage import Coverage
from aftershock.model.footprints import Footprints
from aftershock.model.graph import Graph
from aftershock.model.graph.file_entry import digest_of, entry_of
from aftershock.model.policy import CrossRepoRules, Policy
from aftershock.model.tree import Tree
from aftershock.model.version import __version__

if TYPE_CHECKING:
    from aftershock.model.system.survey import Survey


class Inputs(NamedTuple):
    """All that decides a verdict. The graph is the head's."""

    graph: Graph
    change: Change
    policy: Policy
    context: Context
    coverage: Coverage | None = None
    orbit: Provenance | None = None
    system: "Survey | None" = None
    footprints: Footprints | None = None


def evidence_of(inputs: Inputs) -> str:
    return digest(stored(inputs))


def stored(inputs: Inputs) -> sections.Inputs:
    graph, change, policy, context, coverage, orbit, system, footprints = inputs
    rules = to_builtins(policy)
    if not system and policy.cross_repo == CrossRepoRules():
        del rules["cross_repo"]  # it decides nothing, and evidence from before it existed keeps its digest
    later = {"orbit": orbit, "system": system, "merge": change.merge, "footprints": footprints}
    return sections.Inputs(
        engine=__version__,
        revisions=sections.Revisions(context.base, context.head, context.content),
        policy=sections.Policy(
            rules, context.policy_source, context.policy_edited, context.policy_error, context.policy_applied or UNSET
        ),
        change=convert(change, sections.Change, from_attributes=True),
        graph=graph_section(graph),
        coverage=convert(coverage, sections.Coverage, from_attributes=True) if coverage else None,
        orbit=orbit or UNSET,
        system=to_builtins(system) if system else UNSET,
        footprints=convert(to_builtins(footprints), sections.Footprints) if footprints else UNSET,
        requires=[name for name, it in later.items() if it] or UNSET,
    )


def file_digests(graph: Graph) -> dict[str, bytes]:
    return {path: graph.digests.get(path) or digest_of(entry_of(file)) for path, file in graph.files.items()}


def graph_section(graph: Graph) -> sections.Graph:
    left_out = [sections.LeftOut(path, problem) for path, problem in graph.left_out.items()]
    return sections.Graph(len(graph.files), sha256(b"".join(file_digests(graph).values())).hexdigest(), left_out)


def content_of(head: Tree, change: Change) -> str:
    """Names what the changed paths hold. With the base, that pins a head which is no commit."""
    return digest({path: head.files.get(path) or head.links.get(path) for path in changed_paths(change)})


def changed_paths(change: Change) -> set[str]:
    return {path for file in change.files for path in (file.path, file.old_path) if path}


def digest(value: object) -> str:
    return sha256(canonical(value)).hexdigest()


def canonical(value: object) -> bytes:
    # Not msgspec's encoder, which refuses the lone surrogates of a path that is not UTF-8.
    return json.dumps(to_builtins(value), sort_keys=True, separators=(",", ":"), check_circular=False).encode()
