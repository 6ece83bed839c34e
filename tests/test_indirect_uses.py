"""Uses that no plain call shows: which tests an edit then selects, and whether they count as testing it."""

import pytest

import aftershock

OTHER = {
    "other.py": "def other():\n    return 0\n",
    "test_other.py": "from other import other\n\ndef test_other():\n    other()\n",
}
GROUP = """
    import click

    @click.group()
    def cli(): ...

    @cli.group()
    def stock(): ...

    @stock.command()
    def count():
        return "edit"
    """
COUNTED = (
    "from it import cli\n\ndef test_plain(runner):\n    runner.invoke(cli, ['stock', 'count'])\n\n"
    "def test_it(runner):\n"
)
VIEWS = """
    from django.views import View

    class Page(View):
        def get(self, request):
            return "edit"

    def api(request, code):
        return "api"
    """


def site(routes, *urls):
    """`test_it` requests the first URL, and `test_plain` the second."""
    tests = (
        f"def test_{name}():\n    Client().get('{url}')\n" for name, url in zip(("it", "plain"), urls, strict=False)
    )
    urlconf = f"from django.urls import include, path\nimport it\n\n{routes}\n"
    return {"it.py": VIEWS, "urls.py": urlconf, "test_it.py": "\n".join(("from django.test import Client\n", *tests))}


def using(source, test):
    return {"it.py": source, "test_it.py": f"import inspect\nimport it\n\ndef test_it(name):\n    {test}\n"}


def check(repo, files):
    """The tests that an edit selects, and whether the edited function counts as tested."""
    repo.commit(OTHER | files)
    ((path, text),) = [(path, (repo.path / path).read_text()) for path in files if '"edit"' in files[path]]
    repo.write({path: text.replace('"edit"', '"edited"')})
    report = aftershock.check(repo=repo.path, base="HEAD")
    line = text[: text.index('"edit"')].count("\n") + 1
    definitions = aftershock.export_graph(repo=repo.path).definitions
    edited = [each for each in definitions if each.path == path and each.start_line <= line <= each.end_line][-1]
    return {test.id.rpartition("::")[2] for test in report.tests}, edited.tested


