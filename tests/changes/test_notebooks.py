"""A notebook is Python source, whose lines are those of its file."""

import json

import pytest

import aftershock

TAX = "def rate():\n    return 1\n\n\ndef other():\n    return 2\n"
WITHOUT_RATE = {"tax.py": "def other():\n    return 2\n"}
USE = ["from tax import rate\n", "rate()"]


def notebook(*cells, indent=1, **metadata):
    cells = [it if isinstance(it, dict) else {"cell_type": "code", "source": it} for it in cells]
    return json.dumps({"cells": cells, "metadata": metadata}, indent=indent)


def checked(repo, base, head):
    repo.commit({"tax.py": TAX} | base)
    repo.write(head)
    return aftershock.check(repo=repo.path, base="HEAD", cache=False)


@pytest.mark.parametrize(
    "text",
    [
        notebook(["%load_ext autoreload\n", "!pip install a \\\n", "  b c\n", "files = !ls\n", "len?\n", *USE]),
        notebook(["def draft(:"], ["%%time\n", *USE]),
        notebook(["import tax\n", "for _ in (1, 2):\n", "    %time tax.rate()"]),
        notebook({"outputs": [{"source": ["rate"], "data": "x" * 3_000_000}], "source": USE}),
        notebook("x = 1\nfrom tax import rate\nrate()", indent=None),
    ],
    ids=["magics", "draft", "timed", "large", "one line"],
)
def test_a_use_is_broken_at_the_line_of_the_file(repo, text):
    report = checked(repo, {"a.ipynb": text}, WITHOUT_RATE)
    (broken,) = report.broken
    assert (broken.path, broken.missing) == ("a.ipynb", "tax.py::rate")
    assert not any(it.path for it in report.limitations)
    assert any(it in text.split("\n")[broken.line - 1] for it in ("import rate", "rate()"))


@pytest.mark.parametrize(
    "text",
    [
        notebook({"cell_type": "markdown", "source": USE}),
        notebook(["%%writefile other.py\n", *USE]),
        notebook({"source": ["# from tax import rate"], "outputs": USE}),
        notebook(USE, kernelspec={"name": "ir", "language": "R"}),
    ],
)
def test_what_is_not_run_as_python_uses_nothing(repo, text):
    report = checked(repo, {"a.ipynb": text, ".ipynb_checkpoints/a-checkpoint.ipynb": notebook(USE)}, WITHOUT_RATE)
    assert (report.broken, report.doubtful) == ((), ())


def test_only_an_edit_to_code_is_a_change_and_it_is_no_gap(repo):
    base = {"a.ipynb": notebook(USE), "b.ipynb": notebook(["def f():\n", "    return 1"])}
    head = {
        "a.ipynb": notebook({"cell_type": "markdown", "source": "Tax"}, {"source": USE, "outputs": [1]}),
        "b.ipynb": notebook(["def f():\n", "    return display(await fetch())"]),
    }
    report = checked(repo, base, head)
    assert [it.id for it in report.changed] == ["b.ipynb::f"]
    assert (report.broken, report.doubtful, report.uncovered) == ((), (), ())


def test_a_notebook_that_is_no_json_is_a_limitation(repo):
    report = checked(repo, {"a.ipynb": notebook(USE)}, {"a.ipynb": notebook(USE)[:-9]})
    assert "could not be parsed" in str(report.limitations)
