"""A test that gets to a change by a way that no edge shows is selected, though another test calls it directly."""

import pytest

PYTHON = {
    "shop/__init__.py": "",
    "shop/tax.py": "def rate():\n    return 100\n",
    "tests/test_direct.py": "from shop.tax import rate\ndef test_direct():\n    rate()\n",
    "tests/test_hidden.py": "from shop.api import go\ndef test_hidden():\n    go('tax')\n",
    "tests/test_other.py": "import shop\ndef test_other(): ...\n",
}
IT = "import { it } from 'vitest';\n"
JAVASCRIPT = {
    "package.json": '{"devDependencies": {"vitest": "3"}}',
    "src/tax.ts": "export function rate() { return 100 }\n",
    "src/a.test.ts": f"{IT}import {{ rate }} from './tax';\nit('test_direct', () => rate());\n",
    "src/b.test.ts": f"{IT}import {{ go }} from './api';\nit('test_hidden', () => go('tax'));\n",
    "src/c.test.ts": f"{IT}it('test_other', () => {{}});\n",
}
LOADERS = {
    "shop/api.py": [
        "import importlib\ndef go(name):\n    return getattr(importlib.import_module('shop.' + name), name[1:])()\n",
        "import runpy\ndef go(name):\n    return runpy.run_path(f'shop/{name}.py')['rate']()\n",
        "from importlib.metadata import entry_points\ndef go(name):\n    return entry_points()[name].load()()\n",
    ],
    "src/api.ts": [
        "export async function go(name) { return (await import(`./${name}.ts`)).rate() }\n",
        "const all = import.meta.glob('./t*.ts');\nexport function go(name) { return all[name][name]() }\n",
        "import { rate } from '~lib/tax';\nexport function go() { return rate() }\n",
    ],
}


def names(report):
    return {test.id.rpartition("::")[2] for test in report.tests}


@pytest.mark.parametrize(("path", "text"), [(path, text) for path, texts in LOADERS.items() for text in texts])
@pytest.mark.parametrize("is_direct", [True, False])
def test_an_import_that_cannot_be_followed(change, path, text, is_direct):
    base, changed = (PYTHON, "shop/tax.py") if path.endswith(".py") else (JAVASCRIPT, "src/tax.ts")
    base = {name: held for name, held in base.items() if is_direct or "test_direct" not in held}
    report = change(base | {path: text}, {changed: ("100", "200")})
    assert names(report) - {"test_direct"} == {"test_hidden"}
    assert all(gap.doubt for gap in report.uncovered)


def test_a_computed_segment_may_be_a_fixed_one(change):
    routes = "".join(
        f"@app.get('{path}')\ndef {name}():\n    return {value}\n"
        for path, name, value in (("/users/me", "me", 100), ("/users/{id}", "user", 1), ("/orders/{id}", "order", 1))
    )
    requests = "".join(
        f"def test_{name}(who):\n    TestClient(app).get(f'/{name}/{{who}}')\n" for name in ("users", "orders")
    )
    base = {
        "app.py": f"from fastapi import FastAPI\napp = FastAPI()\n{routes}",
        "test_app.py": f"from fastapi.testclient import TestClient\nfrom app import app\n{requests}",
    }
    report = change(base, {"app.py": ("100", "200")})
    assert (names(report), [bool(gap.doubt) for gap in report.uncovered]) == ({"test_users"}, [True])


def test_a_test_that_is_made_by_a_call_selects_its_file(change):
    test = "from shop.tax import rate\ndef make():\n    return lambda: rate()\ntest_made = make()\ndef test_own(): ..."
    report = change(PYTHON | {"shop/api.py": "", "tests/test_hidden.py": test}, {"shop/tax.py": ("100", "200")})
    assert names(report) == {"test_direct", "test_own"}


@pytest.mark.parametrize(("usage", "selected"), [("__doc__", {"test_hidden"}), ("''  # not __doc__", set())])
def test_a_docstring_that_its_module_reads_is_code(change, usage, selected):
    base = PYTHON | {"shop/api.py": f'"""Usage: go 100"""\ndef go(name):\n    return {usage}\n'}
    assert names(change(base, {"shop/api.py": ("100", "200")})) == selected


def test_imported_prose_selects_its_importers(change):
    api = "import text from '../docs/a.md?raw';\nexport const go = () => text;\n"
    assert names(change(JAVASCRIPT | {"src/api.ts": api, "docs/a.md": "a"}, {"docs/a.md": "b"})) == {"test_hidden"}


def test_a_class_that_is_loaded_by_its_name(change):
    test = "package s; import org.junit.jupiter.api.Test; class {0}Test {{ @Test void {1}() {{ {2}; }} }}"
    base = {
        "pom.xml": "<project/>",
        "src/main/java/s/Tax.java": "package s; public class Tax { public int rate() { return 100; } }",
        "src/test/java/s/ATest.java": test.format("A", "hidden", 'Class.forName("s.Tax")'),
        "src/test/java/s/BTest.java": test.format("B", "other", 'java.nio.charset.Charset.forName("UTF-8")'),
    }
    report = change(base, {"src/main/java/s/Tax.java": ("100", "200")})
    assert (names(report), [bool(gap.doubt) for gap in report.uncovered]) == ({"hidden"}, [True])
