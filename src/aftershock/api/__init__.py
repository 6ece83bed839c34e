"""The questions that can be asked. The command line, and anything else outside, goes through these."""

from aftershock.api.questions import check, dumps, export_graph, graph_stats, impact, why

__all__ = ["check", "dumps", "export_graph", "graph_stats", "impact", "why"]