RUNS = {
    "a view in a variable": site(
        "page = it.Page.as_view()\nurlpatterns = [path('a/', page), path('b/<code>', it.api)]", "/a/", "/b/1"
    ),
    "a wrapped view in a variable": site(
        "page = cached(it.Page.as_view())\nurlpatterns = [path('a/', page), path('b/<code>', it.api)]", "/a/", "/b/1"
    ),
    "the route that the whole path fits": site(
        "pages = [path('pause/', it.Page.as_view())]\napi = [path('checks/<code>/pause', it.api)]\n"
        "urlpatterns = [path('checks/<code>/', include(pages)), path('api/', include(api))]",
        "/checks/1/pause/",
        "/api/checks/1/pause",
    ),
    **{
        f"a URL that {url} gives": site("urlpatterns = [path('a/<code>', it.Page.as_view()), path('b/', it.api)]")
        | {
            "links.py": "ROOT = '/a'\nfirst = '/a/1'\napi = '/b/'\n\ndef page(code):\n    return f'{ROOT}/{code}'\n",
            "test_it.py": f"import links\nfrom django.test import Client\n\ndef test_it():\n    Client().get({url})\n\n"
            "def test_plain():\n    Client().get(links.api)\n",
        }
        for url in ("links.first", "links.page(1)")
    },
    "a command that another function starts": {
        "shop/management/commands/sync.py": "from django.core.management import BaseCommand\n\n"
        'class Command(BaseCommand):\n    def handle(self):\n        return "edit"\n',
        "test_it.py": "import pytest\nfrom django.core.management import call_command\n\n"
        "def test_it():\n    pytest.raises(OSError, call_command, 'sync')\n",
    },
    "a group that is called": {
        "it.py": GROUP,
        "test_it.py": "from it import cli\n\ndef test_it():\n    cli(['stock'])\n",
    },
    "a member that a parameter names": {
        "it.py": 'def rate():\n    return "edit"\n',
        "test_it.py": "import pytest\nimport it\n\n@pytest.mark.parametrize('name', ['rate'])\n"
        "def test_it(name):\n    getattr(it, name)()\n",
    },
    "a function with a computed suffix": using('def tax_rate():\n    return "edit"\n', "getattr(it, 'tax_' + name)()"),
    "a private method that is spelled": using(
        """
        from ext import Base

        class Tag(Base):
            def parse(self):
                return self.call_method("_now")
            def _now(self):
                return "edit"
        """,
        "it.Tag().parse()",
    ),
    "a function that a class takes under its own name": using(
        """
        def clean():
            return "edit"

        class Form:
            clean = staticmethod(clean)
        """,
        "it.Form().clean()",
    ),
    "a hook of a field's class": using(
        """
        from ext import Model, validator

        class Line(Model):
            @validator
            def _positive(self):
                return "edit"

        class Order(Model):
            lines: dict[str, list[Line]] | None
        """,
        "it.Order.parse({})",
    ),
    "a hook of a plain field's class": using(
        """
        import ext

        class Line:
            def __post_init__(self):
                return "edit"
            def __init__(self): ...

        class Order:
            lines: list[Line]

        def parse():
            return ext.decode("", type=Order)
        """,
        "it.parse()",
    ),
    "a property of a caught exception": using(
        'class Late(Exception):\n    @property\n    def days(self):\n        return "edit"\n',
        "import pytest\n    with pytest.raises(it.Late) as caught:\n        name()\n    caught.value.days",
    ),
    "a base that is a variable": using(
        """
        class Field:
            def __init__(self):
                self.kind = "edit"

        class Filter:
            base = Field
            def make(self):
                class Concrete(self.base): ...
                return Concrete()
        """,
        "it.Filter().make()",
    ),
    "a call in an annotation": using(
        """
        from typing import Annotated
        from ext import After, Model

        def upper(text):
            return "edit"

        Code = Annotated[str, After(upper)]

        class Order(Model):
            code: Code
        """,
        "it.Order()",
    ),
    "a method that a subclass only annotates": using(
        """
        from typing import TYPE_CHECKING
        from unittest.mock import Mock

        class Manager:
            def verify(self):
                return "edit"

        class Spied(Manager):
            verify: Mock

        class Typed(Spied):
            if TYPE_CHECKING:
                def verify(self) -> str: ...
        """,
        "it.Typed().verify()",
    ),
    "the constructor of a handler that is a method": {
        "it.py": """
            from fastapi import APIRouter

            router = APIRouter()

            class Orders:
                def __init__(self):
                    self.kind = "edit"

                @router.get("/orders")
                def every(self): ...
            """,
        "test_it.py": "from urls import orders\n\ndef test_it(client):\n    client.get(orders)\n",
    },
    "an object in a variable that an outside base reads": using(
        """
        from ext import Model

        class History:
            def contribute(self, model):
                return "edit"

        class Order(Model):
            history = History()
        """,
        "it.Order.history",
    ),
    "a field's factory": using(
        """
        from ext import Field, Model

        def today():
            return "edit"

        class Order(Model):
            day: str = Field(default_factory=today)
        """,
        "it.Order()",
    ),
    "a hook of a wrapped function's parameter": using(
        """
        from ext import Model, validated

        class Order(Model):
            def check(self):
                return "edit"

        @validated
        def place(order: Order): ...
        """,
        "it.place({})",
    ),
}


@pytest.mark.parametrize("files", RUNS.values(), ids=RUNS)
def test_an_indirect_use_selects_its_test_and_counts(repo, files):
    assert check(repo, files) == ({"test_it"}, True)


MAY_RUN = {
    "sample code that a test loads by its path": {
        "it.py": 'def wrap(function):\n    return "edit"\n',
        "tests/samples/a/main.py": "from it import wrap\n\n@wrap\ndef shout(): ...\n",
        "tests/samples/a/__init__.py": "from .main import shout\n",
        "tests/test_it.py": "import subprocess\n\ndef test_it(load):\n    load('samples')\n\n"
        "def test_plain():\n    subprocess.run([])\n",
    },
    **{
        f"a redirect to {url}": {
            "it.py": f"""
                from fastapi import FastAPI
                from fastapi.responses import RedirectResponse

                app = FastAPI()

                @app.get("/old")
                def old(target):
                    return RedirectResponse({url})

                @app.get("/new")
                def new():
                    return "edit"
                """,
            "test_it.py": "def test_it(client):\n    client.get('/old')\n\n"
            "def test_plain(client):\n    client.get('/new')\n",
        }
        for url in ("'/new'", "target")
    },
    "a segment that a loop fills in": site("urlpatterns = [path('a/new', it.Page.as_view()), path('a/<code>', it.api)]")
    | {
        "test_it.py": "from django.test import Client\n\ndef test_plain():\n    Client().get('/a/new')\n\n"
        "def test_it():\n    for word in ['old', 'new']:\n        Client().get(f'/a/{word}')\n"
    },
    "an object that only looks like the annotated class": {
        "it.py": """
            class Store:
                def close(self): ...

            class Cache:
                def close(self):
                    return "edit"

            def finish(store: Store):
                store.close()
            """,
        "test_it.py": "import it\n\ndef test_it():\n    it.finish(it.Cache())\n\n"
        "def test_plain():\n    it.Cache().close()\n",
    },
    "a command that is taken from its group": {
        "it.py": GROUP,
        "test_it.py": COUNTED + "    cli.commands['stock'].commands['count'].callback()\n",
    },
    "a runner with some arguments filled in": {
        "it.py": GROUP,
        "test_it.py": COUNTED + "    partial(runner.invoke, cli)\n",
    },
    "a less literal route that also fits": site(
        "urlpatterns = [path('a/<slug>/', it.Page.as_view()), path('a/new/', it.api)]", "/a/new/", "/a/old/"
    ),
    **{
        test: {
            "it.py": 'def rate():\n    return "edit"\n\ndef apply(text):\n    exec(text, {"it": it})\n\nimport it\n'
            "def find(name):\n    globals()[name]()\n",
            "test_plain.py": "import it\n\ndef test_plain():\n    it.rate()\n",
            "test_it.py": f"import inspect\nimport it\n\ndef test_it(name):\n    {test}\n",
        }
        for test in ("getattr(it, name)()", "inspect.getmembers(it)", "it.apply(name)", "it.find(name)")
    },
}


