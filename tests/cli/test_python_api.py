"""The public API: what programs that import aftershock rely on."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import aftershock

MANUAL = (Path(__file__).parents[2] / "docs/reference/api.md").read_text(encoding="utf-8")


@pytest.fixture
def shop(repo):
    repo.commit(
        {
            "shop/tax.py": "def rate():\n    return 1\n",
            "shop/cart.py": "from shop.tax import rate\n\ndef total():\n    return rate()\n",
        }
    )
    return repo.write({"shop/tax.py": "def rate():\n    return 2\n"})


def test_every_public_name_exists_and_is_in_the_manual():
    assert [name for name in aftershock.__all__ if not getattr(aftershock, name) or f"`{name}" not in MANUAL] == []
    assert not hasattr(aftershock, "Policy")


@pytest.mark.parametrize(
    ("function", "arguments", "command", "kind"),
    [
        ("check", [], "check", "Report"),
        ("impact", ["rate", "total"], "impact", "Impact"),
        ("why", ["total", "rate"], "why", "Explanation"),
        ("export_graph", [], "graph export", "GraphExport"),
        ("graph_stats", [], "graph stats", "Stats"),
    ],
)
def test_each_function_gives_what_its_command_prints(shop, capfd, function, arguments, command, kind):
    answer = getattr(aftershock, function)(*arguments, repo=shop.path)
    assert isinstance(answer, getattr(aftershock, kind))
    assert aftershock.dumps(answer) == shop.run(*command.split(), *arguments, "--format", "json").stdout
    assert capfd.readouterr() == ("", "")


def test_progress_is_reported(shop):
    steps = []
    aftershock.check(repo=str(shop.path), progress=lambda stage, done, total: steps.append((done, total)))
    assert steps
    assert all(0 <= done <= total for done, total in steps)


@pytest.mark.parametrize("options", [{"hops": -1}, {"edges": "calls"}, {"edges": []}, {"repo": "absent"}])
def test_a_bad_argument_raises_the_one_exception(shop, options):
    with pytest.raises(aftershock.AftershockError):
        aftershock.check(**{"repo": shop.path} | options)


def test_the_example_in_the_manual_runs_and_leaves_nothing_open(shop):
    example = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    command = [sys.executable, "-W", "always::ResourceWarning", "-c", example]
    done = subprocess.run(command, cwd=shop.path, capture_output=True, encoding="utf-8")
    assert done.stderr == ""
    assert "shop/cart.py::total" in done.stdout
