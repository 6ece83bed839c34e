"""The questions that can be asked. The command line, and anything else outside, goes through these."""

from aftershock.api.printing import dumps
from aftershock.api.questions import check, export_graph, graph_stats, impact, why
from aftershock.api.selection import select_tests

__all__ = ["check", "dumps", "export_graph", "graph_stats", "impact", "select_tests", "why"]
