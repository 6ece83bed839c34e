"""From a graph and a change to an answer. Nothing here touches git, the disk, the clock or the network."""

from aftershock.gate.check import review
from aftershock.gate.evidence.inputs import Inputs
from aftershock.gate.queries import export, impact, stats, why

__all__ = ["Inputs", "export", "impact", "review", "stats", "why"]
