"""What is in the cache, as it is published."""

from msgspec import Struct

from aftershock.model.answers.report import SCHEMA


class CacheInfo(Struct, frozen=True, kw_only=True):
    """Sizes are in bytes."""

    schema: int = SCHEMA
    folder: str
    size: int
    max_size: int
    revisions: int
    """How many linked revisions this version of aftershock can reuse."""
    outdated_size: int
    """The part of `size` that other versions wrote."""
