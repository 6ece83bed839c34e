"""The questions that can be asked. The command line, and anything else outside, goes through these."""

from aftershock.api.cache import cache_info, clear_cache, prune_cache
from aftershock.api.questions import check, dumps, export_graph, graph_stats, impact, why
from aftershock.api.replaying import replay
from aftershock.api.selection import select_tests

__all__ = [
    "cache_info",
    "check",
    "clear_cache",
    "dumps",
    "export_graph",
    "graph_stats",
    "impact",
    "prune_cache",
    "replay",
    "select_tests",
    "why",
]
