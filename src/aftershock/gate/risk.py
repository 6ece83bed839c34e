"""Place a change within its verdict's band of the risk score.

The verdict picks the band, so the score can never contradict it. Within the band, each factor adds a share that
rises with its count and levels off. The weights are a judgement, not a fit: the score ranks changes, and is no
probability. It errs as its counts do.
"""

from dataclasses import dataclass
from typing import Final

from aftershock.gate.origin import Origin
from aftershock.gate.verdict import LEVELS, Findings
from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.model.answers.report import Risk, Verdict
from aftershock.model.change import Change
from aftershock.model.graph import Basis, Graph
from aftershock.model.graph.traversal import grouped
from aftershock.model.words import count

_BANDS: Final[dict[Verdict, tuple[int, int]]] = {"PASS": (0, 39), "WARN": (40, 69), "FAIL": (70, 100)}
"""In tenths, both ends included."""


@dataclass(frozen=True, slots=True)
class Factors:
    broken: int = 0
    gaps: int = 0
    radius: int = 0
    fan_in: int = 0
    """The most direct users that any one changed definition has."""
    changed: int = 0
    unread: int = 0
    orphans: int = 0
    most_used: str = ""


def factors_of(graph: Graph, change: Change, origin: Origin, findings: Findings) -> Factors:
    edges = (*(edge for seed in origin.seeds for edge in graph.incoming(seed)), *origin.uses)
    direct = (it for it in edges if it.kind != "imports" and it.is_sure and it.basis != Basis.CONTAINS)
    users = grouped(
        {(it.target, it.source) for it in direct if it.source != it.target and graph.role(it.source) != "test"}
    )
    most_used = min(users, key=lambda id: (-len(users[id]), id), default="")
    paths = {file.path for file in change.files} | {reached.path for reached in findings.radius}
    return Factors(
        broken=len({use.id for use in findings.broken}),
        gaps=len(findings.gaps),
        radius=len(findings.radius),
        fan_in=len(users.get(most_used, ())),
        changed=sum(item.role != "test" for item in change.definitions),
        unread=findings.unread,
        orphans=sum(len(graph.files[path].orphans) for path in paths & graph.files.keys()),
        most_used=most_used,
    )


def risk_of(verdict: Verdict, factors: Factors, beyond: CrossRepo | None = None) -> Risk:
    rows = (
        # The count, its weight in hundredths of the band, the count that earns half of that, and the words.
        (factors.broken, 20, 1, count(factors.broken, "broken definition")),
        (factors.gaps, 22, 4, count(factors.gaps, "untested function")),
        (factors.radius, 20, 15, f"{count(factors.radius, 'definition')} in the radius"),
        (factors.fan_in, 12, 6, f"{count(factors.fan_in, 'direct user')} of {factors.most_used}"),
        (factors.changed, 14, 6, count(factors.changed, "changed definition")),
        (factors.unread, 4, 1, f"{count(factors.unread, 'changed file')} that could not be analysed"),
        (factors.orphans, 8, 1, count(factors.orphans, "import of a missing file", "imports of missing files")),
    )
    # Whole numbers only, so that no platform's rounding shows.
    shares = [(weight * 1000 * number // (number + half), words) for number, weight, half, words in rows if number]
    # The weights above fill the band, so these share what the rest has left of it.
    left = 100_000 - sum(share for share, _ in shares)
    shares += [
        (left * weight * number // (100 * (number + half)), words)
        for number, weight, half, words in _rows(beyond)
        if number
    ]
    low, high = _BANDS[verdict]
    tenths = low + ((high - low) * sum(share for share, _ in shares) + 50_000) // 100_000
    drivers = tuple(words for _, words in sorted(shares, key=lambda share: -share[0]))
    return Risk(tenths / 10, LEVELS[verdict], drivers)


def _rows(beyond: CrossRepo | None) -> tuple[tuple[int, int, int, str], ...]:
    if not beyond:
        return ()
    broken = sum(len({use.id for use in repo.broken}) for repo in beyond.affected)
    repos, paths = len(beyond.affected), len(beyond.critical_paths)
    critical = sum(repo.tier == "critical" for repo in beyond.affected)
    affected = count(repos, "other repository", "other repositories") + " affected"
    return (
        (broken, 30, 1, f"{count(broken, 'broken definition')} in other repositories"),
        (repos + 2 * critical, 35, 4, f"{affected}, {critical:,} of the critical tier" if critical else affected),
        (paths, 15, 1, f"{count(paths, 'critical path')} reached"),
    )
