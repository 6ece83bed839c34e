"""What people read: the terminal report, Markdown and dot."""

import json
import re

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

import aftershock
from aftershock.render.escape import code, prose

BELL = "def ring():\n    return 100\n"


def users(number):
    return "from bell import ring\n" + "".join(f"def peal{n}():\n    return ring()\n" for n in range(number))


def report_of(repo, files):
    repo.commit(
        {"bell.py": BELL, "tests/test_bell.py": "from bell import ring\ndef test_ring():\n    ring()\n"} | files
    )
    repo.write({"bell.py": BELL.replace("100", "200")})
    return aftershock.check(repo=repo.path, base="HEAD")


def test_a_failing_report_gives_the_verdict_the_cause_and_the_next_step(repo):
    report = replace(report_of(repo, {"tower.py": users(3)}), base="0123456789" * 4)
    assert aftershock.dumps(report, format="text").splitlines() == [
        "FAIL  risk 7.6 of 10 (high)  0123456 -> working tree",
        "  - no test reaches 3 functions in the change or within 1 hop of it (fails at 3)",
        "",
        "Changed: 1 file, 1 definition",
        "  bell.py:1  ring  (modified)",
        "",
        "Radius: 3 definitions within 3 hops",
        "  tower.py:3  peal0 -> ring  untested",
        "  tower.py:5  peal1 -> ring  untested",
        "  tower.py:7  peal2 -> ring  untested",
        "",
        "Old gaps: 3 functions",
        "  tower.py:2  peal0",
        "  tower.py:4  peal1",
        "  tower.py:6  peal2",
        "",
        "Tests to run: 1 of 1, in 1 file",
        "  tests/test_bell.py  (1 test)",
        "",
        "Tests to write: 3 to close 3 gaps",
        "  tests/test_tower.py (new)  call tower.py::peal0",
        "  tests/test_tower.py (new)  call tower.py::peal1",
        "  tests/test_tower.py (new)  call tower.py::peal2",
        "",
        "To lift the FAIL, write the first test above.",
        "3 files analysed, 100% of calls resolved",
    ]


def test_long_lists_are_cut_with_a_count_but_never_in_json(repo):
    report = report_of(repo, {"tower.py": users(70), ".aftershock.toml": 'blocking_gaps = "all"'})
    text, markdown = (aftershock.dumps(report, format=name) for name in ("text", "markdown"))
    assert len(text.splitlines()) <= 50
    assert text.count("call tower.py::") == markdown.count("call `tower.py::") == 20
    assert "and 50 more" in text
    assert "and 50 more" in markdown
    assert len(json.loads(aftershock.dumps(report))["exit_path"]) == 70


def test_colour_adds_nothing_but_colour(repo):
    report = report_of(repo, {"tower.py": users(3)})
    plain, colored = (aftershock.dumps(report, format="text", color=color) for color in (False, True))
    assert "\x1b" in colored
    assert re.sub(r"\x1b\[[0-9;]*m", "", colored) == plain


def test_a_broken_use_names_what_is_missing(repo):
    repo.commit({"bell.py": BELL, "tower.py": users(1)})
    report = aftershock.check(repo=repo.write({"bell.py": ""}).path, base="HEAD")
    assert "tower.py:3  peal0  uses bell.py::ring, which was removed" in aftershock.dumps(report, format="text")
    assert "`peal0` at `tower.py:3` uses `bell.py::ring`, which was removed" in aftershock.dumps(
        report, format="markdown"
    )


def test_no_change_is_said_plainly(repo):
    repo.commit({"bell.py": BELL})
    report = aftershock.check(repo=repo.path, base="HEAD")
    for name in ("text", "markdown"):
        assert "Nothing has changed" in aftershock.dumps(report, format=name)


ODD = "<img src=x> @team *a* `b` [c](d) #1 \x1b[31m\u202e\n## e"


@pytest.fixture
def odd_answers(repo):
    policy = f"[[waivers]]\npaths = ['tower.py']\nreason = {json.dumps(ODD)}"
    files = {f"{ODD}.py": users(3), f"{ODD}2.py": "def (:", "tower.py": users(1), ".aftershock.toml": policy}
    return report_of(repo, files), aftershock.impact("ring", repo=repo.path)


