"""Runs the specifications in `specs/`: each `##` section is a small repository, with its edges written in comments.

A comment such as `# calls: shop.Cart.total, tax.rate` says which edges start on its line. A target is its file's
path, with dots for slashes and no suffix, then its qualified name; a module is its path alone. Of several uses of
one target in a definition, the first has the edge. Calls are always checked in full, so a surplus one fails;
`references`, `extends`, `imports` and `may call` (a `possible` edge) are checked in full in a section that has any.
`none` stands for no target. A heading that ends in "(known gap)" must fail until the gap is closed.
"""

import re
from pathlib import Path

import pytest

import aftershock

SPECS = Path(__file__).parent / "specs"
FILE = re.compile(r"^`([^`\n]+)`:\n\n```\w*\n(.*?)^```$", re.MULTILINE | re.DOTALL)
KINDS = "calls|references|extends|imports|may call"
EXPECTATION = re.compile(rf"(?:#|//|/\*|;) ({KINDS}): ([^;*\n]+)")


def sections():
    for spec in sorted(SPECS.rglob("*.md")):
        for section in re.split(r"^## ", spec.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            heading = section.partition("\n")[0]
            marks = [pytest.mark.xfail(strict=True, reason=heading)] if heading.endswith("(known gap)") else []
            name = f"{spec.relative_to(SPECS).with_suffix('').as_posix()}: {heading}"
            yield pytest.param(dict(FILE.findall(section)), id=name, marks=marks)


def dotted(definition):
    path, _, name = definition.partition("::")
    module = path.rpartition(".")[0].replace("/", ".")
    return module if name == "<module>" else f"{module}.{name}"


@pytest.mark.parametrize("files", list(sections()))
def test_spec(repo, files):
    expected = {
        (path, number, kind, target.strip())
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for kind, targets in EXPECTATION.findall(line)
        for target in targets.split(",")
    }
    assert expected, "a section must expect something, if only `calls: none`"
    repo.commit({path: text.encode() for path, text in files.items()})

    checked = {"calls"} | {kind for _, _, kind, _ in expected}
    found = {
        (edge.source.partition("::")[0], edge.line, kind, dotted(edge.target))
        for edge in aftershock.export_graph(repo=repo.path, cache=False).edges
        if (kind := "may call" if edge.confidence == "possible" else edge.kind) in checked
    }
    assert sorted(found) == sorted(item for item in expected if item[3] != "none")
