"""The faults that only running the code would show, in a language with no compiler to refuse them.

Every name in them exists, or may be inherited, so the graph holds no complaint. Each search picks the few definitions
that the change bears on, asks `Code` what flows there and how it is used, and keeps the faults that the base lacked.
"""

from aftershock import languages
from aftershock.diff.breaks.delta import Delta
from aftershock.diff.breaks.running import arguments, fixtures, members, names, registries, results
from aftershock.diff.breaks.running.search import Search
from aftershock.model.change import Break


def running_faults(delta: Delta) -> tuple[list[Break], set[tuple[str, str]]]:
    """The breaks, and each user with each lost member whose fate is then known."""
    found, settled = list[Break](), set[tuple[str, str]]()
    for name in sorted({*filter(None, map(languages.language_name, delta.edited))}):
        if languages.load(name).behaviour:
            search = Search(delta, name)
            found += [
                it for kind in (names, members, arguments, results, fixtures, registries) for it in kind.breaks(search)
            ]
            settled |= search.settled
    return found, settled
