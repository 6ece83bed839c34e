"""The stored format. `version-1.evidence` is never written again: every later release must open it."""

from pathlib import Path

import pytest
from evidence_files import close_with_digests, opened
from msgspec import inspect

import aftershock
from aftershock import render
from aftershock.gate.evidence import sections
from aftershock.model import change, coverage, graph
from aftershock.model.answers import report
from aftershock.model.facts import Trait
from aftershock.model.graph.file_entry import FileEntry

SAMPLE = Path(__file__).parent / "version-1.evidence"
"""Of `SHOP` after `FAILS`, with `COVERAGE` and the exit code 7 for WARN."""
EVIDENCE = "9c98c4333c5236df1d7c4a9e35c6d0e463eb8e6ccb387529d6de5d2a368519d8"
MANUAL = (Path(__file__).parents[2] / "docs/reference/evidence.md").read_text(encoding="utf-8")

BASES = "WRITTEN DISPATCH CALLBACK CONTAINS HOOK GUESS PACKAGE TYPES DECORATOR INCIDENTAL PROGRAM REGISTERS REMOTE"
TRAITS = """STUB PROPERTY STATIC CLASS_METHOD TAKES_RECEIVER GENERATOR DECORATED PRIVATE INTERFACE CASE SUITE SKIPPED
    TYPE_ONLY ANNOTATED"""


def test_the_committed_file_opens_and_gives_its_findings(repo, tmp_path):
    answer = aftershock.replay(SAMPLE, expect=EVIDENCE)
    assert (answer.verdict, answer.head, answer.policy.source) == ("FAIL", "working tree", ".aftershock.toml")
    assert [(it.id, it.missing) for it in answer.broken] == [("shop/cart.py::close", "shop/tax.py::round_up")]
    assert {(it.id, it.hops) for it in answer.radius} >= {("shop/cart.py::Cart.total", 1), ("shop/cart.py::audit", 2)}
    assert "shop/cart.py::peek" in [it.id for it in answer.possible]
    assert ("shop/tax.py::rate", "coverage") in [(it.id, it.evidence) for it in answer.uncovered]
    assert [it.id for it in answer.waived] == ["shop/cart.py::audit"]
    assert [it.id for it in answer.tests] == ["tests/test_cart.py::test_total"]
    assert [it.specifier for it in answer.health.orphan_imports] == ["./gone.js"]
    assert all(aftershock.dumps(answer, format=format) for format in render.formats(aftershock.Report))
    assert repo.run("replay", SAMPLE, cwd=tmp_path).returncode == 1


def test_an_unread_user_of_what_is_gone_still_warns_as_the_first_release_wrote_it(tmp_path):
    outcome, inputs, files = opened(SAMPLE)
    use = {"path": "a.ipynb", "definition": "shop/tax.py::round_up", "is_gone": True}
    inputs["change"] |= {"files": [], "definitions": [], "redirected": [], "broken": [], "unread_users": [use]}
    close_with_digests(tmp_path / "evidence", outcome, inputs, files)
    answer = aftershock.replay(tmp_path / "evidence")
    assert (answer.verdict, [(it.path, it.missing) for it in answer.doubtful]) == (
        "WARN",
        [(use["path"], use["definition"])],
    )


def fields(kind, found=None):
    """The name of each struct that a type is made of, with its fields."""
    found = {} if found is None else found
    kind = kind if isinstance(kind, inspect.Type) else inspect.type_info(kind)
    parts = [
        *getattr(kind, "types", ()),
        *filter(None, (getattr(kind, it, None) for it in ("item_type", "value_type"))),
    ]
    if isinstance(kind, inspect.StructType):
        found[kind.cls.__name__] = {field.name for field in kind.fields}
        parts = [field.type for field in kind.fields]
    for part in parts:
        fields(part, found)
    return found


@pytest.mark.parametrize(
    ("model", "stored"), [(change.Change, sections.Change), (coverage.Coverage, sections.Coverage)]
)
def test_a_new_field_of_the_change_or_the_coverage_must_be_stored(model, stored):
    written = fields(stored)
    written["UnreadUse"].remove("is_gone")  # it is translated when it is read
    assert fields(model) == written, "add it to evidence/sections.py, with a default"


def test_a_new_field_of_the_graph_or_the_context_must_be_stored():
    model, stored = fields(graph.FileGraph), fields(FileEntry)
    assert model.pop("FileGraph") == stored["FileEntry"] - {"ids"}
    for name, own in model.items():
        assert own - {"path"} == stored.get(f"{name}s", stored.get(f"{name}es", stored.get(name))), name
    assert {name for name in vars(graph.Graph({})) if not name.startswith("_")} == {"files", "digests", "left_out"}
    policy = {f"policy_{name}" for name in sections.Policy.__struct_fields__ if name != "rules"}
    assert {*report.Context.__struct_fields__} == {*sections.Revisions.__struct_fields__, *policy}


def test_the_numbers_in_the_file_keep_their_meanings():
    assert [getattr(graph.Basis, name) for name in BASES.split()] == [*range(13)]
    assert [getattr(Trait, name) for name in TRAITS.split()] == [2**bit for bit in range(14)]


def test_the_manual_names_every_field():
    names = set().union(*fields(sections.Inputs).values(), *fields(FileEntry).values(), opened(SAMPLE)[0])
    assert sorted(name for name in names if f"`{name}`" not in MANUAL) == []
