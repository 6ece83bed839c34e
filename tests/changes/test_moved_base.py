"""A change is judged as it would be merged into a base that has moved on."""

import pytest

import aftershock
from aftershock import git
from aftershock.git.merge import merge
from aftershock.render import formats

RATE = "def rate(x):\n    return x\n"
OTHER = "def other():\n    return 1\n"
FILLER = "".join(f"A{number} = {number}\n" for number in range(12))
CART = f"from shop import tax\n\ndef total():\n    return tax.rate(1)\n\n{FILLER}"
SHOP = {"shop/__init__.py": "", "shop/tax.py": f"{RATE}\n{FILLER}\n{OTHER}", "shop/cart.py": CART}
WITHOUT_OTHER = {"shop/tax.py": f"{RATE}\n{FILLER}"}
LATE = {"shop/late.py": "from shop.tax import other\n\ndef late():\n    return other()\n"}


@pytest.fixture
def fork(repo):
    """Leaves `topic` checked out with its edits uncommitted, and gives the tip of `main`."""

    def make(base, main, topic):
        start = repo.commit(base)
        tip = repo.commit(main)
        repo.git("switch", "-qc", "topic", start)
        repo.write(topic)
        return tip

    return make


def check(repo, **options):
    return aftershock.check(repo=repo.path, **options)


def places(uses):
    return [(it.id, it.line, it.commit or "head") for it in uses]


@pytest.mark.parametrize("head", ["working tree", "index", "patch", "commit"])
def test_removing_what_the_tip_now_uses_fails_replays_and_verifies(repo, fork, tmp_path, head):
    tip = fork(SHOP, LATE, WITHOUT_OTHER)
    options = {}
    if head == "index":
        repo.git("add", "-A")
        options = {"staged": True}
    elif head == "patch":
        options = {"diff": f"{repo.git('diff')}\n".encode()}
    elif head == "commit":
        options = {"head": repo.commit()}
    report = check(repo, record=tmp_path / "evidence", **options)
    assert (report.verdict, places(report.broken)) == ("FAIL", [("shop/late.py::late", 4, tip)])
    assert f"the base has moved on to {tip[:12]}" in aftershock.dumps(report, format="text")
    assert all(aftershock.dumps(report, format=format) for format in formats(aftershock.Report))
    assert f"/blob/{tip}/shop/late.py#L4" in aftershock.dumps(report, format="html", source_url="https://x.test/a/b")
    assert report == check(repo, cache=False, **options)
    assert report == aftershock.replay(tmp_path / "evidence", verify=True, repo=repo.path)


CALLER = {"shop/late.py": "from shop.tax import rate\n\ndef late():\n    return rate(1)\n"}
ROUTE = '@app.get("/api/orders")\ndef orders(): ...\n'
GO = "package shop\n\nfunc Rate() int { return 1 }\n"


@pytest.mark.parametrize(
    ("base", "takes", "uses", "id", "line"),
    [
        (SHOP, WITHOUT_OTHER, LATE, "shop/late.py::late", 4),
        (
            SHOP,
            {"shop/tax.py": SHOP["shop/tax.py"].replace("(x)", "(x, y)"), "shop/cart.py": FILLER},
            CALLER,
            "shop/late.py::late",
            4,
        ),
        ({"tax.py": RATE, "a.py": ""}, {"tax.py": None}, {"a.py": "import tax\n"}, "a.py::<module>", 1),
        (
            {"a.ts": "export const a = 1;\nexport function b() {}\n"},
            {"a.ts": "export const a = 1;\n"},
            {"c.ts": 'import { b } from "./a";\nexport function c() { b(); }\n'},
            "c.ts::c",
            2,
        ),
        (
            {"go.mod": "module shop\n", "tax.go": GO},
            {"tax.go": "package shop\n"},
            {"cart.go": "package shop\n\nfunc Total() int { return Rate() }\n"},
            "cart.go::Total",
            3,
        ),
        (
            {"app.py": ROUTE},
            {"app.py": ROUTE.replace("/orders", "/sales")},
            {"web.ts": 'export function load() { return fetch("/api/orders"); }\n'},
            "web.ts::load",
            1,
        ),
    ],
)
@pytest.mark.parametrize("tip_uses", [True, False])
def test_either_side_may_take_away_what_the_other_begins_to_use(repo, fork, base, takes, uses, id, line, tip_uses):
    tip = fork(base, uses, takes) if tip_uses else fork(base, takes, uses)
    assert places(check(repo).broken) == [(id, line, tip if tip_uses else "head")]


def test_a_use_that_the_tip_has_dropped_is_no_break_but_its_tests_are_selected(repo, fork):
    test = {"tests/test_late.py": "from shop.late import late\n\ndef test_late():\n    late()\n"}
    fork(SHOP | LATE | test, {"shop/late.py": "def late():\n    return 1\n"}, WITHOUT_OTHER)
    report = check(repo)
    assert (report.verdict, [it.id for it in report.tests]) == ("PASS", ["tests/test_late.py::test_late"])


def test_what_the_tip_broke_by_itself_is_not_the_changes(repo, fork):
    fork(SHOP | LATE, WITHOUT_OTHER, {"shop/late.py": f"{LATE['shop/late.py']}\nLIMIT = 1\n"})
    report = check(repo)
    assert (report.broken, report.doubtful) == ((), ())


def test_lines_of_a_file_that_both_edit_are_those_of_the_side_that_has_them(repo, fork):
    old = f"{CART}\ndef old():\n    return tax.other(), 0\n"
    main = {"shop/cart.py": f"{old}\ndef new():\n    return tax.other(), 1\n"}
    tip = fork(SHOP | {"shop/cart.py": old}, main, WITHOUT_OTHER | {"shop/cart.py": f"X = 1\nY = 2\n{old}"})
    assert places(check(repo).broken) == [("shop/cart.py::new", 23, tip), ("shop/cart.py::old", 22, "head")]


