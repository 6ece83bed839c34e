"""Tell the user of things that leave the answer as it is, such as a rebuilt cache."""


def notify(*notices: str) -> None:
    for notice in filter(None, notices):
        import logging

        logging.getLogger("aftershock").warning("%s", notice)
