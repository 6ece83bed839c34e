"""How far a call through a base class or an interface is followed to the overrides below it, in every language."""

from typing import Final

LIKELY_OVERRIDES: Final = 16
"""Past this, each edge is only possible. In the benchmarks' traces, under a third of the edges of wider calls happened,
and over half of the others."""
MAX_OVERRIDES: Final = 200
"""Past this, a use is a guess at the name, so that the edges do not grow as callers times overrides."""
