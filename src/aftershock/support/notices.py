"""Tell the user of things that leave the answer as it is, such as a rebuilt cache."""

from collections.abc import Iterator
from contextlib import contextmanager


def notify(*notices: str) -> None:
    for notice in filter(None, notices):
        import logging

        logging.getLogger("aftershock").warning("%s", notice)


def warn(message: str) -> None:
    """A notice that is labelled as a warning, since the user should act on it."""
    import logging

    logging.getLogger("aftershock").warning("%s", message, extra={"label": "warning"})


@contextmanager
def each_notice_once() -> Iterator[None]:
    """For many analyses in a row: a cache that cannot be written would say so for each."""
    import logging

    told: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        known = len(told)
        told.add(record.getMessage())
        return len(told) > known

    logger = logging.getLogger("aftershock")
    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)
