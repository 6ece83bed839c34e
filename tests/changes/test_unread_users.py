"""A file that is not read may use what a change edits or removes, and the report says so."""

import pytest

import aftershock
from aftershock import git
from aftershock.diff import compare
from aftershock.index import Index
from aftershock.model.policy import FileRules

TAX = "package shop.money;\n\npublic class Tax {\n    public int rate() { return 1; }\n    public int zero;\n}\n"
JAVA = "src/main/java/shop/money/Tax.java"
FORMAT = "export function price(cents) { return cents; }\nexport const UNIT = 1;\n"
WEB = {"web/utils/money-format.ts": FORMAT, "web/utils/index.ts": 'export * from "./money-format";\n'}
COFFEE = '\nimport {{\n  price,\n}} from "{}"\nprice(1)\n'
CYTHON = "from shop.tax import rate\nrate()\n"
WITHOUT_PRICE = {"web/utils/money-format.ts": "export const UNIT = 1;\n"}
PRICE = "web/utils/money-format.ts::price"


def doubts(answer):
    return [(it.path, it.missing) for it in answer.report.doubtful]


@pytest.mark.parametrize(
    ("base", "head", "path", "text", "id"),
    [
        (WEB, WITHOUT_PRICE, "web/Cart.coffee", COFFEE.format("@/utils/money-format"), PRICE),
        (WEB, WITHOUT_PRICE, "web/Cart.coffee", COFFEE.format("./utils"), PRICE),
        (
            {"packages/kit/src/deep/format.ts": FORMAT},
            {"packages/kit/src/deep/format.ts": "export const UNIT = 1;\n"},
            "site/Cart.coffee",
            'import { price } from "@shop/kit";\n',
            "packages/kit/src/deep/format.ts::price",
        ),
        (
            {"web/store/index.js": "export default { a: 1 };\n", "web/main.js": "export const A = 1;\n"},
            {"web/store/index.js": None},
            "web/App.coffee",
            'import things from "./store";',
            "web/store/index.js::default",
        ),
        (
            {JAVA: TAX},
            {JAVA: ("public int rate() { return 1; }", "")},
            "src/main/kotlin/Till.kt",
            "import shop.money.*\n\nfun total(tax: Tax) = tax.rate()\n",
            f"{JAVA}::Tax.rate",
        ),
        (
            {"shop/tax.py": "def rate():\n    return 1\n\nZERO = 0\n"},
            {"shop/tax.py": "ZERO = 0\n"},
            "report.pyx",
            CYTHON,
            "shop/tax.py::rate",
        ),
    ],
)
def test_what_only_unread_source_uses_is_not_removed_in_silence(check, base, head, path, text, id):
    answer = check(base | {path: text}, head)
    assert (answer.verdict, answer.broken, doubts(answer)) == ("WARN", {}, [(path, id)])
    assert [it.rule for it in answer.report.reasons] == ["doubtful"]


@pytest.mark.parametrize(
    "text",
    [
        COFFEE.format("some-library"),
        'import { UNIT } from "./utils/money-format";',
    ],
)
def test_a_namesake_or_a_user_of_something_else_is_passed_over(check, text):
    answer = check(WEB | {"web/Cart.coffee": text, "app/Cart.kt": "import utils.price\n"}, WITHOUT_PRICE)
    assert (answer.verdict, answer.limitations) == ("PASS", [])


def test_a_renamed_file_is_gone_only_for_those_that_import_it_by_name(check):
    users = {"web/A.coffee": COFFEE.format("./utils/money-format"), "web/B.coffee": COFFEE.format("./utils")}
    moved = {"web/utils/money-format.ts": None, "web/utils/money.ts": FORMAT, "web/utils/index.ts": ("-format", "")}
    assert doubts(check(WEB | users, moved)) == [("web/A.coffee", PRICE)]


def test_a_name_that_its_old_file_passes_on_is_not_gone(check):
    moved = {
        "web/utils/money-format.ts": 'export { price } from "./price";\nexport const UNIT = 1;\n',
        "web/utils/price.ts": FORMAT.splitlines()[0],
    }
    assert doubts(check(WEB | {"web/A.coffee": COFFEE.format("./utils/money-format")}, moved)) == []


