"""One page that needs nothing else: no request leaves it, and all that it says can be read without its script.

The script only copies and hides what the template has written, so repository text meets one escaper, Jinja's.
"""

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Mapping
from hashlib import sha256
from typing import Final

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from aftershock.model.answers.report import Report
from aftershock.model.version import __version__
from aftershock.model.words import count
from aftershock.render import cross_repo, wording
from aftershock.render.diagram import shapes, svg
from aftershock.render.diagram.boxes import heading
from aftershock.render.diagram.nodes import Node, nodes_of
from aftershock.render.escape import visible
from aftershock.render.report.links import Links

_LONGEST_CHAIN: Final = 12
_FILTERS: Final = {
    "broken": "Broken",
    "untested": "No test",
    "changed": "Changed",
    "radius": "Radius",
    "possible": "Possible",
}


def report(answer: Report, source_url: str | None) -> str:
    links = Links(answer, source_url)
    nodes = nodes_of(answer)
    diagram, picture = svg.picture(answer, nodes)
    style = shapes.asset("page.css") + shapes.themed(shapes.asset("page-colors.css"))
    script = shapes.asset("page.js")
    radius = {reached.id for reached in answer.radius}
    kinds = {id: _kinds(node, id in radius) for id, node in nodes.items()}
    totals = Counter(kind for held in kinds.values() for kind in held)
    breaks = defaultdict(list)
    for use in answer.broken:
        breaks[use.id].append(use.reason)

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    return environment.from_string(shapes.asset("page.html")).render(
        report=answer,
        version=__version__,
        policy=Markup(
            f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)} {_hash(shapes.style())}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
        style=Markup(style),
        script=Markup(script),
        picture=Markup(picture),
        columns=len(diagram.columns),
        elsewhere=answer.cross_repo if answer.cross_repo and answer.cross_repo.repo else None,
        nodes=nodes,
        number={id: at for at, id in enumerate(nodes)},
        box_of={node.id: at for at, box in enumerate(diagram.boxes) for node in box.nodes},
        kinds=kinds,
        filters=[(kind, title, totals[kind]) for kind, title in _FILTERS.items() if totals[kind]],
        chain_of=lambda node: _chain(node, nodes),
        confidence={it.id: it.confidence for it in (*answer.radius, *answer.possible)},
        breaks=breaks,
        gaps={gap.id: gap for gap in answer.uncovered},
        removed={it.id for it in answer.changed if it.change == "removed"},
        waived={it.id: it.reason for it in answer.waived},
        step_for={id: step for step in reversed(answer.exit_path) for id in step.closes},
        test_paths={test.id: test.path for test in answer.tests},
        link=links.to,
        wording=wording,
        cross_repo=cross_repo,
        count=count,
        heading=heading,
        words=shapes.WORDS,
    )


def _kinds(node: Node, in_radius: bool) -> list[str]:
    held = (node.broken, node.untested, node.change, in_radius, node.possible)
    return [kind for kind, holds in zip(_FILTERS, held, strict=True) if holds]


def _chain(node: Node, nodes: Mapping[str, Node]) -> list[Node]:
    """From a definition towards the change. Broken uses within the change can form a ring."""
    chain = {node.id: node}
    while node.via and node.via not in chain and len(chain) < _LONGEST_CHAIN:
        node = nodes[node.via]
        chain[node.id] = node
    return list(chain.values())


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