def test_the_tips_edit_follows_a_file_that_the_change_renames(repo, fork):
    main = {"shop/cart.py": f"{CART}\ndef new():\n    return tax.other()\n"}
    tip = fork(SHOP, main, WITHOUT_OTHER | {"shop/cart.py": None, "shop/basket.py": CART})
    assert places(check(repo).broken) == [("shop/cart.py::new", 20, tip)]


def test_a_conflict_that_decides_it_is_a_doubt(repo, fork):
    tip = fork(SHOP, LATE | {"shop/tax.py": SHOP["shop/tax.py"].replace("return 1", "return 2")}, WITHOUT_OTHER)
    report = check(repo)
    assert (report.verdict, report.broken, places(report.doubtful)) == ("WARN", (), [("shop/late.py::late", 4, tip)])
    assert "conflict in shop/tax.py" in report.doubtful[0].doubt


def test_a_conflict_elsewhere_does_not_soften_a_break(repo, fork):
    fork(SHOP, LATE | {"shop/__init__.py": "A = 1\n"}, WITHOUT_OTHER | {"shop/__init__.py": "A = 2\n"})
    report = check(repo)
    assert report.verdict == "FAIL"
    assert any("conflicts with the base in shop/__init__.py" in it.message for it in report.limitations)


def test_exports_that_both_add_at_one_place_break_nothing(repo, fork):
    def adding(name):
        return {
            "index.ts": f'export * from "./{name}";\n',
            f"{name}.ts": f"export const {name} = 1;\n",
            f"use_{name}.ts": f'import {{ {name} }} from "./index";\nconsole.log({name});\n',
        }

    fork({"index.ts": "", "z.ts": "export const z = 1;\n"}, adding("a"), adding("b"))
    assert check(repo).broken == ()


def test_a_file_added_to_a_folder_that_the_other_side_moved_is_a_doubt(repo, fork):
    util = "export const a = 1;\n"
    late = {"old/late.ts": 'import { a } from "./util";\nconsole.log(a);\n'}
    fork({"old/util.ts": util}, late, {"old/util.ts": None, "new/util.ts": util})
    report = check(repo)
    assert (report.broken, {it.path for it in report.doubtful}) == ((), {"old/late.ts"})


def test_edits_that_merge_into_invalid_source_are_a_doubt(repo, fork):
    body = "".join(f"  f({number});\n" for number in range(8))
    base = f"function a() {{\n{body}}}\nfunction b() {{\n{body.replace('f(', 'g(')}}}\n"
    main = base.replace("  f(2);", "  try {").replace("  f(6);", "  } finally {}")
    fork({"a.js": base, "z.js": "let z;\n"}, {"a.js": main}, {"a.js": base.replace("  f(4);", "}\nfunction c() {")})
    assert "when it is merged" in check(repo).doubtful[0].reason


def test_a_patch_on_a_branch_answers_for_itself_and_may_use_the_branch(repo, fork):
    fork(SHOP, LATE, WITHOUT_OTHER | {"shop/new.py": "def new(): ...\n"})
    repo.commit()
    repo.write({"shop/cart.py": f"from shop.new import new\n{CART}new()\n"})
    assert check(repo, diff=f"{repo.git('diff')}\n".encode()).broken == ()


def test_the_repository_is_not_written_and_its_merge_driver_is_not_run(repo, fork, tmp_path):
    repo.git("config", "merge.own.driver", f"touch {tmp_path}/ran")
    base = SHOP | {".gitattributes": "* merge=own\n"}
    fork(base, LATE | {"shop/tax.py": f"B = 1\n{SHOP['shop/tax.py']}"}, WITHOUT_OTHER)

    def state():
        return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}

    before = state()
    assert check(repo, cache=False).verdict == "FAIL"
    assert (state(), (tmp_path / "ran").exists()) == (before, False)


def test_a_base_that_has_not_moved_is_compared_once(repo, fork):
    repo.commit(SHOP)
    repo.write(WITHOUT_OTHER)
    stages = []
    report = check(repo, progress=lambda *step: stages.append(step))
    assert stages.count(("Comparing", 1, 1)) == 1
    assert not any("moved" in it.message for it in report.limitations)


def test_a_clean_merge_is_the_one_that_git_makes(repo, fork):
    texts = {name: "".join(f"{name} {number}\n" for number in range(12)) for name in "abcdefg"}
    main = {"a": f"top\n{texts['a']}", "b": f"top\n{texts['b']}", "c": None, "c2": texts["c"], "d": None, "e": "same"}
    topic = {"a": f"{texts['a']}end\n", "b": None, "b2": texts["b"], "c": f"{texts['c']}end\n", "d": None, "e": "same"}
    tip = fork(texts, main | {"f": b"\0"}, topic | {"g": None, "h": "new"})
    head = repo.commit()
    repo.git("merge", "-q", "--no-edit", "main")
    with git.Repository(repo.path) as opened:
        merged = merge(opened, *map(opened.tree, (opened.merge_base(tip, head), head, tip)))
        assert (merged.ours.files, merged.conflicts) == (opened.tree("HEAD").files, ())


@pytest.mark.parametrize(("main", "topic", "findings"), [(LATE, WITHOUT_OTHER, 0), (WITHOUT_OTHER, LATE, 2)])
def test_memory_records_the_verdict_of_the_merged_result(repo, fork, main, topic, findings):
    fork(SHOP, main, topic)
    assert aftershock.record_review(pr=1, repo=repo.path).findings == findings
    assert "PR #1: FAIL" in aftershock.dumps(aftershock.show_memory(repo=repo.path, file=min(topic)))