def test_the_users_of_an_edit_are_a_note_beside_the_tests_and_replay_with_it(check, repo, tmp_path):
    users = {f"src/test/groovy/{name}Spec.groovy": "package shop.money\n\nnew Tax().zero\n" for name in "ABCD"}
    answer = check({JAVA: TAX, **users}, {JAVA: ("int zero;", "int zero = 0;")}, record=tmp_path / "evidence")
    note = (
        "the radius leaves out 4 files that are not read, which may use the change: "
        f"{', '.join(list(users)[:3])} and 1 more"
    )
    assert answer.verdict == "PASS"
    assert note in aftershock.dumps(answer.report, format="text")
    assert note in [it.message for it in aftershock.select_tests(repo=repo.path, base="HEAD").limitations]
    assert aftershock.replay(tmp_path / "evidence") == answer.report


RATE = "shop/tax.py::rate"
SHOP = {"shop/__init__.py": "", "shop/tax.py": "def rate():\n    return 1\n\nZERO = 0\n"}
WITHOUT_RATE = {"shop/tax.py": "ZERO = 0\n"}
LARGE = "A" * 2_200_000


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("shop/big.py", f'D = "{LARGE}"\nfrom .tax import rate\n', 2),
        ("shop/odd.py", "def (:\nfrom shop import tax\nprint tax.rate(\n", 3),
        ("bin/shop", "#!/usr/bin/env python3\nfrom shop.tax import (\n    ZERO,\n    rate as r,\n)\n", 4),
        ("run.sh", "python -c 'import shop.tax; shop.tax.rate()'\n", 1),
        ("deploy/logging.yaml", "filters:\n  (): shop.tax.rate\n", 2),
        ("serverless.yml", "handler: shop/tax.rate\n", 1),
        ("Procfile", "web: gunicorn shop.tax:rate\n", 1),
        ("langgraph.json", '{"graph": "./shop/tax.py:rate"}', 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_each_kind_of_unread_user_is_a_doubt_at_its_line(check, path, text, line):
    answer = check(SHOP | {path: text}, WITHOUT_RATE)
    assert [(it.path, it.line, it.missing) for it in answer.report.doubtful] == [(path, line, RATE)]
    assert answer.verdict == "WARN"


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("pyproject.toml", '[project.scripts]\nshop = "shop.tax:rate"\n', 2),
        ("setup.cfg", "[options.entry_points]\nconsole_scripts =\n    shop = shop.tax:rate\n", 3),
    ],
)
def test_an_entry_point_of_a_manifest_is_certainly_broken(check, path, text, line):
    report = check(SHOP | {path: text}, WITHOUT_RATE).report
    assert ([(it.path, it.line, it.missing) for it in report.broken], report.doubtful) == ([(path, line, RATE)], ())


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", '# shop = "shop.tax:rate"\n'),
        ("labels.yaml", "tax.rate: Rate\nurl: https://x.test/shop/tax.rate\n"),
        ("CHANGELOG.md", "shop.tax.rate is gone"),
        ("node_modules/a/run.sh", "shop.tax:rate"),
    ],
)
def test_comments_prose_and_namesakes_are_no_doubt(check, path, text):
    assert check(SHOP | {path: text}, WITHOUT_RATE).verdict == "PASS"


CLI = {"src/cli.ts": "console.log(1);\n", "src/a.ts": "export const A = 1;\n"}
COMPOSABLE = {"app/composables/price.ts": "export function usePrice() {}\n", "app/a.ts": "export const A = 1;\n"}
API = "export class Api {\n  getOrders() {}\n}\n"


