"""What `aftershock init` did, and what is left to do."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PipelineSetup:
    install_url: str
    files: dict[str, str]
    """By path from the root: `created`, `extended`, `replaced` or `unchanged`."""
    notes: tuple[str, ...]
    steps: tuple[str, ...]
