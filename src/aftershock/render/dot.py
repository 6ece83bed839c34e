"""A graph for Graphviz: one box a file, one node a definition."""

from itertools import groupby
from typing import Final

from aftershock.model.answers.report import GraphExport
from aftershock.render.escape import visible
from aftershock.render.wording import name

_SHAPES: Final = {"function": "ellipse", "method": "ellipse", "class": "box", "variable": "plain", "module": "folder"}
_LINES: Final = {"exact": "solid", "inferred": "dashed", "possible": "dotted"}
_COLORS: Final = {"calls": "black", "references": "steelblue", "extends": "darkgreen", "imports": "gray"}


def graph(answer: GraphExport) -> str:
    lines = ["digraph aftershock {", "  rankdir=LR;"]
    for number, (path, definitions) in enumerate(groupby(answer.definitions, key=lambda it: it.path)):
        lines += [f"  subgraph cluster_{number} {{", f"    label={label(path)};"]
        for it in definitions:
            color = ", color=gray" if it.test else ""
            lines.append(f"    {quoted(it.id)} [label={label(name(it.id, path))}, shape={_SHAPES[it.kind]}{color}];")
        lines.append("  }")
    edges = dict.fromkeys((edge.source, edge.target, edge.kind, edge.confidence) for edge in answer.edges)
    lines += (
        f"  {quoted(source)} -> {quoted(target)} [color={_COLORS[kind]}, style={_LINES[confidence]}];"
        for source, target, kind, confidence in edges
    )
    for number, guess in enumerate(answer.guesses or ()):
        node, style = f"guess_{number}", f"[color={_COLORS['calls']}, style={_LINES['possible']}];"
        lines.append(f"  {node} [label={label(guess.name)}, shape=diamond];")
        lines += (f"  {quoted(source.id)} -> {node} {style}" for source in guess.sources)
        lines += (f"  {node} -> {quoted(target)} {style}" for target in guess.targets)
    return "\n".join([*lines, "}"]) + "\n"


def quoted(text: str) -> str:
    return '"' + visible(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def label(*rows: str) -> str:
    # Graphviz reads HTML entities in plain labels too.
    return '"' + "\\n".join(quoted(row.replace("&", "&amp;"))[1:-1] for row in rows if row) + '"'
