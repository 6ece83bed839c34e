"""What every format says alike of other repositories. Nothing here is escaped yet."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Final

from aftershock.model.answers.cross_repo import AffectedRepo, CrossRepo, Matched, RemoteBreak, RemoteTest, RemoteUse
from aftershock.model.words import count
from aftershock.render.wording import name, revision, tally

_FEW: Final = 3
MATCHED: Final[dict[Matched, str]] = {
    "map": "the map places it there",
    "code": "its code reaches the change",
    "file": "by the kind of file",
    "word": "by its name",
    "assumed": "assumed, as nothing shows what implements it",
}


def summary(it: CrossRepo) -> str:
    traced = sum(repo.basis == "traced" for repo in it.affected)
    detail = tally({"traced": traced, "declared": len(it.affected) - traced})
    return f"{len(it.affected):,} affected ({detail})" if it.affected else "none affected"


def few(items: Sequence[str]) -> list[str]:
    return [*items[:_FEW], f"{len(items) - _FEW:,} more"] if len(items) > _FEW else [*items]


def contracts(it: AffectedRepo) -> list[str]:
    return few(list(dict.fromkeys(f"{each.kind} {each.name}" for each in it.contracts)))


def knowledge(it: AffectedRepo) -> str:
    """How we know that it is affected."""
    if it.commit is None:
        return "declared, not read"
    if it.basis == "declared":
        found = "only possible uses" if it.consumers or it.tests else "nothing"
        return f"declared; read at {revision(it.commit)}, and {found} found"
    return f"traced at {revision(it.commit)}: {counted(it.consumers, 'definition')}; {counted(it.tests, 'test')}"


def counted(items: Sequence[RemoteUse | RemoteTest], noun: str) -> str:
    """As in our own radius, the possible are counted apart."""
    possible = sum(it.confidence == "possible" for it in items)
    if possible == len(items) > 0:
        return count(possible, f"possible {noun}")
    return count(len(items) - possible, noun) + f", and {possible:,} possible" * bool(possible)


def consumers_summary(it: CrossRepo) -> str:
    return counted([use for repo in it.affected for use in repo.consumers], "definition")


def tests_summary(it: CrossRepo) -> str:
    return counted([test for repo in it.affected for test in repo.tests], "test")


def breaks(it: CrossRepo) -> list[tuple[str, RemoteBreak]]:
    return [(repo.repo, use) for repo in it.affected for use in repo.broken]


def consumers(it: CrossRepo) -> list[tuple[str, RemoteUse]]:
    """The sure before the possible, and each repository in turn, so that a large one does not crowd out the rest."""
    turns = [
        ((use.confidence == "possible", at, order), repo.repo, use)
        for order, repo in enumerate(it.affected)
        for at, use in enumerate(repo.consumers)
    ]
    return [(repo, use) for _, repo, use in sorted(turns, key=lambda turn: turn[0])]


def test_files(it: CrossRepo) -> list[tuple[str, str, str]]:
    """Each repository with each of its test files, in that order too, and how many tests there reach the change."""
    turns = []
    for order, repo in enumerate(it.affected):
        files: dict[str, list[RemoteTest]] = {}
        for test in repo.tests:
            files.setdefault(test.path, []).append(test)
        for at, (path, tests) in enumerate(files.items()):
            turns.append((tests[0].confidence == "possible", at, order, repo.repo, path, counted(tests, "test")))
    return [turn[3:] for turn in sorted(turns)]


def onward(use: RemoteUse) -> list[str]:
    """The names in a chain after its first, each with its repository where that changes."""
    names = [
        name(step.id) if step.repo == before.repo else f"{step.repo}:{name(step.id)}"
        for before, step in pairwise(use.chain)
    ]
    return names if len(names) <= _FEW else [names[0], "...", f"{use.chain[-1].repo}:{name(use.chain[-1].id)}"]


def place(repo: str, it: RemoteUse | RemoteBreak) -> str:
    """With the repository first, so that no editor or forge takes it for a file of ours."""
    return f"{repo}:{it.path}:{it.line}"
