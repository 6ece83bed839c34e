"""The files that a server gives out as they are, and that may so take the place of a route or a page."""

import re
from typing import Final

from aftershock.index.side import Side
from aftershock.model.wiring.routes import ANY_REST, ANY_SEGMENT

_FOLDER: Final = r"(?:\A|/)(?:public|static|wwwroot)"
_WILD: Final = {ANY_SEGMENT: "[^/]+", ANY_REST: ".+"}


def static_file(base: Side, head: Side, address: str) -> str:
    """One that was there all along counts only if the address is just its name. "" for none."""
    segments = [*filter(None, address.removeprefix(f"/{ANY_REST}").removeprefix(ANY_REST).split("/"))]
    loose = "".join(f"/{_WILD.get(it) or re.escape(it)}" for it in segments)
    fits = re.compile(rf"{_FOLDER}{loose}(?:(?:/index)?\.html?)?\Z").search
    ending, old = "/" + "/".join(segments), base.revision.tree.files
    return min(
        (it for it in head.revision.tree.files if (it not in old or it.endswith(ending)) and fits(it)), default=""
    )
