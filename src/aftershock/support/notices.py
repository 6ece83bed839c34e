"""Tell the user of things that leave the answer as it is, such as a rebuilt cache."""


def notify(*notices: str) -> None:
    for notice in filter(None, notices):
        import logging

        logging.getLogger("aftershock").warning("%s", notice)


def warn(message: str) -> None:
    """A notice that is labelled as a warning, since the user should act on it."""
    import logging

    logging.getLogger("aftershock").warning("%s", message, extra={"label": "warning"})
