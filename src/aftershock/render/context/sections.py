"""The lines of a reviewer's context, by section, and how soon each earns its place."""

import re
import sys
from collections.abc import Sequence
from typing import Final, NamedTuple

from aftershock.model.answers.context import MAX_CHARS, Hypothesis, Place, ReviewContext
from aftershock.model.answers.cross_repo import CrossRepo, RemoteBreak, RemoteUse
from aftershock.model.answers.memory import AuthorHistory, HotFile, Partner, Recurring
from aftershock.model.answers.report import Broken, Gap, Limitation, Reached
from aftershock.model.facts import MODULE
from aftershock.model.words import count, first_few
from aftershock.render import cross_repo, wording
from aftershock.render.context.escape import inert, quoted, word
from aftershock.render.wording import cause

_PLACES: Final = 3
_TITLE: Final = 100
# In a block of the usual size. Without these, test files and old lint filled most blocks of real commits.
_TEST_FILES: Final = 5
_FINDINGS_ELSEWHERE: Final = 2
_PLAIN_WORDS: Final = re.compile(r"[a-z0-9 ,()]*")


class Section(NamedTuple):
    key: str
    """The list's name in the JSON."""
    heading: str
    nouns: tuple[str, str]
    """For the items that are left out: the singular, and an irregular plural."""
    first: int
    step: int
    """Item `n` has the rank `first + n * step`, so that one long list does not crowd out the rest."""
    lines: Sequence[str]
    most: int = sys.maxsize
    """More would be padding, even where there is room."""


def sections(it: ReviewContext, max_chars: int) -> list[Section]:
    """In the order in which they are shown."""
    scale = max(max_chars, MAX_CHARS)
    most_tests = _TEST_FILES * scale // MAX_CHARS
    most_findings = sum(each.in_change for each in it.findings) + _FINDINGS_ELSEWHERE * scale // MAX_CHARS
    untested = {gap.id for gap in it.uncovered}
    reasons = [_sentence(reason.message) for reason in it.reasons]
    limitations = [_limitation(each) for each in it.limitations]
    findings = [_finding(each) for each in it.findings]
    partners = [_partner(each) for each in it.missing_partners]
    dependents = [_dependent(each, each.id in untested) for each in it.dependents]
    gaps = [_at(gap) + (f" (unless {gap.doubt})" if gap.doubt else "") for gap in it.uncovered]
    tests = [f"{word(each.path)} ({each.tests:,})" for each in it.tests]
    number_of_tests = sum(each.tests for each in it.tests)
    author = [_author(it.author)] if it.author else []
    # What lies within the change and is not known must be heard before anything that reassures.
    urgency = 1 if any(each.changed for each in it.limitations) else 13
    return [
        Section("reasons", "Because", ("reason", ""), 0, 2, reasons),
        Section("broken", "Broken", ("broken use", ""), 1, 3, [*map(_broken, it.broken)]),
        Section("doubtful", "May be broken", ("doubtful use", ""), 1, 3, [*map(_broken, it.doubtful)]),
        *(_other_repos(it.cross_repo, most_tests) if it.cross_repo else ()),
        Section("hypotheses", "Worth checking", ("hypothesis", "hypotheses"), 2, 4, [*map(_hypothesis, it.hypotheses)]),
        Section("findings", "Open findings of earlier reviews", ("finding", ""), 3, 4, findings, most_findings),
        Section("missing_partners", "Usually changed too", ("usual partner", ""), 7, 8, partners),
        Section("dependents", "Dependents", ("dependent", ""), 4, 3, dependents),
        Section("uncovered", "No test reaches", ("untested function", ""), 6, 5, gaps),
        Section("tests", f"Tests to run ({number_of_tests:,})", ("test file", ""), 5, 5, tests, most_tests),
        Section("hot_files", "Often fixed", ("often fixed file", ""), 12, 10, [*map(_hot, it.hot_files)]),
        Section("author", "Author (keep out of public comments)", ("author's history", ""), 8, 0, author),
        Section("limitations", "Not known", ("limitation", ""), urgency, 9, limitations),
    ]


