"""Runs the specifications in `specs/`. Each `##` section is a small repository, with expectations in its comments.

A file is its path in backticks and a colon, then a code block. A heading that ends in "(known gap)" must fail.
A definition is named by its file's path, with dots for slashes and no suffix, then its qualified name.

Edges. `# calls: shop.Cart.total, tax.rate` says which edges start on its line; of several uses of one target in a
definition, the first has the edge. Calls are always checked in full, so a surplus one fails. `references`, `extends`,
`imports` and `may call` (a `possible` edge) are checked in full in a section that has any. `none` is no target.

Changes. A section with a `diff` block is a change: its lines that start with `-` are only at the base, and those with
`+` only at the head. A file with no line on one side is added or deleted. The expectations, on the head's lines:

    # broken: tax.rate, # doubtful: tax.rate    a use, and what it misses; always checked in full
    # gap, # doubtful gap                        a function that no test reaches
    # radius: 2                                  a definition that depends on the change, and its hops
    # selected, # selected: imports              a test to run, and why if that matters

The last three are checked in full in a section that has any, or whose prose has the line `Gaps: none.`,
`Radius: none.` or `Selected: none.` The line `Verdict: FAIL (broken, gaps).` gives the verdict and the rules it trips.
"""

import re
from pathlib import Path

import pytest

import aftershock

SPECS = Path(__file__).parent / "specs"
FILE = re.compile(r"^`([^`\n]+)`:\n\n```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EDGE = re.compile(r"(?:#|//|/\*|;) (calls|references|extends|imports|may call): ([^;*\n]+)")
CLAIM = re.compile(
    r"(?:#|//|/\*|;) (broken|doubtful gap|doubtful|gap|radius|selected)(?:: ([^;*\n]+)|(?= *(?:[;*]|$)))"
)
NOTHING = re.compile(r"^(Gap|Radius|Selected)s?: none\.$", re.MULTILINE)
VERDICT = re.compile(r"^Verdict: (\w+)(?: \((.+)\))?\.$", re.MULTILINE)


def sections(*, changes):
    for spec in sorted(SPECS.rglob("*.md")):
        for section in re.split(r"^## ", spec.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            heading = section.partition("\n")[0]
            marks = [pytest.mark.xfail(strict=True, reason=heading)] if heading.endswith("(known gap)") else []
            name = f"{spec.relative_to(SPECS).with_suffix('').as_posix()}: {heading}"
            if ("```diff" in section) == changes:
                yield pytest.param(section, id=name, marks=marks)


def files_of(section, sign="+"):
    """One side's files."""
    for path, language, text in FILE.findall(section):
        if language != "diff":
            yield path, text
        elif kept := "".join(f"{line[1:]}\n" for line in text.splitlines() if line[:1] in ("", " ", sign)):
            yield path, kept


def expectations(files, pattern):
    return {
        (path, number, kind, target.strip())
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for kind, targets in pattern.findall(line)
        for target in targets.split(",")
    }


def encoded(files):
    return {path: text.encode() for path, text in files.items()}


def dotted(definition):
    path, _, name = definition.partition("::")
    module = path.rpartition(".")[0].replace("/", ".")
    return module if name == "<module>" else f"{module}.{name}" if name else definition


@pytest.mark.parametrize("section", list(sections(changes=False)))
def test_edges(repo, section):
    files = dict(files_of(section))
    expected = expectations(files, EDGE)
    assert expected, "a section must expect something, if only `calls: none`"
    repo.commit(encoded(files))

    checked = {"calls"} | {kind for _, _, kind, _ in expected}
    found = {
        (edge.source.partition("::")[0], edge.line, kind, dotted(edge.target))
        for edge in aftershock.export_graph(repo=repo.path, cache=False).edges
        if (kind := "may call" if edge.confidence == "possible" else edge.kind) in checked
    }
    assert sorted(found) == sorted(item for item in expected if item[3] != "none")


@pytest.mark.parametrize("section", list(sections(changes=True)))
def test_change(repo, section):
    base, head = dict(files_of(section, "-")), dict(files_of(section, "+"))
    expected, verdict = expectations(head, CLAIM), VERDICT.search(section)
    checked = {kind.removeprefix("doubtful ") for _, _, kind, _ in expected} | {
        *map(str.lower, NOTHING.findall(section))
    }
    assert checked or verdict, "a section must expect something"
    repo.commit(encoded(base))
    repo.write(dict.fromkeys(base) | encoded(head))

    report = aftershock.check(repo=repo.path, base="HEAD", cache=False)
    found = {(it.path, it.line, "broken", dotted(it.missing)) for it in report.broken}
    found |= {(it.path, it.line, "doubtful", dotted(it.missing)) for it in report.doubtful}
    if "gap" in checked:
        found |= {(it.path, it.line, "doubtful gap" if it.doubt else "gap", "") for it in report.uncovered}
    if checked & {"radius", "selected"}:
        lines = {it.id: it.start_line for it in aftershock.export_graph(repo=repo.path, cache=False).definitions}
        places = [(it, "radius", str(it.hops)) for it in report.radius] + [
            (it, "selected", it.why) for it in report.tests
        ]
        for item, kind, detail in places:
            place = item.path, lines.get(item.id, 1), kind
            found |= {(*place, "" if (*place, "") in expected else detail)} if kind in checked else set()
    assert sorted(found) == sorted(expected)
    if verdict:
        rules = ", ".join(dict.fromkeys(reason.rule for reason in report.reasons))
        assert (report.verdict, rules) == (verdict[1], verdict[2] or "")
