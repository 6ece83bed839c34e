"""Which gaps block: the certain ones that a change is answerable for."""

import pytest

import aftershock

SHOP = {
    "shop/__init__.py": "",
    "shop/tax.py": "def rate(x):\n    return x * 2\n",
    "tests/test_tax.py": "from shop.tax import rate\ndef test_rate():\n    assert rate(1) == 2\n",
}
WEB = {
    "package.json": '{"devDependencies": {"vitest": "3"}}',
    "src/tax.ts": "export function rate(x: number) { return x * 2; }\n",
    "src/tax.test.ts": 'import {it} from "vitest";\nimport {rate} from "./tax";\nit("rates", () => { rate(1); });\n',
}
JAVA = {
    "src/main/java/shop/Tax.java": "package shop; public class Tax { static int rate() { return 2; } }",
    "src/test/java/shop/TaxTest.java": "package shop; import org.junit.jupiter.api.Test;"
    " class TaxTest { @Test void rate() { Tax.rate(); } }",
}
GO = {
    "go.mod": "module example.com/shop\n",
    "tax/tax.go": "package tax\nfunc Rate() int { return 2 }\n",
    "tax/tax_test.go": 'package tax\nimport "testing"\nfunc TestRate(t *testing.T) { Rate() }\n',
}
APP = {
    "shop/__init__.py": "",
    "shop/app.py": "from flask import Flask\napp = Flask(__name__)\n@app.get('/ping')\ndef ping():\n    return 'up'\n",
    "tests/test_app.py": "from shop.app import app\ndef test_ping():\n    app.test_client().get('/ping')\n",
}
CRITICAL = {".aftershock.toml": '[[critical]]\npaths = ["shop/"]\n'}


def three(form):
    return "".join(form.replace("@@", name) for name in ("one", "two", "three"))


def many(number, start=0):
    return "".join(f"def f{n}():\n    return {n}\n" for n in range(start, start + number))


PLAIN = three("def @@():\n    return 1\n")
GO_PLAIN = three("func @@() int { return 1 }\n")
ROUTES = APP["shop/app.py"] + three("@app.get('/@@')\ndef @@():\n    return '@@'\n")
TAX = SHOP["shop/tax.py"]


def caveats(answer):
    return {gap.doubt or gap.excuse or "" for gap in answer.report.uncovered}


CERTAIN = {
    "plain functions": (SHOP, {"shop/new.py": PLAIN}),
    "functions in a file that a test loads": (SHOP, {"shop/tax.py": TAX + PLAIN}),
    "methods of a plain class": (
        SHOP,
        {"shop/tax.py": TAX + "class A:\n" + three("    def @@(self):\n        return 1\n")},
    ),
    "methods of an enumeration": (
        SHOP,
        {"shop/new.py": "import enum\nclass A(enum.Enum):\n" + three("    def @@(self):\n        return 1\n")},
    ),
    "cached functions": (
        SHOP,
        {"shop/new.py": "import functools\n" + three("@functools.cache\ndef @@():\n    return 1\n")},
    ),
    "a library whose subject is releases": (GO, {"internal/release/new.go": "package release\n" + GO_PLAIN}),
    "a service whose subject is deploying": (
        WEB,
        {"services/deploy.ts": three("export function @@() { return 1; }\n")},
    ),
    "functions that a Go test only names": (
        GO,
        {
            "tax/new.go": "package tax\n" + GO_PLAIN,
            "tax/new_test.go": 'package tax\nimport ("testing"; "github.com/stretchr/testify/assert")\n'
            "func TestNew(t *testing.T) { _ = one; var _ = one; assert.NotNil(t, two); if three == nil {} }\n",
        },
    ),
    "routes where every request is matched": (APP, {"shop/app.py": ROUTES}),
    "exported functions": (WEB, {"src/tax.ts": WEB["src/tax.ts"] + three("export function @@() { return 1; }\n")}),
    "an object's methods": (
        WEB,
        {"src/tax.ts": WEB["src/tax.ts"] + f"export const o = {{ {three('@@() { return 1; },')} }};"},
    ),
    "Java methods": (
        JAVA,
        {"src/main/java/shop/A.java": f"package shop; class A {{ {three('@Deprecated int @@() { return 1; }')} }}"},
    ),
    "functions that a test only names": (
        SHOP,
        {
            "shop/new.py": PLAIN,
            "tests/test_new.py": "from shop import new\ndef test_it():\n" + three("    assert callable(new.@@)\n"),
        },
    ),
    "functions that only a skipped test calls": (
        SHOP,
        {
            "shop/new.py": PLAIN,
            "tests/test_new.py": "import pytest\nfrom shop import new\npytestmark = pytest.mark.skip\ndef test_it():\n"
            + three("    new.@@()\n"),
        },
    ),
    "a program that is the product": (SHOP, {"main.py": PLAIN + "if __name__ == '__main__':\n    one()\n"}),
    "a product's module that is named like a chore": (SHOP, {"shop/release.py": PLAIN}),
    "a small repository that is mostly untested": (SHOP | {"shop/old.py": many(8)}, {"shop/new.py": PLAIN}),
    "a tested part beside a large untested one": (SHOP | {"legacy/old.py": many(40)}, {"shop/new.py": PLAIN}),
    "a large untested part that the change itself brings": (SHOP, {"legacy/old.py": many(40)}),
    "functions that a browser suite has no way to": (
        SHOP | {"e2e/a.spec.ts": 'import {test} from "@playwright/test";\ntest("a", async () => {});\n'},
        {"shop/new.py": PLAIN},
    ),
    "a browser suite that is skipped": (
        WEB | {"e2e/a.spec.ts": 'import {test} from "@playwright/test";\ntest.skip("a", async () => {});\n'},
        {"src/new.ts": three("export function @@() { return 1; }\n")},
    ),
}


