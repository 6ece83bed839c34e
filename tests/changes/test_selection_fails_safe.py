"""Where a chain ends out of sight, or a file is known only by a string, more tests are selected."""

import pytest

RATE = "def rate():\n    return 1\n"
BASE = {
    "shop/__init__.py": "",
    "shop/tax.py": RATE,
    "tests/test_tax.py": "from shop.tax import rate\ndef test_rate():\n    rate()\n",
    "tests/test_apart.py": "def test_apart():\n    pass\n",
}
USES = "from shop.tax import rate\n"
LOADS = {"tests/test_it.py": "import shop.it\ndef test_it():\n    pass\n"}
CALLS = {"tests/test_it.py": "import shop.it\ndef test_it():\n    shop.it.run('a')\n"}

UNSEEN = {
    "a hook": LOADS | {"shop/it.py": USES + "from host import hook\n@hook\ndef a():\n    rate()\n"},
    "a hook that has a test of its own": LOADS
    | {
        "shop/it.py": USES + "from host import hook\n@hook\ndef a():\n    rate()\n",
        "tests/test_tax.py": "from shop.it import a\ndef test_rate():\n    a()\n",
    },
    "a registry": LOADS | {"shop/it.py": USES + "import host\nentry = host.register(lambda: rate())\n"},
    "a subclass that only its base knows": LOADS
    | {"shop/it.py": USES + "from host import Plugin\nclass A(Plugin):\n    def go(self):\n        rate()\n"},
    "a listener": CALLS
    | {
        "shop/it.py": USES
        + "import host\nclass A:\n    def on(self):\n        rate()\ndef run(x):\n    host.add(A())\n"
    },
    "a lookup in a module": CALLS
    | {
        "shop/it.py": "from shop import b\ndef run(x):\n    getattr(b, x)()\n",
        "shop/b.py": USES + "def a():\n    rate()\n",
    },
    "a lookup by prefix in a module": CALLS
    | {
        "shop/it.py": "from shop import b\ndef run(x):\n    getattr(b, 'do_' + x)()\n",
        "shop/b.py": USES + "def do_a():\n    rate()\n",
    },
    "a lookup among the globals": CALLS
    | {"shop/it.py": USES + "def a():\n    rate()\ndef run(x):\n    globals()[x]()\n"},
    "a template": CALLS
    | {
        "shop/it.py": USES
        + "class A:\n    def total(self):\n        return rate()\ndef run(x):\n    return x.render(a=A())\n",
        "shop/a.html": "{{ a.total() }}",
    },
    "a handler that no request is seen to fit": {
        "shop/it.py": USES + "from flask import Flask\napp = Flask('a')\n@app.get('/a')\ndef a():\n    rate()\n",
        "tests/test_it.py": "from shop.it import app\ndef test_it():\n    app.test_client().get('/b')\n",
    },
}


def files(answer):
    return {test.path for test in answer.report.tests}


@pytest.mark.parametrize("way", UNSEEN)
def test_a_chain_that_ends_unseen_selects_the_tests_that_may_drive_it(check, way):
    tests = check(BASE | UNSEEN[way], {"shop/tax.py": ("1", "2")}).report.tests
    assert {test.path for test in tests} == {"tests/test_tax.py", "tests/test_it.py"}
    assert [test.doubtful for test in tests] == [False, way != "a lookup by prefix in a module"]


def test_an_import_of_a_computed_name_loads_no_file_of_another_language(check):
    loader = "import importlib\ndef test_it():\n    importlib.import_module(input())\n"
    base = BASE | {"tests/test_it.py": loader, "static/a.js": "console.log(1);", "shop/plugin.py": "print(1)"}
    assert files(check(base, {"static/a.js": ("1", "2")})) == set()
    assert files(check(base, {"shop/plugin.py": ("1", "2")})) == {"tests/test_it.py"}


@pytest.mark.parametrize(("decorator", "is_selected"), [("click.command()", True), ("functools.cache", False)])
def test_a_commands_docstring_is_its_help(check, decorator, is_selected):
    code = f'import click, functools\n@{decorator}\ndef run():\n    """Old words."""\n    return 1\n'
    answer = check(BASE | CALLS | {"shop/it.py": code}, {"shop/it.py": ("Old", "New")})
    assert files(answer) == ({"tests/test_it.py"} if is_selected else set())


@pytest.mark.parametrize(("path", "is_selected"), [("shop/tax.py", True), ("web/a.vue", True), ("README.md", False)])
def test_a_browser_suite_is_selected_by_any_edit_to_the_application(check, path, is_selected):
    spec = 'import {test} from "@playwright/test";\ntest("home", async ({page}) => page.goto("/"));\n'
    base = BASE | {"e2e/home.spec.ts": spec, "web/a.vue": "<p>1</p>", "README.md": "1"}
    assert ("e2e/home.spec.ts" in files(check(base, {path: ("1", "2")}))) == is_selected


@pytest.mark.parametrize(
    ("path", "code", "is_selected"),
    [
        ("README.md", "open('README.md')", True),
        ("LICENSE", "open(ROOT / 'LICENSE')", True),
        ("shop/logo.png", "open(HERE / 'logo.png')", True),
        (".github/workflows/ci.yml", "open('.github/workflows/ci.yml')", True),
        ("docs/api/a.md", "walk(ROOT / 'docs')", True),
        ("docs/api/a.md", "glob('../docs/**/*.md')", True),
        ("docs/api/a.md", "open(f'{ROOT}/docs/api/{name}.md')", True),
        ("words/en.json", "listdir('words')", True),
        ("tests/en.txt", "open(HERE / f'{language}.txt')", True),
        ("samples/a.py", "run('samples/a.py')", True),
        ("plugins/a.py", "discover('plugins')", True),
        ("README.md", "pass  # see README.md", False),
        ("README.md", "open('docs/README.md')", False),
        ("docs/a.md", "get('https://example.com/docs')", False),
        ("shop/notes.md", "log('shop')", False),
    ],
)
def test_a_file_that_a_string_names_is_data(check, path, code, is_selected):
    base = BASE | {path: "a = 1\n", "tests/test_it.py": f"def test_it():\n    {code}\n"}
    assert ("tests/test_it.py" in files(check(base, {path: ("1", "2")}))) == is_selected
