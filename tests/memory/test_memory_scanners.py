"""SARIF as real scanners write it, and JSON lists as people and models do."""

import json
from pathlib import Path

import pytest

import aftershock

pytestmark = pytest.mark.usefixtures("planned_from")

SAMPLES = Path(__file__).parent / "scanners"


def told(project, path):
    findings = project.show(file=path).findings
    return sorted((it.rule, it.severity, it.line, it.state) for it in findings if it.scanner != "aftershock")


def sarif(*results, rules=(), **run):
    return {
        "version": "2.1.0",
        "runs": [{"tool": {"driver": {"name": "Lint", "rules": rules}}, "results": results} | run],
    }


def result(uri="shop/jobs.py", **fields):
    place = {"artifactLocation": uri if isinstance(uri, dict) else {"uri": uri}, "region": {"startLine": 4}}
    return {"ruleId": "R1", "message": {"text": "Bad"}, "locations": [{"physicalLocation": place}]} | fields


@pytest.mark.parametrize("folder", ["", "backend/"])
def test_bandit(project, folder):
    jobs = (SAMPLES / "jobs.py.txt").read_bytes()
    files = {"shop/jobs.py": jobs, "shop/bad.py": "def f(:\n", "shop/tax.py": "RATE = 2\n"}
    project.merged(1, {folder + path: text for path, text in files.items()}, findings=SAMPLES / "bandit.sarif")
    expected = [("B307", "medium", 10, "open"), ("B404", "low", 2, "open"), ("B602", "high", 6, "open")]
    assert told(project, f"{folder}shop/jobs.py") == expected

    clean = json.loads((SAMPLES / "bandit.sarif").read_text())
    clean["runs"][0]["results"] = []
    assert project.merged(2, {"notes.md": "Bandit lists what it read"}, findings=project.file(clean)).fixed == 3


def test_eslint_from_another_machine(project):
    cart = (SAMPLES / "cart.js.txt").read_bytes()
    files = {"web/my cart.js": cart, "web/bad.js": "function (\n", "web/tax.js": "export const rate = 1;\n"}
    project.merged(1, files, findings=SAMPLES / "eslint.sarif")
    assert told(project, "web/my cart.js") == [("eqeqeq", "medium", 3, "open"), ("no-unused-vars", "high", 2, "open")]
    assert project.show(rule="eqeqeq").findings[0].definition == "web/my cart.js::total"

    partial = json.loads((SAMPLES / "eslint.sarif").read_text())
    partial["runs"][0] |= {"results": [], "artifacts": [partial["runs"][0]["artifacts"][2]]}
    assert project.merged(2, {"web/my cart.js": cart + b"\n"}, findings=project.file(partial)).fixed == 0


@pytest.mark.parametrize(
    ("log", "rule", "severity"),
    [
        (sarif(result("file:///C:/agent/s/shop/jobs.py")), "R1", "medium"),
        (sarif(result(".\\shop\\jobs.py", level="ERROR")), "R1", "high"),
        (sarif(result({"index": 0}), artifacts=[{"location": {"uri": "shop/jobs.py"}}]), "R1", "medium"),
        (
            sarif(result({"uri": "jobs.py", "uriBaseId": "S"}), originalUriBaseIds={"S": {"uri": "file:///x/shop/"}}),
            "R1",
            "medium",
        ),
        (sarif(result({"uri": "shop/jobs.py", "uriBaseId": "%SRCROOT%"})), "R1", "medium"),
        (
            sarif(result(ruleId=None, ruleIndex=0), rules=[{"id": "R2", "defaultConfiguration": {"level": "note"}}]),
            "R2",
            "low",
        ),
        (sarif(result(), rules=[{"id": "R1", "properties": {"security-severity": "9.8"}}]), "R1", "critical"),
        (sarif(result(), result(), result(ruleId="R3", kind="pass")), "R1", "medium"),
        (sarif(result(), result("file:///x/node_modules/shop/tax.py")), "R1", "medium"),
    ],
)
def test_the_ways_of_sarif(project, log, rule, severity):
    assert project.record(1, findings=project.file(log)).findings == 1
    assert told(project, "shop/jobs.py") == [(rule, severity, 4, "open")]


def test_a_result_may_have_no_place_and_a_message_by_id(project):
    rules = [{"id": "R1", "messageStrings": {"m": {"text": "No {0}"}}}]
    log = project.file(sarif(result(locations=[], message={"id": "m", "arguments": ["licence"]}), rules=rules))
    assert [project.record(pr, findings=log).new for pr in (1, 2)] == [1, 0]
    assert [(it.title, it.path) for it in project.show(rule="R1").findings] == [("No licence", None)]


def test_a_scanner_that_crashed_closes_nothing(project, caplog):
    project.record(1, findings=project.file(sarif(result())))
    crashed = project.file(sarif(invocations=[{"executionSuccessful": False}]))
    assert project.merged(2, {"shop/jobs.py": "X = 1\n"}, findings=crashed).fixed == 0
    assert "did not finish" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_as_it_is_really_saved(project, encoding):
    entries = [project.entry(severity=" Critical", path=".\\shop\\jobs.py", line="4", rule="A1", category=None)]
    project.record(1, findings=project.file(json.dumps(entries, indent=1).replace("\n", "\r\n").encode(encoding)))
    assert told(project, "shop/jobs.py") == [("A1", "critical", 4, "open")]


def test_a_list_may_be_in_a_markdown_fence(project):
    assert project.record(1, findings=f"```json\n{json.dumps([project.entry()])}\n```\n".encode()).new == 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"severity": "urgent"}, 'entry 2 has the severity "urgent"'),
        ({"title": " "}, 'entry 2 has " " for its `title`'),
        ({"line": -1}, "entry 2 has -1 for its `line`"),
        ({"line": True}, "entry 2 has true for its `line`"),
        ({"path": "../other/jobs.py"}, "outside the repository"),
        ({"path": 7}, "entry 2 has 7 for its `path`"),
    ],
)
def test_a_bad_entry_is_named_and_nothing_is_stored(project, change, words):
    with pytest.raises(aftershock.AftershockError, match=words):
        project.record(1, findings=[project.ruff(), project.file([project.entry(), project.entry(**change)])])
    assert not project.database.exists()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is nothing in"),
        (b"[{", "not JSON"),
        (b'["\xe9"]', "Save the file as UTF-8"),
        ({"findings": []}, "neither SARIF nor a list"),
        ([{"title": "x"}], "entry 1 has no `severity`"),
        (sarif(result(), result(message=3)), "result 2 of run 1"),
        (sarif(result("/elsewhere/main.go")), "Check that it is of this one"),
    ],
)
def test_a_bad_file_gets_one_line(project, content, words):
    done = project.repo.run("memory", "record", "--pr", "1", "--findings", str(project.file(content)))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


def test_odd_text_stays_text(project):
    title = "x'); DROP TABLE nodes; --\n\x1b[2J\0\ud800" + "y" * 600
    project.record(1, findings=project.file([project.entry(title=title)]))
    [finding] = project.show(file="shop/jobs.py").findings
    assert (len(finding.title), finding.title[:26]) == (500, "x'); DROP TABLE nodes; -- ")
    assert "\x1b" not in project.repo.run("memory", "show", "--file", "shop/jobs.py").stdout
