"""The files that put the gate into a forge's CI. This package reads the repository, and writes nothing."""

from dataclasses import dataclass, field


@dataclass
class Plan:
    files: dict[str, str] = field(default_factory=dict)
    """Files that are wholly ours, by their path from the root."""
    edits: dict[str, str] = field(default_factory=dict)
    """The new text of the team's own files, which keeps all that they said."""
    notes: list[str] = field(default_factory=list)
    """What was decided for the team, and why."""
    steps: list[str] = field(default_factory=list)
    """What only the team can do."""
