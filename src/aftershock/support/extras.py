"""Optional parts of the installation."""

from collections.abc import Iterator
from contextlib import contextmanager

from aftershock.model.errors import AftershockError


@contextmanager
def extra(name: str, purpose: str, error: type[AftershockError] = AftershockError) -> Iterator[None]:
    """Around the imports of an extra, so that a missing one names its install command."""
    try:
        yield
    except ImportError as cause:
        raise error(
            f"{purpose} needs the `{name}` extra ({cause.msg}). "
            f"Run `pip install '.[{name}]'` in a clone of aftershock, "
            f"or `pip install 'aftershock[{name}] @ git+URL'` with its git URL."
        ) from cause