@pytest.mark.parametrize("files", MAY_RUN.values(), ids=MAY_RUN)
def test_a_possible_use_is_selected_beside_a_plain_one(repo, files):
    assert check(repo, files)[0] == {"test_it", "test_plain"}


@pytest.mark.parametrize("work", ["getattr(self, 'on_' + name)()", "ext.Loop(self)", "relay(self, name)"])
@pytest.mark.parametrize(("made", "is_tested"), [("Post", True), ("Mail", False)])
def test_a_subclass_is_not_tested_by_its_sibling(repo, work, made, is_tested):
    source = f"""
        import ext

        def relay(carrier: "Carrier", name):
            getattr(carrier, "on_" + name)()

        class Carrier:
            def run(self, name):
                {work}

        class Mail(Carrier): ...

        class Post(Carrier):
            def on_send(self):
                return "edit"
        """
    assert check(repo, using(source, f"it.{made}().run(name)"))[1] == is_tested


RATE = 'def rate():\n    return "edit"\n\nclass Cart:\n    def total(self):\n        return rate()\n'


@pytest.mark.parametrize(
    ("test", "is_tested"),
    [
        ("assert it.rate", False),
        ("assert callable(it.rate)", False),
        ("assert it.rate is not None", False),
        ("assert it.rate.__name__ == 'rate'", False),
        ("assert it.rate.__doc__.strip()", False),
        ("assert hasattr(it.rate, 'x')", False),
        ("from it import rate; name.assertIsNotNone(rate)", False),
        ("inspect.signature(it.Cart.total)", False),
        ("assert callable(it.Cart().total)", False),
        ("assert callable(it.rate); it.rate()", True),
        ("assert it.rate() is not None", True),
        ("name.submit(it.rate)", True),
        ("name.assertRaises(OSError, it.rate)", True),
    ],
)
def test_naming_a_python_function_selects_the_test_and_does_not_test_it(repo, test, is_tested):
    assert check(repo, using(RATE, test)) == ({"test_it"}, is_tested)


@pytest.mark.parametrize(
    "source",
    [
        'export function App() {\n  return "edit"\n}\n',
        'export const App = () => {\n  return "edit"\n}\n',
        'import { memo } from "react"\nfunction Inner() {\n  return "edit"\n}\nexport const App = memo(Inner)\n',
    ],
    ids=["function", "arrow", "wrapped"],
)
@pytest.mark.parametrize(
    ("test", "is_tested"),
    [
        ("expect(App).toBeDefined()", False),
        ("expect(all.App).to.be.a('function')", False),
        ("expect(typeof App).toBe('function')", False),
        ("assert.ok(App.name)", False),
        ("expect(App).not.toThrow()", True),
        ("expect(App()).toBeDefined()", True),
    ],
)
def test_naming_a_javascript_function_selects_the_test_and_does_not_test_it(repo, source, test, is_tested):
    head = 'import { App } from "./it"\nimport * as all from "./it"\n'
    files = {
        "package.json": '{"devDependencies": {"vitest": "1"}}',
        "it.js": source,
        "it.test.js": f'{head}it("names", () => {{\n  {test}\n}})\n',
    }
    assert check(repo, files) == ({"names"}, is_tested)
