"""From a graph and a change to an answer. Nothing here touches git, the disk, the clock or the network."""

from aftershock.gate.check import review
from aftershock.gate.queries import export, impact, stats, why
from aftershock.model.answers.report import Context

__all__ = ["Context", "export", "impact", "review", "stats", "why"]
