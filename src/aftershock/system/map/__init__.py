"""The system map: reading one, judging it, and finding our place in it."""

from typing import Final

FILES: Final = ("system-map.yaml", "system-map.yml")
"""Where a repository keeps its map, from its root."""
