"""What earlier reviews found reaches the block, and a memory in trouble costs only a warning."""

import pytest

import aftershock

SOURCE = "def pay():\n    return {}\ndef other():\n    return 0\n"


def finding(rule, line):
    return {"title": f"Breaks {rule}", "severity": "high", "path": "pay.py", "line": line, "rule": rule}


@pytest.fixture
def reviewed(repo):
    """Three reviews. `float` is in `pay`; `a`, `b` and `c` recur in `other`, where `once` came last."""
    repo.commit({"pay.py": SOURCE.format(0)})
    for pr in (1, 2, 3):
        repo.commit({"pay.py": SOURCE.format(pr)})
        entries = [finding("float", 2), *(finding(rule, 4) for rule in ["a", "b", "c", *["once"] * (pr == 3)])]
        aftershock.record_review(repo=repo.path, pr=pr, author="ann", base="HEAD^", head="HEAD", entries=entries)
    return repo.write({"pay.py": SOURCE.format(9)})


def context_of(repo, **options):
    return aftershock.review_context(repo=repo.path, base="HEAD", **options)


def test_a_finding_in_the_change_leads_and_old_ones_elsewhere_are_held_back(reviewed):
    context = context_of(reviewed)
    rules = [it.finding.rule for it in context.findings if it.finding.scanner != "aftershock"]
    assert (rules[0], sorted(rules[1:])) == ("float", ["a", "b", "c"])
    line = '- high float "Breaks float" at pay.py:2 pay (in the changed code; recurring in this file, 3 reviews)'
    assert line in context.block.splitlines()
    assert context.left_out == {"findings": 1}
    assert context_of(reviewed, max_chars=4000).left_out == {}


def test_a_dismissed_finding_is_no_advice(reviewed):
    [id] = [it.finding.id for it in context_of(reviewed).findings if it.finding.rule == "float"]
    aftershock.dismiss_finding(id, reason="exact here", repo=reviewed.path)
    assert "float" not in context_of(reviewed).block


def test_the_author_appears_only_when_asked_for(reviewed):
    assert "ann" not in context_of(reviewed).block
    assert '"ann" brought in over 3 reviews' in context_of(reviewed, author="ann").block


def test_a_damaged_memory_is_a_warning_and_is_left_as_it_is(reviewed):
    verdict = context_of(reviewed).verdict
    [database] = [file for file in (reviewed.path / ".git/aftershock").glob("memory*") if "-" not in file.name]
    database.write_bytes(b"not a database" * 100)
    done = reviewed.run("context", "--base", "HEAD")
    assert done.returncode == 0
    assert f"Verdict: {verdict}" in done.stdout
    assert "- memory could not be read" in done.stdout
    assert "without memory" in done.stderr
    assert database.read_bytes() == b"not a database" * 100


@pytest.mark.parametrize(("others", "is_hot"), [(2, True), (14, False)])
def test_a_file_is_often_fixed_only_if_fixes_are_a_good_share_of_its_history(repo, others, is_hot):
    for number, message in enumerate(["Add a step"] * others + ["Fix a crash"] * 3):
        repo.write({"pay.py": SOURCE.format(number), "rates.txt": str(number)})
        repo.git("add", "-A")
        repo.git("commit", "-qm", message)
    aftershock.learn_history(repo=repo.path)
    text = context_of(repo.write({"pay.py": SOURCE.format(99)})).block
    assert ("- pay.py: 3 of " in text) == is_hot
    assert "Usually changed too:\n- rates.txt" in text


def test_code_asks_for_its_usual_test_but_a_test_does_not_ask_for_its_code(repo):
    for number in range(5):
        repo.commit({"pay.py": SOURCE.format(number), "tests/test_pay.py": f"def test_pay():\n    assert {number}\n"})
    aftershock.learn_history(repo=repo.path)
    repo.write({"pay.py": SOURCE.format(9)})
    assert [it.partner for it in context_of(repo).missing_partners] == ["tests/test_pay.py"]
    repo.write({"pay.py": SOURCE.format(4), "tests/test_pay.py": "def test_pay():\n    assert 9\n"})
    assert context_of(repo).missing_partners == ()
