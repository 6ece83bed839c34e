"""Code can be run in ways that no edge shows. Each of them selects the tests that may do it, and no others."""

import pytest

import aftershock

PROJECT = {
    "pyproject.toml": "[project]\nname = 'shop'\n",
    "shop/__init__.py": "",
    "shop/other.py": "def other():\n    return 0\n",
    "tests/test_other.py": "from shop.other import other\n\ndef test_other():\n    other()\n",
}
RATE = "def rate():\n    return 1\n"
CART = "class Cart:\n    def __init__(self):\n        self.size = 0\n    def total(self):\n        return 1\n"

WAYS = {
    "evaluated code": {
        "shop/it.py": RATE,
        "shop/rules.py": "def apply(text):\n    return eval(text)\n",
        "tests/test_it.py": "from shop.rules import apply\n\ndef test_it():\n    apply('1')\n",
    },
    "a computed import": {
        "shop/it.py": RATE,
        "shop/plugins.py": "import importlib\n\ndef load(name):\n    return importlib.import_module(name)\n",
        "tests/test_it.py": "from shop.plugins import load\n\ndef test_it():\n    load('it')\n",
    },
    "a computed member": {
        "shop/it.py": CART,
        "tests/test_it.py": "from shop.it import Cart\n\ndef test_it(name):\n    getattr(Cart(), name)()\n",
    },
    "another process": {
        "shop/it.py": RATE,
        "tests/test_it.py": "import subprocess\n\ndef test_it():\n    subprocess.run(['shop'])\n",
    },
    "a program as text": {
        "shop/it.py": RATE,
        "tests/test_it.py": "def test_it(tmp_path):\n    (tmp_path / 'a.py').write_text('x = 0\\nimport shop')\n",
    },
    "an instance that outside code makes": {
        "shop/it.py": CART,
        "tests/test_it.py": (
            "from orm import Session\nfrom shop.it import Cart\n\ndef test_it():\n    Session().get(Cart, 0).total()\n"
        ),
    },
    "an expected exception": {
        "shop/it.py": "class Cart:\n    def __init__(self, size):\n        self.size = 1\n",
        "tests/test_it.py": "import pytest\nfrom shop.it import Cart\n\n"
        "def test_it():\n    pytest.raises(OSError, Cart, 0)\n",
    },
    "a class that is stored for an outside base": {
        "shop/it.py": CART,
        "shop/views.py": "from web import View\nfrom shop.it import Cart\n\nclass Till(View):\n    backends = [Cart]\n",
        "tests/test_it.py": "from shop.views import Till\n\ndef test_it():\n    Till.backends\n",
    },
    "an object that is handed to an outside one": {
        "shop/it.py": CART + "def build():\n    import web\n    web.Stack().filters.append(Cart())\n",
        "tests/test_it.py": "from shop.it import build\n\ndef test_it():\n    build()\n",
    },
    "an object that is handed to an unknown one": {
        "shop/it.py": CART + "def send(jar):\n    jar.add_header(Cart())\ndef close(cart: Cart):\n    cart.total()\n",
        "tests/test_it.py": "from shop.it import send\n\ndef test_it(jar):\n    send(jar)\n",
    },
    "a mixin of a class with an outside base": {
        "shop/it.py": "from db import Cursor\n" + CART + "class Traced(Cart, Cursor): ...\n",
        "tests/test_it.py": "from shop.it import Traced\n\ndef test_it():\n    Traced()\n",
    },
    "a metaclass": {
        "shop/it.py": "class Meta(type):\n    def __new__(cls, *given):\n        made = super().__new__(cls, *given)\n"
        "        made.fields()\nclass Form(metaclass=Meta):\n"
        "    @classmethod\n    def fields(cls):\n        return 1\n",
        "tests/test_it.py": "from shop.it import Form\n\ndef test_it():\n    class Own(Form): ...\n",
    },
    "a template": {
        "shop/it.py": CART,
        "tests/test_it.py": "from shop.it import Cart\n\ndef test_it(render):\n    render('cart.html', Cart())\n",
    },
    "a name that an outside base is told": {
        "shop/it.py": "from jinja import Base\n\nclass Tag(Base):\n    def parse(self):\n        self.later('_now')\n"
        "    def _now(self):\n        return 1\n",
        "tests/test_it.py": "from shop.it import Tag\n\ndef test_it():\n    Tag()\n",
    },
}


