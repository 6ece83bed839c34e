"""The values that cross repositories."""

from typing import Final

MAP_FILES: Final = ("system-map.yaml", "system-map.yml")
"""Where a repository keeps its map, from its root."""
