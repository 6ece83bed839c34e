"""Turn the files that coverage tools write into one value for the gate. Nothing here decides a verdict."""

from aftershock.testing.coverage.history import History
from aftershock.testing.coverage.mapping import Input, mapped, read

__all__ = ["History", "Input", "mapped", "read"]