def selected_after_edit(repo, files, path="shop/it.py"):
    repo.commit(PROJECT | files)
    repo.write({path: files[path].replace("1", "2")})
    return [test.id for test in aftershock.check(repo=repo.path, base="HEAD").tests]


@pytest.mark.parametrize("way", WAYS)
def test_an_unseen_caller_selects_its_test(repo, way):
    assert selected_after_edit(repo, WAYS[way]) == ["tests/test_it.py::test_it"]


def test_a_process_started_from_javascript_may_run_anything(repo):
    test = "import { execSync } from 'node:child_process'\ntest('runs', () => execSync('shop'))\n"
    files = {"package.json": "{}", "src/it.js": "export const rate = () => 1\n", "src/cli.test.js": test}
    assert selected_after_edit(repo, files, "src/it.js") == ["src/cli.test.js::runs"]


BASE = (
    "import unittest\nfrom shop.it import rate\n\nclass Base(unittest.TestCase):\n"
    "    @classmethod\n    def load(cls, name):\n        setattr(cls, f'test_{name}', lambda self: self.check())\n"
    "    def check(self):\n        rate()\n"
)
GENERATED = {
    "tests/test_it.py::Rates": "from tests import base\n\nclass Rates(base.Base): ...\nRates.load('a')\n",
    "tests/test_it.py::Made": "import unittest\nfrom maker import Maker\nfrom shop.it import rate\n\n"
    "class Made(unittest.TestCase, metaclass=Maker):\n    def check(self):\n        rate()\n",
    "tests/test_it.py": "from shop.it import rate\n\ndef add(name):\n"
    "    globals()['test_' + name] = lambda: rate()\nadd('a')\n",
}


@pytest.mark.parametrize("holder", GENERATED)
def test_tests_that_are_made_at_run_time_are_selected_by_what_holds_them(repo, holder):
    files = {"shop/it.py": RATE, "tests/__init__.py": "", "tests/test_it.py": GENERATED[holder]}
    assert selected_after_edit(repo, files | ({"tests/base.py": BASE} if "Rates" in holder else {})) == [holder]


ONLY_LOADED = {
    "a call under the main guard": {
        "shop/it.py": RATE + "def idle(): ...\nif __name__ == '__main__':\n    rate()\n",
        "tests/test_it.py": "from shop.it import idle\n\ndef test_it():\n    idle()\n",
    },
    "a method that a built-in base does not know": {
        "shop/it.py": "class Cart(dict):\n    def total(self):\n        return 1\n"
        "def close(cart: Cart):\n    cart.total()\n",
        "tests/test_it.py": "from shop.it import Cart\n\ndef test_it():\n    Cart()\n",
    },
}


@pytest.mark.parametrize("way", ONLY_LOADED)
def test_a_function_that_no_test_is_seen_to_run_selects_those_that_load_it(repo, way):
    assert selected_after_edit(repo, ONLY_LOADED[way]) == ["tests/test_it.py::test_it"]


def test_a_function_that_only_sample_code_runs_selects_the_tests_that_may_load_that(repo):
    files = {"shop/it.py": RATE, "tests/samples/one.py": "from shop.it import rate\nrate()\n"}
    assert selected_after_edit(repo, files) == ["tests/test_other.py::test_other"]