@pytest.mark.parametrize("case", CERTAIN)
def test_three_certain_gaps_block(check, case):
    answer = check(*CERTAIN[case])
    assert (answer.verdict, caveats(answer)) == ("FAIL", {""})


JAVA_CLASS = {"src/main/java/shop/A.java": f"package shop; class A {{ {three('int @@() { return 1; }')} }}"}
DOUBTFUL = {
    "decorated": (
        SHOP,
        {"shop/new.py": "from host import hook\n" + three("@hook\ndef @@():\n    return 1\n")},
        "decorates",
    ),
    "called by a decorated function": (
        SHOP,
        {"shop/new.py": "from host import hook\n" + PLAIN + "@hook\ndef all():\n" + three("    @@()\n")},
        "decorates",
    ),
    "handed over on import": (
        SHOP,
        {"shop/tax.py": "import atexit\n" + TAX + PLAIN + three("atexit.register(@@)\n")},
        "loads",
    ),
    "kept in a table": (SHOP, {"shop/tax.py": TAX + PLAIN + "TABLE = [one, two, three]\n"}, "loads"),
    "called on import": (SHOP, {"shop/tax.py": TAX + PLAIN + three("@@()\n")}, "loads"),
    "methods of an outside base": (
        SHOP,
        {"shop/new.py": "from host import Base\nclass A(Base):\n" + three("    def @@(self):\n        return 1\n")},
        "outside code",
    ),
    "methods of a listener": (
        SHOP,
        {
            "shop/tax.py": "import host\nclass A:\n"
            + three("    def on_@@(self):\n        return 1\n")
            + "def rate(x):\n    host.subscribe(A())\n    return x * 2\n"
        },
        "outside code",
    ),
    "methods of a listener that is added on import": (
        SHOP,
        {
            "shop/tax.py": TAX
            + "import host\nclass A:\n"
            + three("    def on_@@(self):\n        return 1\n")
            + "host.Bus().add(A())\n"
        },
        "loads",
    ),
    "looked up in a module": (
        SHOP,
        {"shop/new.py": PLAIN, "shop/tax.py": "from shop import new\ndef rate(x):\n    return getattr(new, x)()\n"},
        "outside code",
    ),
    "looked up among the globals": (
        SHOP,
        {"shop/tax.py": PLAIN + "def rate(x):\n    return globals()[x]()\n"},
        "outside code",
    ),
    "called by a template": (
        SHOP | {"shop/templates/a.html": three("{{ a.@@ }}")},
        {"shop/new.py": "class A:\n" + three("    def @@(self):\n        return 1\n")},
        "template",
    ),
    "named as entry points": (
        SHOP | {"pyproject.toml": "[project]\nname = 'shop'\n[project.scripts]\n" + three("@@ = 'shop.new:@@'\n")},
        {"shop/new.py": PLAIN},
        "not read",
    ),
    "routes where a request fits none": (
        APP | {"tests/test_more.py": "from shop.app import app\ndef test_it():\n    app.test_client().get('/v2/x')\n"},
        {"shop/app.py": ROUTES},
        "request",
    ),
    "routes where a request is computed": (
        APP | {"tests/test_more.py": "from shop.app import app\ndef test_it(url):\n    app.test_client().get(url)\n"},
        {"shop/app.py": ROUTES},
        "request",
    ),
    "a program that a test starts": (
        SHOP | {"tests/test_run.py": "import subprocess\ndef test_it():\n    subprocess.run(['python', 'main.py'])\n"},
        {"main.py": PLAIN + "if __name__ == '__main__':\n" + three("    @@()\n")},
        "process",
    ),
    "driven by Playwright": (
        WEB
        | {"e2e/a.spec.ts": 'import {test} from "@playwright/test";\ntest("a", async ({page}) => page.goto("/"));\n'},
        {"src/new.ts": three("export function @@() { return 1; }\n")},
        "browser",
    ),
    "driven by Selenium": (
        SHOP
        | {
            "tests/conftest.py": "import pytest\nfrom selenium import webdriver\n"
            "@pytest.fixture\ndef b():\n    return webdriver.Chrome()\n",
            "tests/test_ui.py": "def test_ui(b):\n    b.title\n",
        },
        {"shop/new.py": PLAIN + "if __name__ == '__main__':\n" + three("    @@()\n")},
        "browser",
    ),
    "decorated in TypeScript": (
        WEB,
        {"src/new.ts": f'import {{Cron}} from "host";\nexport class A {{ {three("@Cron() @@() { return 1; }")} }}'},
        "decorates",
    ),
    "registered in TypeScript": (
        WEB,
        {
            "src/tax.ts": 'import {on} from "host";\n'
            + WEB["src/tax.ts"]
            + three("function @@() { return 1; }\non(@@);\n")
        },
        "loads",
    ),
    "a bean in XML": (JAVA | {"src/main/resources/beans.xml": '<bean class="shop.A"/>'}, JAVA_CLASS, "outside code"),
    "a provider of a service": (
        JAVA
        | {
            "src/main/java/shop/Port.java": f"package shop; interface Port {{ {three('int @@();')} }}",
            "src/main/java/shop/Tax.java": "package shop; class Tax { static Port p;"
            f" static void rate() {{ {three('p.@@();')} }} }}",
            "src/main/resources/META-INF/services/shop.Port": "shop.A\n",
        },
        {
            "src/main/java/shop/A.java": "package shop; public class A implements Port {"
            + three("public int @@() { return 1; }")
            + "}"
        },
        "not read",
    ),
    "called by a test in Kotlin": (JAVA | {"src/test/kotlin/a/ATest.kt": three("a.@@()\n")}, JAVA_CLASS, "not read"),
    "annotated in Java": (
        JAVA,
        {
            "src/main/java/shop/A.java": f"package shop; import host.Job;"
            f" class A {{ {three('@Job int @@() { return 1; }')} }}"
        },
        "decorates",
    ),
}


