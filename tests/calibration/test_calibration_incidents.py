"""Incident lists, as people and their tools save them."""

import pytest

import aftershock

TABLE = "Date,Commit,Summary\n2025-03-02,{a},Caf\xe9 down\n2025-04-11,{b},Slow\n"


@pytest.fixture
def listed(history):
    """Reads a list in which `a` is a squashed change, and `b` a commit inside a merged branch."""
    history.edit("Raise the price (#12)")
    history.edit("Inside (#11)", on="topic", start=2)
    history.edit("Merge pull request #13 from shop/topic", merge=3)
    history.edit("Innocent")
    ids = history.done()
    history.repo.git("tag", "-a", "-m", "Release", "v1.2", ids[2])
    names = {"a": ids[2], "b": ids[3], "root": ids[1], "innocent": ids[5], "A": ids[2].upper()}

    def read(text, encoding="utf-8"):
        file = history.repo.path / "list"
        file.write_bytes(text.format(**names).encode(encoding))
        answer = aftershock.calibrate(repo=history.repo.path, incidents=file)
        return [it.subject[:5] for it in answer.changes if it.trouble], answer

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TABLE, "utf-8-sig"),
        (TABLE.replace(",", ";").replace("\n", "\r\n"), "cp1252"),
        (TABLE.replace(",", "\t"), "utf-16"),
        (TABLE.replace("\n", "\r"), "utf-16-be"),
        ("sep=;\nIncidents, 2025;;\n\nID;COMMIT SHA;Fix commit\n1;{A:.8};{innocent}\n;;\n2; {b:.7} ;\n", "utf-8"),
        ("# Outages\n{a}\n\n{b:.10} Inside, as the log has it\n", "utf-8"),
        ("20250302,{a},Down\n20250411,{b},Slow\n", "utf-8"),
        (
            "When,Cause\nMay,https://example.com/s/s/-/commit/{a}?view=1\nJune,https://example.com/s/s/pull/13/commits/{b}",
            "utf-8",
        ),
        ('sha,note\n"{a}, {b}","Two\nlines"\n', "utf-8"),
        ("May;{a}, {b}\nJune;{a}, {b}\n", "utf-8"),
        ("id;commit;tags\n1;{a};db, hash, revision, x\n2;{b};\n", "utf-8"),
        ('id,cause,notes\n1,{a},"See\n| Commit | PR |\n| {innocent} | #3 |"\n2,{b},\n', "utf-8"),
        ("commit\nv1.2\nhttps://example.com/s/s/pull/13/files\n", "utf-8"),
        ("PR\n12\n#11\n", "utf-8"),
        ('```json\n["{a}", "{b}"]\n```\n', "utf-16"),
        ('{{"total": 2, "runs": [{{"id": 1234567, "headSha": "{a}"}}, {{"headSha": "{b}"}}]}}', "utf-8-sig"),
        ('{{"commit": {{"id": "{a}"}}}}\n{{"commit": ["{b}"]}}\n', "utf-8"),
        ('// Outages\n[{{commit: "{a}"}}, "{b}",]', "utf-8"),
    ],
)
def test_a_list_is_read_however_it_was_saved(listed, text, encoding):
    troubled, answer = listed(text, encoding)
    assert (troubled, answer.unmatched) == (["Merge", "Raise"], ())


def test_pipelines_that_did_not_fail_are_left_out_and_counted(listed):
    troubled, answer = listed("sha,status\n{a},failed\n{innocent},Success\n{b},canceled\n")
    assert troubled == ["Raise"]
    assert "Left out 2 rows of list whose status is not a failure." in answer.limitations


def test_each_entry_that_names_no_change_is_named_with_its_line(listed):
    troubled, answer = listed("commit;note\n{a}\n{root}\nabcdef123456\n1,23E+45\n;forgot\n#99\n--all\nmain\n")
    assert troubled == ["Raise"]
    reasons = ["older", "no commit in this clone", "spreadsheet", "names no commit", "number", "no hash", "no hash"]
    assert [it.source for it in answer.unmatched] == [f"list line {line}" for line in range(3, 10)]
    assert [reason for reason, it in zip(reasons, answer.unmatched, strict=True) if reason not in it.reason] == []
    assert "list line 4: abcdef123456 is no commit" in aftershock.dumps(answer, format="text")


@pytest.mark.parametrize("text", ["", "commit,note\n", "[]"])
def test_an_empty_list_is_said_to_be_so(listed, text):
    assert "list lists no commits." in listed(text)[1].limitations


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Cause,Cure\n{a},{b}\n", "any of 'cause', 'cure'"),
        ("{a};{b}\n", "any of column 1, column 2"),
        ("Date,Summary\nMay,Down\n", "named `commit`"),
        ('[{{"commit": "{a}"', "not valid JSON"),
        ('{{"open": ["{a}"], "closed": ["{b}"]}}', "several lists"),
        ("PK\x03\x04", "Save it as CSV"),
        ('commit,note\n{a},"Down\n{b},Slow\n', "line 2"),
    ],
)
def test_a_list_that_could_be_misread_is_refused(listed, text, message):
    with pytest.raises(aftershock.AftershockError, match=message):
        listed(text)


def test_a_missing_list_is_one_line_and_exit_2(history):
    history.done()
    done = history.repo.run("calibrate", "--incidents", "absent.csv")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "absent.csv" in done.stderr