def test_names_cannot_drive_the_terminal(repo, odd_answers):
    others = aftershock.why("peal2", "ring", repo=repo.path), aftershock.graph_stats(repo=repo.path)
    for answer in (*odd_answers, *others):
        text = aftershock.dumps(answer, format="text")
        assert r"\x1b[31m\u202e\n## e" in text
        assert all(line.isprintable() for line in text.split("\n"))


def test_names_are_only_ever_code_in_markdown(odd_answers):
    for answer in odd_answers:
        blocks = MarkdownIt().parse(aftershock.dumps(answer, format="markdown"))
        tokens = [token for block in blocks for token in block.children or [block]]
        assert any("<img src=x> @team" in token.content for token in tokens if token.type == "code_inline")
        outside = [it.content for it in tokens if it.type not in ("code_inline", "fence")]
        assert not any(re.search(r"<img|@team|#1|\x1b", content) for content in outside)
        assert not any(re.search(r"<img|@team|`|\x1b", it.content) for it in tokens if it.type == "fence")
        assert not {"link_open", "em_open", "html_inline"} & {token.type for token in tokens}


def test_json_keeps_odd_names_whole(odd_answers):
    text = aftershock.dumps(odd_answers[0])
    assert f"{ODD}.py" in json.loads(text)["files"]["impacted"]
    assert "\u202e" not in text


def test_a_path_that_is_not_utf8_can_be_printed(repo):
    repo.commit({"bell.py": BELL})
    report = aftershock.check(repo=repo.write({"caf\udce9.py": users(1)}).path, base="HEAD")
    for name in ("text", "markdown", "json", "html"):
        assert re.search(rb"caf\\(xe9|udce9)\.py", aftershock.dumps(report, format=name).encode())


@pytest.mark.parametrize("text", ["a", "`", "``a`", " a ", "a | b", "\\", "`a` b"])
def test_a_code_span_gives_back_its_text(text):
    (token,) = MarkdownIt().parseInline(code(text))[0].children
    assert (token.type, token.content) == ("code_inline", text)


def test_prose_leaves_plain_words_alone():
    assert prose("1,200 users (at most) of a.py::b, @me") == "1,200 users (at most) of `a.py::b`, `@me`"


def test_dot_quotes_names_and_draws_each_edge_once(repo):
    repo.commit({"bell.py": BELL, 'a"&lt;.py': "from bell import ring\ndef peal():\n    ring()\n    ring()\n"})
    dot = aftershock.dumps(aftershock.export_graph(repo=repo.path), format="dot")
    assert dot.count('  "a\\"&lt;.py::peal" -> "bell.py::ring" [color=black, style=solid];') == 1
    assert 'label="a\\"&amp;lt;.py";' in dot


def test_an_unknown_format_names_the_known_ones(repo):
    with pytest.raises(aftershock.AftershockError, match="text, json, markdown"):
        aftershock.dumps(report_of(repo, {}), format="dot")


def test_what_matters_most_comes_first_and_a_shared_reason_is_given_once(repo):
    tests = "".join(f"def test_{n}():\n    assert 1\n" for n in range(9))
    repo.commit({"a.py": "def idle():\n    pass\n", "bell.py": BELL, "tower.py": users(2), "test_it.py": tests})
    repo.write({"a.py": "", "bell.py": "", "test_it.py": tests.replace("assert 1", "assert 2")})
    lines = aftershock.dumps(aftershock.check(repo=repo.path, base="HEAD"), format="text").splitlines()
    assert lines[1:15] == [
        "  - 2 definitions still use something that is gone or no longer fits",
        "  - warning: no test reaches 2 functions in the change or its radius",
        "",
        "Changed: 3 files, 11 definitions (9 in tests)",
        "  bell.py:1     ring  (removed)",
        "  a.py:1        idle  (removed)",
        "  test_it.py:1  test_0  (modified)",
        "  ... and 8 more (--format json lists all)",
        "",
        "Broken: 2 uses",
        "  tower.py:3  peal0  uses bell.py::ring, which was removed",
        "  tower.py:5  peal1  (the same)",
        "",
        "Radius: 2 definitions within 3 hops (2 broken, listed above)",
    ]
