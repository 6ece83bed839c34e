"""The affected repositories as boxes: a column for each step from ours, and the least urgent of a column folded."""

from collections import defaultdict
from typing import Final, NamedTuple

from aftershock.model.answers.cross_repo import AffectedRepo, CrossRepo
from aftershock.model.words import count

_DEEPEST: Final = 3
"""The last column also holds all that is further away."""


class RepoBox(NamedTuple):
    column: int
    repos: tuple[AffectedRepo, ...]
    """Gravest first."""
    target: int | None
    """The place of the box that its chain goes on to; -1 for ours, and None if that is not drawn by itself."""

    @property
    def broken(self) -> int:
        return sum(len({use.id for use in repo.broken}) for repo in self.repos)

    @property
    def is_traced(self) -> bool:
        return all(repo.basis == "traced" for repo in self.repos)

    @property
    def title(self) -> str:
        return self.repos[0].repo if len(self.repos) == 1 else count(len(self.repos), "repository", "repositories")

    @property
    def standing(self) -> str:
        if len(self.repos) == 1:
            return f"{self.repos[0].tier} tier, {self.repos[0].basis}"
        critical = sum(repo.tier == "critical" for repo in self.repos)
        traced = sum(repo.basis == "traced" for repo in self.repos)
        return f"{critical:,} critical, {traced:,} traced"


def repo_boxes(section: CrossRepo, most: int) -> list[RepoBox]:
    """Nearest first, with at most `most` boxes in a column."""
    columns = defaultdict(list)
    for repo in section.affected:
        columns[min(repo.depth, _DEEPEST)].append(repo)
    boxes: list[RepoBox] = []
    place = {section.repo: -1}
    for column, repos in sorted(columns.items()):
        if column == _DEEPEST and any(repo.depth > _DEEPEST for repo in repos):
            repos.sort(key=lambda repo: repo.depth > _DEEPEST and not repo.broken)
        kept = len(repos) if len(repos) <= most else most - 1
        groups = sorted(([repo] for repo in repos[:kept]), key=lambda group: place.get(group[0].chain[1], len(place)))
        groups += [repos[kept:]] if repos[kept:] else []
        place |= {repo.repo: len(boxes) + at for at, group in enumerate(groups) for repo in group}
        for group in groups:
            targets = {place[repo.chain[1]] for repo in group if repo.chain[1] in place} - {len(boxes)}
            boxes.append(RepoBox(column, tuple(group), min(targets, default=None)))
    return boxes


def repo_heading(column: int, boxes: list[RepoBox]) -> str:
    if column == 1:
        return "Direct dependents"
    is_open = any(repo.depth > column for box in boxes if box.column == column for repo in box.repos)
    return f"{column}{' or more' * is_open} steps away"
