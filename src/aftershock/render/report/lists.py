"""The lists that a terminal and Markdown show alike. Nothing here is escaped yet."""

from collections.abc import Sequence
from typing import NamedTuple

from aftershock.model.answers.cross_repo import CrossRepo, RemoteBreak, RemoteUse
from aftershock.model.answers.report import Broken, Changed, Gap, Impact, Lines, Reached, Report, Waived, WaivedUse
from aftershock.model.words import count
from aftershock.render import cross_repo, wording


class Row(NamedTuple):
    place: str
    name: str = ""
    aside: str = ""
    """Shown in brackets."""
    alarm: str = ""
    onward: Sequence[str] = ()
    """The names that follow `name` in its chain to the change."""


class Listing(NamedTuple):
    title: str
    summary: str
    rows: Sequence[Row]


Located = Broken | Changed | Gap | Reached | Waived | WaivedUse | RemoteBreak | RemoteUse


def row(it: Located, aside: str = "", alarm: str = "", onward: Sequence[str] = (), repo: str | None = None) -> Row:
    """For a definition. Another repository's name comes first, so that no editor or forge takes the file for ours."""
    return Row(f"{f'{repo}:' if repo else ''}{it.path}:{it.line}", wording.name(it.id, it.path), aside, alarm, onward)


def doubt(confidence: str) -> str:
    return "" if confidence == "exact" else confidence


def reached(it: Reached, alarm: str = "") -> Row:
    return row(it, doubt(it.confidence), alarm, wording.onward(it))


def broken(title: str, uses: Sequence[Broken]) -> Listing:
    rows = [row(it, "" if cause else "the same", cause) for it, cause in wording.by_cause(uses)]
    return Listing(title, count(len(rows), "use"), rows)


def unrun(lines: Sequence[Lines]) -> Listing:
    rows = [Row(wording.lines_place(it), wording.name(it.id, it.path)) for it in lines]
    return Listing("Changed lines that never ran", wording.unrun_summary(lines), rows)


def tests(answer: Report | Impact) -> Listing:
    total, coverage = (answer.health.tests, answer.coverage) if isinstance(answer, Report) else (None, None)
    rows = [Row(path, aside=detail) for path, detail in wording.files_to_run(answer.tests)]
    return Listing("Tests to run", wording.tests_summary(answer.tests, total, coverage), rows)


def of_other_repos(it: CrossRepo, where: str) -> tuple[Listing, Listing, Listing]:
    """What is broken there, what is reached, and the tests. `where` ends each title."""
    breaks = [row(use, alarm=use.reason, repo=repo) for repo, use in cross_repo.breaks(it)]
    users = [
        row(use, doubt(use.confidence), "", cross_repo.onward(use), repo) for repo, use in cross_repo.consumers(it)
    ]
    files = [Row(f"{repo}:{path}", aside=number) for repo, path, number in cross_repo.test_files(it)]
    return (
        Listing(f"Broken {where}", count(len(breaks), "use"), breaks),
        Listing(f"Reached {where}", cross_repo.consumers_summary(it), users),
        Listing(f"Tests {where}", cross_repo.tests_summary(it), files),
    )
