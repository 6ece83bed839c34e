"""Which entry of a map a name means."""

import re
from collections.abc import Iterable

from aftershock.model.system.map import SystemMap


def forge_name(remote: str) -> str:
    """`acme/ledger`, from that or from a URL. The rest of a URL is dropped, since it may hold a token."""
    path = re.sub(r"^[\w+]+://[^/]*|^[^/]+:", "", remote)
    return re.split(r"[?#]", path)[0].strip("/").removesuffix(".git").lower()


def entries_named(system: SystemMap, name: str) -> list[str]:
    """The entries that fit best: by a whole name, or else by its last part, so that `acme/ledger` finds `ledger`."""
    name = forge_name(name)
    known = {key: [key.lower(), *map(str.lower, repo.aliases)] for key, repo in system.repos.items()}
    if exact := [key for key, names in known.items() if name in names]:
        return exact
    if hosted := [key for key, repo in system.repos.items() if repo.remote == name]:
        return hosted
    # A fork has another owner, so the owner cannot rule an entry out.
    if short := [key for key, names in known.items() if _last(name) in names]:
        return short
    return [key for key, names in known.items() if _last(name) in map(_last, [*names, system.repos[key].remote])]


def find_entry(system: SystemMap, name: str, source: str) -> tuple[str, str]:
    """The one entry that `name` means; or "" and half a sentence on why there is none."""
    found = entries_named(system, name)
    if len(found) == 1:
        return found[0], ""
    if found:
        return "", f"`{name}` fits several entries of {source} ({', '.join(found[:5])})"
    # A repository that others only name still has its place among them.
    named = sorted({other for pair in system.dependencies() for other in pair} - system.repos.keys())
    for spelling in (forge_name(name), _last(forge_name(name))):
        if same := [other for other in named if other.lower() == spelling]:
            return same[0], ""
    close = nearest(_last(name), system.repos)
    return "", f"{source} has no entry for `{name}`{f' (the nearest is `{close}`)' if close else ''}"


def nearest(typed: str, known: Iterable[str]) -> str:
    """What a typing mistake probably meant, or ""."""
    from difflib import get_close_matches

    spellings = {_folded(name): name for name in known}
    close = get_close_matches(_folded(typed)[:100], spellings, n=1, cutoff=0.7)
    return spellings[close[0]] if close else ""


def _folded(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _last(name: str) -> str:
    return name.rpartition("/")[2]
