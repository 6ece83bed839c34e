"""What a policy file may say, and what its author is told about a mistake."""

import re
import tomllib
from pathlib import Path

import pytest

import aftershock
from aftershock.model.policy import Policy

MANUAL = (Path(__file__).parents[2] / "docs/reference/policy.md").read_text(encoding="utf-8")


@pytest.fixture
def check(repo, tmp_path):
    repo.commit({"tax.py": "def rate():\n    return 1\n"})
    repo.write({"tax.py": "def rate():\n    return 2\n"})

    def run(content, name="policy.toml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return aftershock.check(repo=repo.path, config=tmp_path / name)

    return run


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("fail-near-gaps = 1", "unknown key `fail-near-gaps`; did you mean `fail_near_gaps`?"),
        ("[files]\ntest = []", "unknown key `files.test`; did you mean `tests`?"),
        ("[files]\nhops = 1", "unknown key `files.hops`; it belongs at the top level"),
        ("ignore = []", "it belongs in the table `files`"),
        ("zebra = 1", "use one of: hops, edges"),
        ("hops = 1\n[tool.aftershock]\nhops = 2", "unknown key `tool`"),
        ("hops = -1", "`hops` must be a whole number from 0 up, not -1"),
        ('hops = "2"', 'not "2"'),
        ("warn_gaps = false", '`warn_gaps` must be a whole number from 1 up or "never", not false'),
        ('author_history = "no"', '`author_history` must be true or false, not "no"'),
        ("edges = []", "`edges` is empty"),
        ('edges = ["calls", "call"]', '`edges[2]` must be "calls" or'),
        ('[files]\ntests = "qa/"', "`files.tests` must be a list"),
        ('[critical]\npaths = ["a"]', "each headed [[critical]]"),
        ('[[critical]]\npaths = ["./shop"]', "`critical[1].paths` has the glob `./shop`, which matches nothing"),
        ("[[critical]]\npaths = ['shop\\pay']", "separate folders with /"),
        ('[[critical]]\npaths = ["*.{js,ts}"]', "write each glob out"),
        ('[files]\nignore = ["!"]', "is malformed"),
        ('[[waivers]]\nid = "tax.py::rate"', "`waivers[1]` has no `reason`"),
        ('[[waivers]]\nid = "tax.py::rate"\nreason = " "', "say why"),
        ('[[waivers]]\nreason = "old"', "one of `id`, `paths`"),
        ('[[waivers]]\nreason = "old"\nid = "a.py::f"\npaths = ["a.py"]', "one of `id`, `paths`"),
        ('[[waivers]]\nreason = "old"\nid = "rate"', "must look like"),
        ('always_run = "tests/"', "`always_run` must be a list"),
        ('always_run = ["./tests/"]', "`always_run` has the glob `./tests/`, which matches nothing"),
        ('always_run = ["./a.py::test"]', "has the id `./a.py::test`, which matches nothing"),
        ('always_run = ["a.py::test[1]"]', "has parameters"),
        ('[[test_rules]]\npaths = ["a"]', "`test_rules[1]` has no `run`"),
        ('[[test_rules]]\npaths = ["a"]\nrun = []', "`test_rules[1].run` is empty"),
        ('[[test_rules]]\npaths = ["*.{a,b}"]\nrun = ["a"]', "`test_rules[1].paths` has the glob"),
        ("\nhops = = 1", "line 2"),
        (b"\n# caf\xe9", "line 2 is not UTF-8"),
    ],
)
def test_a_mistake_is_named(check, content, message):
    with pytest.raises(aftershock.AftershockError, match=f"^policy.toml is invalid: .*{re.escape(message)}"):
        check(content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_waiver_shows_with_its_reason_however_the_file_was_saved(check, encoding):
    report = check('[[waivers]]\r\nid = "tax.py::rate"\r\nreason = "café"\r\n'.encode(encoding))
    assert (report.verdict, [(item.id, item.reason) for item in report.waived]) == ("PASS", [("tax.py::rate", "café")])


def test_config_may_name_a_pyproject(check):
    assert check('[project]\nname = "shop"\n[tool.aftershock]\nhops = 7', "pyproject.toml").policy.hops == 7
    with pytest.raises(aftershock.AftershockError, match=r"no \[tool.aftershock\] table"):
        check('[project]\nname = "shop"', "pyproject.toml")


def test_the_examples_in_the_manual_are_valid_and_every_key_is_described(check):
    examples = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
    assert examples
    for example in examples:
        table = tomllib.loads(example)
        assert check(example).policy.hops == table.get("tool", {}).get("aftershock", table).get("hops", 3)
    assert [key for key in Policy.__struct_fields__ if not re.search(rf"`\[*{key}\]*`", MANUAL)] == []
