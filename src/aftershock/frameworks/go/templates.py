"""The templates that code parses and runs, with the standard library, Gin or Echo."""

import re
from collections.abc import Iterator
from functools import partial

from aftershock.frameworks.actions import Declares, Uses, arg
from aftershock.frameworks.rules import call
from aftershock.frameworks.scans import Found, Lowered, Scans
from aftershock.frameworks.template.go import MAYBE_ELSEWHERE, NAMED_TEMPLATE
from aftershock.frameworks.templates import TEMPLATE_FILE
from aftershock.languages.common.sites import Site
from aftershock.model.facts import MODULE
from aftershock.model.wiring import Declared
from aftershock.model.wiring.text import HOLE

_DEFINED = re.compile(rb"""\{\{[-\s]*+(?:define|block)\s++\\?"([^"\\\n]++)""")
_standard = partial(call, origin=r"(html|text)/template\.")
_gin = partial(call, origin=r"github\.com/gin-gonic/gin\.")


def _parses(first: int, site: Site) -> None:
    """A path that is put together may be any file's, and a pattern needs no one file."""
    for place in range(first, len(site.arguments)):
        written = site.argument(place).literal
        Uses(TEMPLATE_FILE, arg(place), _as_ending, is_optional=written is None or "*" in written)(site)


def _as_ending(path: str) -> str:
    return path.rpartition("./")[2].replace("*", HOLE)


def _defined_in_strings(file: Lowered) -> Iterator[Found]:
    for found in _DEFINED.finditer(file.source):
        yield Found(MODULE, 1, Declared(NAMED_TEMPLATE, found[1].decode(errors="replace")))


# A template that code names may be defined in a file that is not read as one, so only its loss counts.
RULES = (
    _standard("ParseFiles ParseGlob", partial(_parses, 0)),
    _standard("ParseFS", partial(_parses, 1)),
    _standard("New", Declares(NAMED_TEMPLATE, arg(0))),
    _standard("ExecuteTemplate", Uses(MAYBE_ELSEWHERE, arg(1))),
    _standard("Lookup", Uses(MAYBE_ELSEWHERE, arg(0), is_optional=True)),
    _gin("LoadHTMLFiles LoadHTMLGlob", partial(_parses, 0)),
    _gin("HTML", Uses(MAYBE_ELSEWHERE, arg(1))),
    call("Add AddFrom*", Declares(NAMED_TEMPLATE, arg(0)), origin=r"github\.com/gin-contrib/multitemplate"),
    call(
        "Render",
        Uses(MAYBE_ELSEWHERE, arg(1), doubt="the renderer maps it to another"),
        origin=r"github\.com/labstack/",
    ),
    Scans(_defined_in_strings),
)
