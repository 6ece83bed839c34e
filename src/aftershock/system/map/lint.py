"""What looks wrong in a valid map. `check` can work with all of it, so each is a warning."""

from collections.abc import Callable, Collection, Iterator
from functools import cache

from aftershock.gate.cross_repo.links import Key, Links
from aftershock.model.answers.maps import Problem
from aftershock.model.globs import matcher
from aftershock.model.system.map import STORE, Contract, CriticalFlow, Repo, SystemMap
from aftershock.system.map.graph import label
from aftershock.system.map.names import nearest
from aftershock.system.map.reader import ParsedMap, Place, Remark


def warnings(parsed: ParsedMap, exists: Callable[[str], bool]) -> list[Problem]:
    """`exists` says whether there is something at a path from the map's folder."""
    system, links = parsed.map, Links(parsed.map)
    served = {key for name in system.repos for key in links.served(name)}
    offered = [it for repo in system.repos.values() for it in repo.contracts if it.offered]
    # Many entries repeat one mistake, and looking for what it meant is slow.
    similar = cache(lambda name: nearest(name, system.repos))
    meant = cache(lambda key: _meant(key, offered))
    return [
        _warning(parsed, name, remark)
        for name, repo in system.repos.items()
        for remark in (
            *_of_dependencies(system, name, similar),
            *_of_contracts(repo, served, meant),
            *_of_repeats(repo),
            *_of_places(repo, exists),
        )
    ]


def stale(parsed: ParsedMap, name: str, files: Collection[str], ids: Callable[[], Collection[str]]) -> list[Problem]:
    """The globs and ids of one entry that match nothing in its code, where they would switch a rule off unnoticed."""
    repo = parsed.map.entry(name)
    parts: dict[Place, Contract | CriticalFlow] = {("contracts", at): it for at, it in enumerate(repo.contracts)}
    parts |= {("criticalPaths", at): it for at, it in enumerate(repo.critical_paths)}
    found: list[Remark] = []
    for place, part in parts.items():
        for at, glob in enumerate(part.paths):
            if not glob.startswith("!") and not any(map(matcher([glob]), files)):
                found.append(((*place, "paths", at), "no-match", f"`{glob}` matches no file; correct or remove it."))
        for at, id in enumerate(part.definitions):
            if id not in ids():
                close = nearest(id, (other for other in ids() if other.startswith(f"{id.partition('::')[0]}::")))
                message = f"there is no definition `{id}`; {_or(close, 'correct or remove it')}"
                found.append(((*place, "definitions", at), "no-match", message))
    return [_warning(parsed, name, remark) for remark in found]


def _warning(parsed: ParsedMap, name: str, remark: Remark) -> Problem:
    place, code, message = remark
    return Problem(parsed.lines["repos", name, *place], "warning", code, message)


def _of_dependencies(system: SystemMap, name: str, similar: Callable[[str], str]) -> Iterator[Remark]:
    for key, mirror in (("depends_on", "dependents"), ("dependents", "depends_on")):
        for at, other in enumerate(getattr(system.repos[name], key)):
            if other == name:
                yield (key, at), "self-dependency", f"`{name}` lists itself in `{key}`; remove it."
            elif other not in system.repos:
                fix = _or(similar(other), "add one, with its owners and tier")
                yield (key, at), "unknown-repo", f"`{other}` has no entry; {fix}"
            elif name not in getattr(system.repos[other], mirror):
                message = f"`{name}` has `{other}` in `{key}`, but not the reverse; add `{name}` to `{other}.{mirror}`."
                yield (key, at), "one-sided", message


def _meant(key: Key, offered: Collection[Contract]) -> str:
    kind, name = key
    of_another_kind = next((label(it) for it in offered if it.name == name), "")
    return of_another_kind or nearest(name, (it.name for it in offered if it.kind == kind))


def _of_contracts(repo: Repo, served: set[Key], meant: Callable[[Key], str]) -> Iterator[Remark]:
    for at, contract in enumerate(repo.contracts):
        if contract.role == "consumes" and (key := (contract.kind, contract.name)) not in served:
            fix = _or(meant(key), "add it to its provider, with `role: exposes`")
            yield ("contracts", at), "unexposed", f"nobody exposes the {contract.kind} `{contract.name}`; {fix}"


def _of_repeats(repo: Repo) -> Iterator[Remark]:
    lists = {
        "owners": repo.owners,
        "domains": repo.domains,
        "depends_on": repo.depends_on,
        "dependents": repo.dependents,
        "contracts": tuple(f"{it.role} {label(it)}" for it in repo.contracts),
        "criticalPaths": tuple(it.name for it in repo.critical_paths),
    }
    for key, items in lists.items():
        seen = set()
        for at, item in enumerate(items):
            if item in seen:
                yield (key, at), "duplicate", f"`{item}` is in `{key}` twice; keep one."
            seen.add(item)


def _of_places(repo: Repo, exists: Callable[[str], bool]) -> Iterator[Remark]:
    for key, path in (("checkout", repo.checkout), ("surface", "" if repo.surface == STORE else repo.surface)):
        if path and not exists(path):
            yield (key,), "not-found", f"the {key} `{path}` is not there; give its path from the map's folder."
    if repo.rev and not repo.checkout:
        yield ("rev",), "unused", "`rev` says what to read in a checkout, and there is none; add `checkout`."


def _or(close: str, fix: str) -> str:
    return f"did you mean `{close}`?" if close else f"{fix}."
