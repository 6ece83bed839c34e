"""pytest fixtures that are asked for by a string. `collection` finds which fixture each name means."""

import re

from aftershock.languages.common.topics import HOLE
from aftershock.languages.python.frameworks.sites import CallRule, Site
from aftershock.languages.python.frameworks.texts import texts

_QUOTED_NAME = re.compile(r"""["'](\w+)["']""")


def _use(site: Site) -> None:
    code, name = site.code, site.argument(0, "argname", "name")
    if name is None:
        return
    names = texts(code.source, name)
    if any(HOLE in each for each in names):  # as with `request.param`: any name in the function or its decorators
        outer = name
        while outer.parent is not None and outer.type != "decorated_definition":
            outer = outer.parent
        names = _QUOTED_NAME.findall(code.source.word(outer))
    if names:
        code.build.note(code.build.owner, "uses", *dict.fromkeys(names))


CALLS: dict[str, CallRule] = dict.fromkeys(("getfixturevalue", "lazy_fixture", "lf"), _use)