@pytest.mark.parametrize(
    ("base", "head", "path", "text", "id"),
    [
        (SHOP, {"shop/tax.py": None}, "Dockerfile", "CMD python -m shop.tax", "shop/tax.py::<module>"),
        (CLI, {"src/cli.ts": None}, "package.json", '{"bin": "./dist/cli.js"}', "src/cli.ts::<module>"),
        (CLI, {"src/cli.ts": None}, "index.html", '<script src="/src/cli.ts">', "src/cli.ts::<module>"),
        ({"a.js": "f();"}, {"a.js": None, "a.ts": "f();"}, "Procfile", "web: node a.js", "a.js::<module>"),
        (WEB, {"web/utils/index.ts": ""}, "web/A.coffee", COFFEE.format("@/utils"), PRICE),
        (WEB, WITHOUT_PRICE, "web/A.coffee", 'import * as u from "./utils"; u.price(1)', PRICE),
        (
            COMPOSABLE,
            {"app/composables/price.ts": None},
            "app/pages/a.coffee",
            "usePrice()",
            "app/composables/price.ts::usePrice",
        ),
        (
            COMPOSABLE,
            {"app/composables/price.ts": None},
            "app/plugins/a.ts",
            "export const b = () => usePrice();",
            "app/composables/price.ts::usePrice",
        ),
        (
            {"api.ts": API},
            {"api.ts": "export class Api {}\n"},
            "A.coffee",
            "useApi().getOrders()",
            "api.ts::Api.getOrders",
        ),
        (
            {JAVA: TAX, "A.java": "class A {}"},
            {JAVA: None},
            "src/main/resources/beans.xml",
            '<bean class="shop.money.Tax"/>',
            f"{JAVA}::Tax",
        ),
        (SHOP, {"shop/tax.py": ("rate()", "rate(kind)")}, "a.pyx", CYTHON, RATE),
    ],
)
def test_modules_barrels_automatic_imports_and_signatures_count_too(check, base, head, path, text, id):
    answer = check(base | {path: text}, head)
    assert (answer.broken, doubts(answer)) == ({}, [(path, id)])


@pytest.mark.parametrize(
    "files",
    [
        {"app/a.coffee": 'import { usePrice } from "library"; usePrice()'},
        {"app/a.coffee": "function usePrice() {}; usePrice()"},
        {"app/a.coffee": "const { usePrice } = useKit(); usePrice()"},
        {"admin/a.coffee": "usePrice()", "admin/composables/b.ts": "export function usePrice() { return 2; }"},
    ],
)
def test_a_name_that_comes_from_elsewhere_is_no_automatic_import(check, files):
    assert doubts(check(COMPOSABLE | files, {"app/composables/price.ts": None})) == []


@pytest.mark.parametrize(("edited", "expected"), [("web/util.ts", ["web/A.coffee"]), ("web/util.js", [])])
def test_a_compiled_copy_does_not_stand_in_for_the_file_that_is_imported(check, edited, expected):
    base = {"web/util.ts": FORMAT, "web/util.js": FORMAT, "web/A.coffee": COFFEE.format("./util.ts")}
    assert [path for path, _ in doubts(check(base, {edited: "export const UNIT = 1;\n"}))] == expected


def test_a_method_that_a_base_class_still_has_is_not_missed(check):
    base = {"api.ts": API.replace("Api", "Base") + API.replace("Api", "Api extends Base")}
    user = {"A.coffee": 'import { Api } from "./api"; new Api().getOrders()'}
    assert doubts(check(base | user, {"api.ts": ("extends Base {\n  getOrders() {}", "extends Base {")})) == []


def test_the_change_says_which_added_and_edited_definitions_unread_files_use(repo):
    users = {"web/A.coffee": COFFEE.format("./utils"), "web/B.coffee": "newPrice(UNIT)", "web/C.coffee": "other()"}
    repo.commit(WEB | users)
    edited = FORMAT.replace("return cents", "return 2") + "export function newPrice() {}\nexport function idle() {}\n"
    repo.write({"web/utils/money-format.ts": edited})
    with git.Repository(repo.path) as opened:
        change = compare(Index(None, FileRules()), opened.tree("HEAD"), git.working_tree(opened))[1]
    assert [(it.path, it.definition) for it in change.unread_users] == [
        ("web/A.coffee", PRICE),
        ("web/B.coffee", "web/utils/money-format.ts::newPrice"),
    ]


def test_configuration_that_the_clone_lacks_is_passed_over(repo):
    repo.commit(SHOP | {"data.yaml": "a: 1"})
    head = repo.commit(WITHOUT_RATE)
    blob = repo.git("rev-parse", "HEAD:data.yaml")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert aftershock.check(repo=repo.path, base="HEAD~1", head=head).verdict == "PASS"
