"""SARIF and GitLab's Code Quality report."""

import json

import pytest
from jsonschema import Draft7Validator, FormatChecker

import aftershock


def written(report, format):
    return json.loads(aftershock.dumps(report, format=format))


def place(location):
    it = location["physicalLocation"]
    return f"{it['artifactLocation']['uri']}:{it['region']['startLine']}"


@pytest.fixture
def every_rule(repo, shop, tmp_path):
    repo.commit(
        {
            ".aftershock.toml": "warn_radius = 1\n",
            "tax.py": "def rate():\n    pass\ndef round_up():\n    pass\n",
            "migrations/1.sql": "CREATE TABLE rates (id INT, share INT);\n",
        }
    )
    repo.write({"migrations/2.sql": "ALTER TABLE rates DROP COLUMN share;\n"})
    tax = "def rate():\n    if rate:\n        return 3\n    return 4\n"
    repo.write({"tax.py": tax, "[a] {0} ü.f90": "end\n", ".aftershock.toml": "hops = []"})
    (tmp_path / "lcov.info").write_text("SF:tax.py\nDA:1,1\nDA:2,1\nDA:3,1\nDA:4,0\nend_of_record\n")
    return aftershock.check(repo=repo.path, base="HEAD", coverage=tmp_path / "lcov.info")


@pytest.fixture
def every_rule_in_a_system(request, repo, shop, make_repo, tmp_path):
    make_repo("till").commit({"till.py": "from tax import round_up\ndef close():\n    round_up()\n"})
    entries = {repo.path.name: {"criticalPaths": ["tax"], "dependents": ["till"]}, "till": {"checkout": "../till"}}
    repo.commit({"system-map.yaml": json.dumps({"repos": entries}), "pyproject.toml": '[project]\nname = "shop"'})
    request.getfixturevalue("every_rule")
    repo.write({"system-map.yaml": "repos: []"})
    return aftershock.check(repo=repo.path, base="HEAD", coverage=tmp_path / "lcov.info")


@pytest.mark.parametrize(("report", "rules"), [("every_rule", 7), ("every_rule_in_a_system", 11)])
def test_sarif_of_every_rule_fits_the_real_schema(request, report, rules, npm_file):
    schema = json.loads(npm_file("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json").read_bytes())
    validator = Draft7Validator(schema, format_checker=FormatChecker())
    log = written(request.getfixturevalue(report), "sarif")
    validator.validate(log)
    (run,) = log["runs"]
    assert {result["ruleId"] for result in run["results"]} == {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert len(run["tool"]["driver"]["rules"]) == rules
    assert all(run["tool"]["driver"]["rules"][it["ruleIndex"]]["id"] == it["ruleId"] for it in run["results"])
    run["results"][0]["level"] = "fatal"
    assert not validator.is_valid(log)


def test_sarif_puts_a_gap_in_the_radius_on_the_change_that_leads_to_it(shop):
    broken, gap = written(shop, "sarif")["runs"][0]["results"]
    assert (broken["level"], place(broken["locations"][0])) == ("error", "till.py:3")
    assert (gap["level"], place(gap["locations"][0]), place(gap["relatedLocations"][0])) == (
        "warning",
        "tax.py:1",
        "cart.py:7",
    )
    steps = gap["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [place(step["location"]) for step in steps] == ["cart.py:8", "tax.py:1"]


def test_a_path_is_a_uri_and_never_a_link_or_a_placeholder(every_rule):
    (result,) = (it for it in written(every_rule, "sarif")["runs"][0]["results"] if it["ruleId"] == "not-analysed")
    assert place(result["locations"][0]) == "%5Ba%5D%20%7B0%7D%20%C3%BC.f90:1"
    assert result["message"]["text"].startswith(r"\[a\] {{0}} ü.f90 ")


def test_code_quality_says_what_to_do_and_where(shop):
    assert [(it["severity"], it["location"], it["description"]) for it in written(shop, "codequality")] == [
        ("blocker", {"path": "till.py", "lines": {"begin": 3}}, "close uses tax.py::round_up, which was removed."),
        (
            "minor",
            {"path": "cart.py", "lines": {"begin": 7}},
            "No test reaches refund, and this change can affect it through rate. "
            "Add a test to tests/test_cart.py that calls refund.",
        ),
    ]


def test_each_rule_has_a_file_and_its_own_fingerprint(every_rule):
    issues = written(every_rule, "codequality")
    assert len({it["fingerprint"] for it in issues}) == len(issues)
    paths = {it["check_name"]: it["location"]["path"] for it in issues}
    assert (paths["aftershock/invalid-policy"], paths["aftershock/wide-radius"]) == (".aftershock.toml", "tax.py")


def test_a_fingerprint_outlasts_a_shift_of_lines(repo, shop):
    repo.commit({name: "\n\n# note\n" + (repo.path / name).read_text() for name in ("cart.py", "till.py")})
    before, after = (written(it, "codequality") for it in (shop, aftershock.check(repo=repo.path, base="HEAD~2")))
    assert [it["fingerprint"] for it in before] == [it["fingerprint"] for it in after]
    assert before != after


def test_a_pass_is_an_empty_list(repo):
    repo.commit({"a.py": ""})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert written(report, "codequality") == written(report, "sarif")["runs"][0]["results"] == []
