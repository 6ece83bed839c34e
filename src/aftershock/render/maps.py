"""The answers about a system map, as text and as pictures. An arrow points at what is depended on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.model.answers.maps import Dependency, MapCheck, MapDraft, MapView, ShownRepo
from aftershock.model.words import count, first_few
from aftershock.render import dot as graphviz
from aftershock.render.diagram.mermaid import label_of, styled
from aftershock.render.escape import visible_lines
from aftershock.render.wording import aside

_MOST_NAMES: Final = 12
_MOST_DETAILED: Final = 40
"""With more repositories than this, text gives each one line."""
_MOST_ARROWS: Final = 500
_MOST_CHARACTERS: Final = 50_000
"""Mermaid draws nothing beyond either of these."""


def check(answer: MapCheck, color: bool) -> str:
    lines = [f"{answer.source}:{it.line}: {it.severity}: {it.message} [{it.code}]" for it in answer.problems]
    tally = Counter(it.severity for it in answer.problems)
    found = [count(answer.repos, "repository", "repositories")] if answer.valid else []
    found += [count(number, severity) for severity, number in sorted(tally.items())]
    return visible_lines([*lines, f"{answer.source} is {'valid' if answer.valid else 'invalid'}: {', '.join(found)}."])


def draft(answer: MapDraft, color: bool) -> str:
    """The map itself, with the rest as comments, so that the output is always a valid file."""
    notes = [f"Not known: {it}" for it in answer.limitations]
    if answer.source:
        notes.append(f"{answer.source} and the code: {count(len(answer.disagreements), 'disagreement')}.")
        notes += (f"  {it.repo}{f', line {it.line}' if it.line else ''}: {it.message}" for it in answer.disagreements)
    return answer.yaml + (visible_lines(["", *(f"# {note}" for note in notes)]) if notes else "")


def text(answer: MapView, color: bool) -> str:
    uses, users = defaultdict(list), defaultdict(list)
    for it in answer.dependencies:
        uses[it.source].append(it.target + aside(first_few(it.contracts, 2)))
        users[it.target].append(it.source)
    repos = count(len(answer.repos), "repository", "repositories")
    lines = [f"{answer.source}: {repos}, {count(len(answer.dependencies), 'dependency', 'dependencies')}"]
    if answer.around:
        lines[0] += f" around {answer.around}; {answer.hidden:,} more not shown"
    brief = len(answer.repos) > _MOST_DETAILED
    width = min(40, max(len(repo.name) for repo in answer.repos))
    for repo in sorted(answer.repos, key=lambda it: it.name != answer.around):
        if brief and repo.name != answer.around:
            tally = f"depends on {len(uses[repo.name]):,}, used by {len(users[repo.name]):,}"
            lines.append(f"{repo.name:<{width}}  {', '.join([*_traits(repo), tally])}")
            continue
        rows = {"owners": repo.owners, "domains": repo.domains, "offers": repo.offers, "critical": repo.critical_paths}
        rows |= {"depends on": tuple(uses[repo.name]), "used by": tuple(users[repo.name])}
        lines += ["", f"{repo.name}  {', '.join(_traits(repo))}".rstrip()]
        lines += (f"  {title:<11} {first_few(items, _MOST_NAMES)}" for title, items in rows.items() if items)
    if answer.cycles:
        lines += ["", *(f"In a cycle: {first_few(cycle, _MOST_NAMES)}" for cycle in answer.cycles)]
    if brief:
        lines += ["", "For one repository and its neighbours, pass --around NAME."]
    return visible_lines(lines)


def mermaid(answer: MapView) -> str:
    """Of a map that is too large, the repositories with the most dependencies."""
    degree = Counter(name for it in answer.dependencies for name in (it.source, it.target))
    ranked = sorted(answer.repos, key=lambda it: (it.name != answer.around, -degree[it.name], it.name))
    while True:
        kept = {repo.name for repo in ranked}
        arrows = [it for it in answer.dependencies if it.source in kept and it.target in kept]
        if len(arrows) <= _MOST_ARROWS:
            chart = "".join(f"{line}\n" for line in _flowchart(answer, kept, arrows))
            if len(chart) <= _MOST_CHARACTERS:
                return chart
        ranked = ranked[: len(ranked) * 9 // 10]


def dot(answer: MapView) -> str:
    lines = ["digraph system {", "  rankdir=LR;", "  node [shape=box];"]
    for repo in answer.repos:
        look = [f"label={graphviz.label(repo.name, ', '.join(_traits(repo)))}"]
        look += ["style=dashed"] * (not repo.listed) + ["color=red"] * (repo.tier == "critical")
        look += ["penwidth=3"] * (repo.name == answer.around)
        lines.append(f"  {graphviz.quoted(repo.name)} [{', '.join(look)}];")
    for it in answer.dependencies:
        words = f" [label={graphviz.label(first_few(it.contracts, 2))}]" if it.contracts else ""
        lines.append(f"  {graphviz.quoted(it.source)} -> {graphviz.quoted(it.target)}{words};")
    return "\n".join([*lines, "}"]) + "\n"


def _flowchart(answer: MapView, kept: set[str], arrows: Sequence[Dependency]) -> Iterator[str]:
    repos = [repo for repo in answer.repos if repo.name in kept]
    ids = {repo.name: f"n{at}" for at, repo in enumerate(repos)}
    yield "flowchart LR"
    for repo in repos:
        shape = '[["%s"]]' if repo.name == answer.around else '["%s"]'
        yield ids[repo.name] + shape % label_of(repo.name, ", ".join(_traits(repo)))
    if left_out := len(answer.repos) - len(repos):
        yield f'more["{label_of(f"{left_out:,} more do not fit", "Draw the part around one")}"]'
    for it in arrows:
        rest = f"and {len(it.contracts) - 2:,} more" if it.contracts[2:] else ""
        words = f'|"{label_of(*it.contracts[:2], rest)}"|' if it.contracts else ""
        yield f"{ids[it.source]} -->{words} {ids[it.target]}"
    yield from styled("s0", "stroke:#e5484d,stroke-width:3px", [ids[it.name] for it in repos if it.tier == "critical"])
    yield from styled("s1", "stroke-dasharray:4", [ids[it.name] for it in repos if not it.listed])


def _traits(repo: ShownRepo) -> list[str]:
    if not repo.listed:
        return ["no entry"]
    return list(filter(None, [repo.type, "" if repo.tier == "normal" else f"{repo.tier} tier"]))