@pytest.mark.parametrize("case", DOUBTFUL)
def test_gaps_that_something_unseen_may_run_warn_and_say_why(check, case):
    base, head, word = DOUBTFUL[case]
    answer = check(base | CRITICAL, head)
    assert answer.verdict == "WARN"
    assert len(answer.uncovered) >= 3
    assert all(word in gap.doubt for gap in answer.report.uncovered)


CALLERS = "from shop.tax import rate\n" + three("def @@():\n    return rate(1)\n")
EXCUSED = {
    "no runner": (
        SHOP,
        {"static/ui.js": three("function @@() { return 1; }\n")},
        "the project has no tests in its language",
    ),
    "a release script": (SHOP, {"release.py": PLAIN + "one()\n"}, "it is in a maintenance script"),
    "an errand": (SHOP, {"misc/update_authors.py": PLAIN + "one()\n"}, "it is in a maintenance script"),
    "a folder of chores": (SHOP, {"ci/check.py": PLAIN}, "it is in a maintenance script"),
    "an untested part": (
        SHOP | {"legacy/old.py": many(20)},
        {"legacy/more/new.py": PLAIN},
        "legacy/ was mostly untested",
    ),
    "annotations": (
        SHOP | {"shop/new.py": CALLERS},
        {"shop/tax.py": ("(x)", "(x: int) -> int")},
        "the edit cannot change what it does",
    ),
    "a new generated file": (SHOP, {"shop/new.py": "# @generated\n" + PLAIN}, "it is marked as generated"),
}


@pytest.mark.parametrize("case", EXCUSED)
def test_gaps_that_the_change_is_not_answerable_for_warn_and_say_why(check, case):
    base, head, excuse = EXCUSED[case]
    answer = check(base, head)
    assert (answer.verdict, len(answer.uncovered), caveats(answer)) == ("WARN", 3, {excuse})
    assert not any(step.required for step in answer.report.exit_path)


@pytest.mark.parametrize("case", [DOUBTFUL["decorated"], EXCUSED["no runner"], EXCUSED["an untested part"]])
def test_the_policy_can_make_every_gap_count(check, case):
    assert check(case[0] | {".aftershock.toml": 'blocking_gaps = "all"'}, case[1]).verdict == "FAIL"


def test_no_excuse_holds_on_a_critical_path(check):
    assert check(SHOP | CRITICAL | {"shop/old.py": many(20)}, {"shop/old.py": many(21)}).verdict == "FAIL"