NOT_RUN = {
    "a callback that an example registers": {
        "shop/it.py": RATE,
        "shop/hooks.py": "HOOKS = []\ndef on(hook):\n    HOOKS.append(hook)\ndef fire():\n    HOOKS[0]()\n",
        "examples/demo.py": "from shop import hooks, it\ndef show():\n    it.rate()\nhooks.on(show)\n",
        "tests/test_it.py": "from shop.hooks import fire\n\ndef test_it():\n    fire()\n",
    },
}


@pytest.mark.parametrize("way", NOT_RUN)
def test_code_that_no_test_can_load_selects_none(repo, way):
    assert selected_after_edit(repo, NOT_RUN[way]) == []


def test_a_module_named_tests_outside_the_test_paths_is_production(repo):
    repo.commit(PROJECT | {"pytest.ini": "[pytest]\ntestpaths = tests\n", "shop/tests.py": "def test_odd(n): ...\n"})
    definitions = aftershock.export_graph(repo=repo.path).definitions
    assert [each.test for each in definitions if each.id == "shop/tests.py::test_odd"] == [False]


@pytest.mark.parametrize(("count", "listed_in"), [(16, "radius"), (17, "possible"), (201, "possible")])
def test_one_of_very_many_overrides_is_only_possible(repo, count, listed_in):
    classes = "".join(f"class Node{n}(Node):\n    def fold(self):\n        return 'n{n}'\n" for n in range(count))
    source = f"class Node:\n    def fold(self): ...\n{classes}def run(node: Node):\n    node.fold()\n"
    repo.commit({"nodes.py": source})
    repo.write({"nodes.py": source.replace("'n0'", "None")})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert {name: [each.id for each in getattr(report, name)] for name in ("radius", "possible")} == {
        "radius": [],
        "possible": [],
        listed_in: ["nodes.py::run"],
    }


def test_an_unmatched_request_may_mean_an_anonymous_handler(repo):
    app = "import express from 'express'\nexport const app = express()\napp.get('/a', (_, out) => out.send('a'))\n"
    test = "import request from 'supertest'\nimport { app } from './app'\ntest('b', () => request(app).get('/b'))\n"
    repo.commit({"package.json": "{}", "app.js": app, "app.test.js": test})
    repo.write({"app.js": app.replace("'a'", "'b'")})
    assert [test.id for test in aftershock.check(repo=repo.path, base="HEAD").tests] == ["app.test.js::b"]


def test_an_import_of_a_removed_name_fails_every_importer(repo):
    user = "from shop.it import rate\n\ndef total():\n    return rate()\n\ndef idle(): ...\n"
    test = "from shop.cart import idle\n\ndef test_it():\n    idle()\n"
    repo.commit(PROJECT | {"shop/it.py": RATE, "shop/cart.py": user, "tests/test_it.py": test})
    repo.write({"shop/it.py": ""})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert [(test.id, test.why) for test in report.tests] == [("tests/test_it.py::test_it", "imports")]


def test_a_registration_stays_an_edge_and_is_no_change_when_its_file_is_linked_again(repo):
    cli = (
        "import click\nfrom shop.it import rate\n\n@click.command()\ndef show():\n    rate()\n\n"
        "@click.command()\ndef quiet(): ...\n\n"
        "def build():\n    group = click.Group()\n    group.add_command(show)\n    group.add_command(quiet)\n"
        "    return group\n"
    )
    test = (
        "from click.testing import CliRunner\nfrom shop.cli import build\n\n"
        "def test_show():\n    CliRunner().invoke(build(), ['show'])\n\n"
        "def test_quiet():\n    CliRunner().invoke(build(), ['quiet'])\n"
    )
    repo.commit(PROJECT | {"shop/it.py": RATE, "shop/cli.py": cli, "tests/test_it.py": test})
    repo.write({"shop/cli.py": cli.replace("    rate()", "    pass")})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert [each.chain for each in report.radius] == [("shop/cli.py::build", "shop/cli.py::show")]
    assert [test.id for test in report.tests] == ["tests/test_it.py::test_show"]