def _other_repos(it: CrossRepo, most: int) -> list[Section]:
    broken = [f"in {word(repo)}, {_at(use)}: {quoted(use.reason)}" for repo, use in cross_repo.breaks(it)]
    repos = []
    for repo in it.affected:
        facts = [f"{repo.tier} tier", repo.basis]
        facts += [f"owned by {', '.join(map(word, repo.owners[:_PLACES]))}"] * bool(repo.owners)
        facts += [f"by way of {word(repo.chain[1])}"] * (repo.depth > 1)
        line = f"{word(repo.repo)} ({'; '.join(facts)})"
        line += "".join(f" uses {word(each.kind)} {word(each.name)}" for each in repo.contracts[:1])
        repos.append(line + f": {cross_repo.counted(repo.consumers, 'definition')}" * bool(repo.consumers))
    users = [f"in {word(repo)}, {_at(use)}" for repo, use in cross_repo.consumers(it) if use.confidence != "possible"]
    tests = [f"in {word(repo)}, {word(path)} ({number})" for repo, path, number in cross_repo.test_files(it)]
    paths = [f"{word(each.name)} in {word(each.repo)}, at {word(each.through)}" for each in it.critical_paths]
    broken_uses = "broken use elsewhere", "broken uses elsewhere"
    found = [
        Section("broken", "Broken in other repositories", broken_uses, 1, 3, broken),
        Section("affected", "Other repositories", ("repository", "repositories"), 3, 4, repos),
        Section("consumers", "Reached there", ("user elsewhere", "users elsewhere"), 4, 5, users, most),
        Section("tests", "Tests there", ("test file elsewhere", "test files elsewhere"), 8, 8, tests, most),
        Section("critical_paths", "Critical paths", ("critical path", ""), 9, 8, paths),
    ]
    return [section._replace(key=f"cross_repo.{section.key}") for section in found]


def _sentence(message: str) -> str:
    """A sentence of the gate's, which is quoted if it holds more than its own plain words."""
    return message if _PLAIN_WORDS.fullmatch(message) else quoted(message)


def _limitation(it: Limitation) -> str:
    if it.path and it.message.startswith(f"{it.path} "):
        return f"{word(it.path)} {inert(it.message[len(it.path) + 1 :])}"
    return _sentence(it.message)


def _at(it: Place | Reached | Broken | Gap | RemoteBreak | RemoteUse) -> str:
    name = wording.name(it.id, it.path)
    return f"{word(it.path)}:{it.line}" + ("" if name == MODULE else f" {word(name)}")


def _broken(it: Broken) -> str:
    return f"{_at(it)}: {quoted(cause(it))}"


def _hypothesis(it: Hypothesis) -> str:
    places = [place for place in it.places if place.id != it.id]
    shown = first_few([_at(place) for place in places], _PLACES)
    # The message holds only single words of other people's: names and short default values.
    return f"{word(it.id)} {inert(it.message)}" + (f": {shown}" if shown else "")


def _dependent(it: Reached, is_untested: bool) -> str:
    target = word(wording.name(it.chain[-1]))
    way = f"uses {target}" if len(it.chain) == 2 else f"reaches {target} through {word(wording.name(it.chain[1]))}"
    return f"{_at(it)} {way}" + " (untested)" * is_untested


def _finding(it: Recurring) -> str:
    finding = it.finding
    place = word(finding.path or "") + (f":{finding.line}" if finding.line else "")
    name = wording.name(finding.definition or "")
    inside = f" {word(name)}" if name not in ("", finding.path) else ""
    notes = ["in the changed code"] * it.in_change
    notes += [f"recurring in this file, {count(it.reviews, 'review')}"] * (it.reviews > 1)
    notes += [f"{it.open:,} open"] * (it.open > 1)
    title = quoted(finding.title, _TITLE)
    return f"{finding.severity} {word(finding.rule)} {title} at {place}{inside} ({'; '.join(notes)})"


def _partner(it: Partner) -> str:
    return f"{word(it.partner)}, in {it.together:,} of the {it.commits:,} commits to {word(it.path)}"


def _hot(it: HotFile) -> str:
    parts = [f"{it.fixes:,} of {count(it.commits, 'commit')} were fixes"] * bool(it.fixes)
    if it.reviews_with_findings:
        parts.append(f"{it.reviews_with_findings:,} of {count(it.reviews, 'review')} brought findings")
    return f"{word(it.path)}: {', '.join(parts)}"


def _author(it: AuthorHistory) -> str:
    found = ", ".join(f"{number:,} {severity}" for severity, number in it.severities.items()) or "none"
    return f"findings that {quoted(it.name, _TITLE)} brought in over {count(it.reviews, 'review')}: {found}"
