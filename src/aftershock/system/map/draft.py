"""A map from what checkouts show, and where an existing one says otherwise. A draft only ever adds to that one."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
import yaml
from msgspec.structs import replace

from aftershock.gate.cross_repo import links
from aftershock.gate.cross_repo.links import Key
from aftershock.model.answers.maps import Disagreement
from aftershock.model.system.map import Contract, Repo, SystemMap
from aftershock.system.map.graph import dependencies, label
from aftershock.system.map.reader import ParsedMap, Remark
from aftershock.system.map.usage import Checkout, Use

_HEADER = "# Drafted from code, which does not show deployTier, domains or criticalPaths. Add those by hand.\n"

Meet = Callable[[Key, Key], bool]
"""Whether two names of one kind can mean the same contract."""


def drafted(system: SystemMap, checkouts: Sequence[Checkout], uses: Sequence[Use]) -> SystemMap:
    repos, meet = dict(system.repos), _by_either_name(checkouts)
    for checkout in checkouts:
        name, entry = checkout.name, system.entry(checkout.name)
        contracts = [
            *checkout.exposed_contracts(),
            *_relied_on(name, uses),
            *(it.contract for it in uses if it.repo == name),
        ]
        repos[name] = replace(
            entry,
            type=entry.type or checkout.type(),
            owners=entry.owners or checkout.owners,
            depends_on=_extended(entry.depends_on, {it.provider for it in uses if it.repo == name}),
            dependents=_extended(entry.dependents, {it.repo for it in uses if it.provider == name}),
            contracts=(*entry.contracts, *(it for it in dict.fromkeys(contracts) if not _declares(entry, it, meet))),
            remote=entry.remote or checkout.remote,
            checkout=entry.checkout or ("" if entry.surface else checkout.path),
        )
    return SystemMap(dict(sorted(repos.items())))


def as_yaml(system: SystemMap) -> str:
    document: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(system))
    for entry in document["repos"].values():
        for key in [key for key, value in entry.items() if value == []]:
            del entry[key]
        if "criticalPaths" in entry:
            entry["criticalPaths"] = [it if len(it) > 1 else it["name"] for it in entry["criticalPaths"]]
    # All but ASCII is escaped, so that no name can steer a terminal.
    return _HEADER + yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=sys.maxsize)


def disagreements(parsed: ParsedMap, checkouts: Sequence[Checkout], uses: Sequence[Use]) -> list[Disagreement]:
    system, by_name = parsed.map, {it.name: it for it in checkouts}
    declared = {(it.source, it.target) for it in dependencies(system)}
    found, meet = set(), _by_either_name(checkouts)
    for name, checkout in by_name.items():
        own = [it for it in uses if it.repo == name]
        findings = [*_of_dependencies(system, name, own, declared, by_name), *_of_entry(system, checkout, uses, meet)]
        for place, code, message in findings:
            line = parsed.lines.get(("repos", name, *place)) or parsed.lines.get(("repos", name))
            found.add(Disagreement(name, code, message, line))
    return sorted(found, key=lambda it: (it.repo, it.line or 0, it.message))


def _of_dependencies(
    system: SystemMap, name: str, uses: Sequence[Use], declared: set[tuple[str, str]], read: dict[str, Checkout]
) -> Iterator[Remark]:
    first = {it.provider: it for it in reversed(uses)}
    for provider, use in first.items():
        if (name, provider) not in declared:
            message = f"{use.place} uses {label(use.contract)} of {provider}, and the map has no such dependency."
            yield ("depends_on",), "undeclared-dependency", message
    for user, provider in system.dependencies():
        if user == name and provider in read and provider not in first:
            message = f"the map says that it depends on {provider}, and no import, requirement or call shows that."
            yield ("depends_on",), "unseen-dependency", message


def _of_entry(system: SystemMap, checkout: Checkout, uses: Sequence[Use], meet: Meet) -> Iterator[Remark]:
    entry = system.repos.get(checkout.name)
    if entry is None:
        yield (), "no-entry", "the map has no entry for this checkout."
        return
    for contract in _relied_on(checkout.name, uses):
        if not _declares(entry, contract, meet):
            yield ("contracts",), "undeclared-contract", f"others use its {label(contract)}, which the map lacks."
    for at, contract in enumerate(entry.contracts):
        # One with paths or definitions is declared so because the code does not show it.
        if not (contract.paths or contract.definitions) and _is_unseen(contract, checkout, meet):
            message = f"the map says that it {contract.role} {label(contract)}, and its code does not show that."
            yield ("contracts", at), "unseen-contract", message
    if entry.owners and checkout.owners and _teams(entry.owners).isdisjoint(_teams(checkout.owners)):
        message = f"the map's owners are {', '.join(entry.owners)}, but CODEOWNERS has {', '.join(checkout.owners)}."
        yield ("owners",), "owners", message


def _is_unseen(contract: Contract, checkout: Checkout, meet: Meet) -> bool:
    if contract.kind not in ("api", "event", "package") or not checkout.surface.graph.files:
        return False
    if contract.kind == "package":
        names = [name for it in checkout.surface.api.packages for name in (it.name, it.distribution)]
        names = names if contract.offered else []
        if contract.used:
            names += [name for _, name in checkout.imports] + [name for _, name, _ in checkout.requirements]
    else:
        endpoints = (it for it in checkout.surface.endpoints if it.kind == contract.kind)
        names = [str(it) for it in endpoints if (contract.offered if it.role == "exposes" else contract.used)]
    return not any(meet((contract.kind, name), (contract.kind, contract.name)) for name in names)


def _by_either_name(checkouts: Sequence[Checkout]) -> Meet:
    """A package may go by what it is imported as, or by what it is installed as."""
    installed = {("package", it.name): it.distribution for each in checkouts for it in each.packages if it.distribution}

    def other(key: Key) -> Key:
        return key[0], installed.get(key, key[1])

    return lambda one, two: links.meet(one, two) or links.meet(other(one), other(two))


def _relied_on(name: str, uses: Sequence[Use]) -> list[Contract]:
    return [replace(it.contract, role="exposes") for it in uses if it.provider == name]


def _declares(entry: Repo, contract: Contract, meet: Meet) -> bool:
    same_side = (it for it in entry.contracts if (it.offered if contract.offered else it.used))
    return any(it.kind == contract.kind and meet((it.kind, it.name), (it.kind, contract.name)) for it in same_side)


def _extended(listed: tuple[str, ...], found: set[str]) -> tuple[str, ...]:
    return (*listed, *sorted(found.difference(listed)))


def _teams(owners: Sequence[str]) -> set[str]:
    """So that `finance` is `@acme/finance`."""
    return {owner.lower().rpartition("/")[2].lstrip("@") for owner in owners}


class _Dumper(yaml.SafeDumper):
    """Lists of names on one line, and other lists indented, as people write a map."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        return super().represent_sequence(tag, sequence, all(isinstance(item, str) for item in sequence))
