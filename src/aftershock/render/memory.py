"""What memory holds, for a terminal."""

from collections.abc import Iterable, Iterator

from aftershock.model.answers.memory import Finding, History, HotFile, Recorded
from aftershock.model.words import count
from aftershock.render.escape import visible
from aftershock.render.wording import aside, tally

_MOST_NUMBERS = 5
_MOST_IMPORTERS = 10


def recorded(answer: Recorded, _color: bool) -> str:
    if answer.kept:
        return f"Pull request {answer.pr} is not recorded yet. `aftershock memory sync` will send it.\n"
    if not answer.stored:
        return f"Pull request {answer.pr} is already recorded as it stands, so nothing was added.\n"
    kinds = {"new": answer.new, "back after a fix": answer.reopened, "dismissed before": answer.dismissed}
    parts = [f"{count(answer.files, 'file')} touched"]
    if answer.findings:
        parts.append(count(answer.findings, "finding") + aside(tally(kinds)))
    if answer.fixed:
        parts.append(f"{count(answer.fixed, 'earlier finding')} fixed")
    return f"Recorded pull request {answer.pr}: {', '.join(parts)}.\n"


def history(answer: History, _color: bool) -> str:
    lines = list(_hot_spots(answer) if answer.about == "hot_spots" else _subject(answer))
    if answer.left_out:
        lines.append(f"  and {answer.left_out:,} more; raise --limit to see them")
    lines += [
        f"\nOnly {receipt.nodes:,} of the {receipt.subject} were read." for receipt in answer.receipts if receipt.cut
    ]
    return "".join(f"{line}\n" for line in lines)


def _hot_spots(answer: History) -> Iterator[str]:
    if not answer.files:
        yield "Memory knows no hot spot yet. Run `aftershock memory learn`, or record reviews."
        return
    yield "Fixes  Commits  Authors  Reviews with findings  File"
    for file in answer.files:
        reviews = f"{file.reviews_with_findings:,} of {file.reviews:,}"
        yield f"{file.fixes:>5,}  {file.commits:>7,}  {file.authors:>7,}  {reviews:>21}  {visible(file.path)}"


def _subject(answer: History) -> Iterator[str]:
    name = visible(answer.name or "")
    if not (answer.files or answer.findings or answer.author):
        yield f"Memory has nothing on the {answer.about} {name}."
        return
    if author := answer.author:
        brought = ", ".join(f"{number:,} {severity}" for severity, number in author.severities.items())
        yield f"{visible(author.name)}: {count(author.reviews, 'review')}; findings brought in: {brought or 'none'}"
    else:
        yield f"{name}: {_figures(answer.files[0])}" if answer.files else f"Rule {name}"
    partners = (f"{pair.partner}, in {pair.together} of {count(pair.commits, 'commit')}" for pair in answer.partners)
    yield from _section("Usually changes with", partners)
    hidden = len(answer.importers) - _MOST_IMPORTERS
    yield from _section("Imported by", [*answer.importers[:_MOST_IMPORTERS], *[f"and {hidden:,} more"] * (hidden > 0)])
    yield from _section("History", answer.observations)
    yield from _section("Findings", (line for finding in answer.findings for line in _finding(finding)))


def _figures(file: HotFile) -> str:
    reviews = f"{count(file.reviews, 'review')}, of which {file.reviews_with_findings:,} brought in findings"
    if not file.commits:
        return reviews
    commits = f"{count(file.commits, 'commit')} by {count(file.authors, 'author')}"
    return f"{reviews}; {count(file.fixes, 'fix', 'fixes')} in {commits}"


def _finding(finding: Finding) -> Iterator[str]:
    rule = "" if finding.rule.casefold() == finding.title.casefold() else f" {finding.rule}"
    yield f"{finding.id}  {finding.state:<9}  {finding.severity:<8}  {finding.title} ({finding.scanner}{rule})"
    place = f"{finding.path or 'no file'}{f':{finding.line}' if finding.line else ''}"
    if finding.definition:
        place += f" in {finding.definition.removeprefix(f'{finding.path}::')}"
    numbers = ", ".join(f"#{number}" for number in finding.reviews[-_MOST_NUMBERS:])
    more = "…, " if len(finding.reviews) > _MOST_NUMBERS else ""
    reviews = f"{count(len(finding.reviews), 'review')}: {more}{numbers}" if numbers else "seen only by a wider scan"
    yield f"    {place}; {reviews}" + (f"; dismissed: {finding.reason}" if finding.reason else "")


def _section(title: str, rows: Iterable[str]) -> Iterator[str]:
    if lines := [f"  {visible(row)}" for row in rows]:
        yield from ("", title, *lines)
