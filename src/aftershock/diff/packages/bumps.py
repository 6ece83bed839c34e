"""Compare two inventories of one file: which packages differ, and which others lead to each.

We compare who needs what, and not the lists of packages. So where two versions are installed side by side, only those
who are given another one are affected.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Final, NamedTuple

from aftershock.languages.common.project.packages import Ecosystem, Inventory, Need, Package
from aftershock.model.graph.traversal import breadth_first, grouped

_LOGIN: Final = re.compile(r"(?<=//)[^/@]*+@")
_MOST_STEPS: Final = 200_000
"""For all the chains together. 3,300 changes among 10,000 made-up packages take 25 s without a limit."""


class Difference(NamedTuple):
    name: str
    before: str
    after: str
    direct: set[tuple[str, str]]
    """Each project's folder with each of its own dependencies that is the package, or leads to it."""
    names: set[str]
    """The package, and all that leads to it."""
    framework: str
    """One that may load any of those by itself, if there is one."""
    is_cut: bool
    """Whether so much differs that what leads to it was not looked for."""


def differences(old: Inventory, new: Inventory, ecosystem: Ecosystem) -> Iterator[Difference]:
    before, after = _rooted(old), _rooted(new)
    kept = old.details.keys() & new.details.keys()
    changed = (it for it in before ^ after if it.package not in kept or it.parent in kept or isinstance(it.parent, str))
    needers = grouped((it.package, it) for it in before | after)
    versions = [grouped((it.name, it) for it in side.details) for side in (old, new)]
    has_graph = any(isinstance(it.parent, Package) for it in after)
    suffixed = {} if has_graph else grouped((part, it) for it in needers for part in _parts(it.name))
    unknown = {} if has_graph else ecosystem.may_bring
    loaders = [
        (re.compile(loaded, re.VERBOSE), [it for it in needers if re.fullmatch(loader, it.name, re.VERBOSE)])
        for loader, loaded in (*ecosystem.brings.items(), *ecosystem.loads.items(), *unknown.items())
    ]

    is_tool = cache(re.compile(ecosystem.tools, re.VERBOSE).fullmatch)

    @cache
    def unlisted_users(name: str) -> list[Package]:
        """A package is also taken to use the one that it is named after."""
        users = (it for loaded, packages in loaders if loaded.fullmatch(name) for it in packages)
        return [it for it in (*users, *suffixed.get(name, ())) if it.name != name]

    def users_of(needs: Collection[Need]) -> list[Package]:
        parents = [it.parent for it in needs if isinstance(it.parent, Package)]
        users = (user for name in {it.package.name for it in needs} for user in unlisted_users(name))
        return parents + [it for it in users if not is_tool(it.name)]

    steps = 0
    for name, needs in sorted(grouped((it.package.name, it) for it in changed).items()):
        is_cut = steps > _MOST_STEPS
        above = () if is_cut else breadth_first(users_of(needs), lambda it: users_of(needers.get(it, ())))
        chain = [*needs, *(need for package in above for need in needers.get(package, ()))]
        steps += len(chain)
        direct = {(it.parent, it.name) for it in chain if isinstance(it.parent, str)}
        direct = direct if direct or is_cut else {(new.folder, name)}
        sides = [[it.package for it in needs if it in side] for side in (before, after)]
        if not all(sides) and not any(isinstance(it.parent, str) for it in needs):  # other copies may be there
            sides = [side.get(name, []) for side in versions]
        names = {it.name for it in chain}
        framework = min((it.name for each in names for it in unlisted_users(each) if is_tool(it.name)), default="")
        yield Difference(name, _versions(sides[0]), _versions(sides[1]), direct, names, framework, is_cut)


def differs_otherwise(old: Inventory, new: Inventory) -> bool:
    return old.settings != new.settings or any(old.details.get(it, now) != now for it, now in new.details.items())


def _rooted(inventory: Inventory) -> set[Need]:
    """What is locked, and needed by nothing that we know, is the project's own."""
    loose = inventory.details.keys() - {it.package for it in inventory.needs} if inventory.is_lock else ()
    return inventory.needs | {Need(inventory.folder, it.name, it) for it in loose}


def _parts(name: str) -> set[str]:
    return {name.partition("-")[0], name.partition("-")[2], name.rpartition("-")[0], name.rpartition("-")[2]}


def _versions(packages: Collection[Package]) -> str:
    """One may be an address, whose password is not to be repeated in a comment."""
    return ", ".join(sorted({_LOGIN.sub("", it.version) for it in packages}))