def test_a_real_edit_beside_an_annotation_sweep_is_answerable(check):
    base = SHOP | {"shop/new.py": CALLERS}
    head = {"shop/tax.py": ("x * 2", "x + x"), "shop/new.py": ("()", "() -> int")}
    assert check(base, head).verdict == "FAIL"


def test_new_gaps_are_told_from_old_debt(check, repo):
    old = "from shop.tax import rate\ndef old():\n    return rate(1)\n"
    answer = check(SHOP | {"shop/a.py": old}, {"shop/tax.py": TAX.replace("2", "3") + "def new():\n    return 1\n"})
    assert [(gap.id, gap.new) for gap in answer.report.uncovered] == [
        ("shop/tax.py::new", True),
        ("shop/a.py::old", False),
    ]
    text = repo.run("check", "--base", "HEAD").stdout
    assert "New gaps: 1 function\n  shop/tax.py:3  new" in text
    assert "Old gaps: 1 function\n  shop/a.py:2  old" in text


TESTED = SHOP | {
    "shop/new.py": PLAIN,
    "tests/test_new.py": "from shop import new\ndef test_it():\n" + three("    new.@@()\n"),
}
SOFTENINGS = {
    "deleting the test": {"tests/test_new.py": None},
    "deleting every test": {"tests/test_new.py": None, "tests/test_tax.py": None, "shop/tax.py": None},
    "skipping the test": {"tests/test_new.py": ("def test_it", "import pytest\n@pytest.mark.skip\ndef test_it")},
    "renaming the test": {"tests/test_new.py": ("test_it", "was_it")},
    "emptying the test": {"tests/test_new.py": "def test_it():\n    pass\n"},
    "ignoring the test": {"pytest.ini": "[pytest]\naddopts = --ignore=tests/test_new.py\n"},
    "a mark of generated code": {"shop/tax.py": "# @generated\n" + TAX + PLAIN},
    "a pattern that makes every file a test": {
        "shop/tax.py": TAX + PLAIN,
        "pytest.ini": "[pytest]\npython_files = *.py\n",
    },
    "that pattern, and a new file": {"shop/more.py": PLAIN, "pytest.ini": "[pytest]\npython_files = *.py\n"},
    "patterns that make every function a test": {
        "shop/tax.py": TAX + PLAIN,
        "pytest.ini": "[pytest]\npython_files = *.py\npython_functions = *\n",
    },
}


@pytest.mark.parametrize("way", SOFTENINGS)
def test_a_change_cannot_soften_its_own_gate(check, repo, tmp_path, way):
    answer = check(TESTED, SOFTENINGS[way])
    assert (answer.verdict, [gap.new for gap in answer.report.uncovered]) == ("FAIL", [True] * 3)
    evidence = str(tmp_path / "run.evidence")
    recorded = repo.run("check", "--base", "HEAD", "--record", evidence)
    replayed = repo.run("replay", evidence, "--verify")
    assert (replayed.returncode, replayed.stdout) == (1, recorded.stdout)


def test_deleting_the_tests_of_a_large_part_does_not_make_it_an_untested_one(check):
    test = "from shop import big\ndef test_all():\n" + "".join(f"    big.f{n}()\n" for n in range(25))
    assert (
        check(SHOP | {"shop/big.py": many(25), "tests/test_big.py": test}, {"tests/test_big.py": None}).verdict
        == "FAIL"
    )


@pytest.mark.parametrize(
    "head",
    [
        {"tests/test_new.py": None, "shop/new.py": None},
        {"tests/test_new.py": None, "tests/test_moved.py": TESTED["tests/test_new.py"]},
        {
            "pytest.ini": "[pytest]\npython_files = test_*.py check_*.py\n",
            "check_more.py": three("def test_@@():\n    assert 1\n"),
        },
    ],
    ids=["code goes with its test", "a test moves", "the runner learns of more tests"],
)
def test_honest_changes_to_the_tests_pass(check, head):
    answer = check(TESTED, head)
    assert (answer.verdict, answer.uncovered) == ("PASS", set())


def test_calibrate_and_memory_share_the_doubts_of_check(repo):
    base = repo.commit(SHOP | {"shop/page.html": three("{{ order.@@_total }}")})
    head = repo.commit({"shop/order.py": "class Order:\n" + three("    def @@_total(self):\n        return 1\n")})
    assert aftershock.check(repo=repo.path, base=base, head=head).verdict == "WARN"
    assert aftershock.calibrate(repo=repo.path, base=head).changes[0].verdicts["current"] == "WARN"
    aftershock.record_review(pr=1, repo=repo.path, base=base, head=head)
    assert "PR #1: WARN" in aftershock.dumps(aftershock.show_memory(repo=repo.path, file="shop/order.py"))
