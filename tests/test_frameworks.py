"""What `check` says of an edit to code that only a framework runs."""

from textwrap import dedent

import pytest

import aftershock

FLASK = {
    "shop/__init__.py": """
        from flask import Flask

        from shop import orders, views

        def create_app():
            app = Flask(__name__)
            app.register_blueprint(orders.bp, url_prefix="/orders")
            app.add_url_rule("/health", view_func=views.health)
            app.add_url_rule("/about", view_func=views.about)
            return app
        """,
    "shop/views.py": """
        def health():
            return "health"

        def about():
            return "about"
        """,
    "shop/orders.py": """
        from flask import Blueprint

        bp = Blueprint("orders", __name__)

        @bp.get("/<int:id>")
        def show(id):
            return "show"

        @bp.delete("/<int:id>")
        def cancel(id):
            return "cancel"
        """,
    "tests/conftest.py": """
        import pytest
        from shop import create_app

        @pytest.fixture
        def client():
            return create_app().test_client()
        """,
    "tests/test_shop.py": """
        def test_show(client):
            client.get("/orders/1")

        def test_health(client):
            client.get("/health")
        """,
}

FASTAPI = {
    "app.py": """
        from typing import Annotated
        from fastapi import Depends, FastAPI

        app = FastAPI()

        def current_user():
            return "user"

        User = Annotated[str, Depends(current_user)]

        @app.get("/me")
        def me(user: User):
            return "me"

        @app.get("/ping")
        def ping():
            return "ping"
        """,
    "test_app.py": """
        from fastapi.testclient import TestClient
        from app import app

        client = TestClient(app)

        def test_me():
            client.get("/me")

        def test_ping():
            client.get("/ping")
        """,
}

DJANGO = {
    "settings.py": """
        MIDDLEWARE = ["shop.plugins.Tenant"]
        AUTHENTICATION_BACKENDS = ["shop.plugins.Backend"]
        """,
    "shop/__init__.py": "",
    "shop/plugins.py": """
        class Tenant:
            def process_view(self, request):
                return "tenant"

        class Backend:
            def authenticate(self, request):
                return "backend"
        """,
    "shop/urls.py": """
        from django.urls import path
        from shop import views

        urlpatterns = [path("", views.index), path("order/", views.Place.as_view(), name="place")]
        """,
    "shop/views.py": """
        from django import forms
        from django.db import models
        from django.db.models.signals import post_save
        from django.dispatch import receiver
        from django.views.generic import CreateView

        class Order(models.Model):
            pass

        @receiver(post_save, sender=Order)
        def notify(sender, **kwargs):
            return "notify"

        class OrderForm(forms.ModelForm):
            class Meta:
                model = Order

            def clean(self):
                return "clean"

        class Place(CreateView):
            form_class = OrderForm

        def index(request):
            return "index"
        """,
    "shop/management/commands/restock.py": """
        from django.core.management import BaseCommand

        class Command(BaseCommand):
            def handle(self):
                return "restock"
        """,
    "shop/tests.py": """
        from django.core.management import call_command
        from django.test import TestCase
        from django.urls import reverse

        class ApiTestCase(TestCase):
            def post(self, url):
                return self.client.post(url)

        class ShopTests(ApiTestCase):
            def test_index(self):
                self.client.get("/")

            def test_place(self):
                self.post(reverse("place"))

            def test_restock(self):
                call_command("restock")
        """,
}

CLICK = {
    "cli.py": """
        import click

        @click.group()
        def main():
            return "main"

        @main.command()
        def build():
            return "build"

        @main.command()
        def clean():
            return "clean"
        """,
    "test_cli.py": """
        from click.testing import CliRunner
        from cli import main

        def test_build():
            CliRunner().invoke(main, ["build"])

        def test_clean():
            CliRunner().invoke(main, ["clean", "--all"])
        """,
}

EXPRESS = {
    "package.json": '{"devDependencies": {"jest": "29"}}',
    "app.js": """
        const express = require("express");
        const users = require("./users");

        const app = express();
        app.get("/users", users.list);
        app.get("/users/:id", users.show);
        app.delete("/users/:id", users.remove);
        module.exports = app;
        """,
    "users.js": """
        const guarded = require("express-async-handler");

        exports.list = (request, response) => response.send("list");
        const show = guarded(async (request, response) => response.send("show"));
        exports.show = show;
        exports.remove = (request, response) => response.send("remove");
        """,
    "app.test.js": """
        const request = require("supertest");
        const app = require("./app");

        it("lists", () => request(app).get("/users"));
        it("shows", () => request(app).get("/users/1"));
        """,
}

PYTEST = {
    "shop.py": "".join(f'def {name}():\n    return "{name}"\n' for name in ("a", "b", "c", "d", "e")),
    "plugin.py": """
        import pytest
        import shop

        @pytest.fixture
        def plugged():
            shop.e()
        """,
    "conftest.py": 'pytest_plugins = ["plugin"]',
    "test_shop.py": """
        import pytest
        import shop

        needs_first = pytest.mark.usefixtures("first")

        @pytest.fixture
        def first():
            shop.a()

        @pytest.fixture
        def second():
            shop.b()

        @pytest.fixture
        def third():
            shop.c()

        @pytest.fixture(params=["third"])
        def either(request):
            return request.getfixturevalue(request.param)

        @needs_first
        def test_marked(): ...

        @pytest.mark.parametrize("first,second", [(1, 2)], indirect=["second"])
        def test_indirect(first, second): ...

        @pytest.mark.parametrize("name", ["third"])
        def test_named(request, name):
            request.getfixturevalue(name)

        def test_either(either): ...

        def test_plugged(plugged): ...

        class Base:
            @pytest.fixture(autouse=True)
            def prepare(self):
                shop.d()

            def test_inherited(self): ...

        class TestChild(Base): ...
        """,
}


def edited(repo, files, word):
    """The report for an edit to the function that returns a word."""
    repo.commit(files)
    (path,) = [path for path, text in files.items() if f'return "{word}"' in text or f'send("{word}")' in text]
    text = dedent(files[path]).replace(f'return "{word}"', "return 1").replace(f'send("{word}")', "send(1)")
    repo.write({path: text})
    return aftershock.check(repo=repo.path, base="HEAD")


def selected(report):
    return {test.id.rpartition("::")[2] for test in report.tests}


@pytest.mark.parametrize(
    ("files", "word", "tests"),
    [
        (FLASK, "show", {"test_show"}),
        (FLASK, "health", {"test_health"}),
        (FASTAPI, "ping", {"test_ping"}),
        (FASTAPI, "user", {"test_me"}),
        (DJANGO, "index", {"test_index"}),
        (DJANGO, "clean", {"test_place"}),
        (DJANGO, "notify", {"test_index", "test_place", "test_restock"}),  # a model can be saved without its name
        (DJANGO, "restock", {"test_restock"}),
        (DJANGO, "tenant", {"test_index", "test_place"}),
        (DJANGO, "backend", {"test_index", "test_place", "test_restock"}),
        (CLICK, "build", {"test_build"}),
        (EXPRESS, "list", {"lists"}),
        (EXPRESS, "show", {"shows"}),
        (PYTEST, "a", {"test_marked"}),
        (PYTEST, "b", {"test_indirect"}),
        (PYTEST, "c", {"test_named", "test_either"}),
        (PYTEST, "d", {"test_inherited"}),
        (PYTEST, "e", {"test_plugged"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_edit_selects_the_tests_that_run_it_and_is_no_gap(repo, files, word, tests):
    report = edited(repo, files, word)
    assert selected(report) == tests
    assert not report.uncovered


@pytest.mark.parametrize(
    ("files", "word", "tests"),
    [
        (FLASK, "cancel", {"test_show", "test_health"}),
        (FLASK, "about", {"test_show", "test_health"}),
        (EXPRESS, "remove", {"lists", "shows"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_handler_that_no_test_requests_is_a_gap_and_selects_all_that_load_it(repo, files, word, tests):
    report = edited(repo, files, word)
    assert [gap.id.rpartition("::")[2] for gap in report.uncovered] == [word]
    assert selected(report) == tests


def test_a_new_request_closes_the_gap_and_changes_nothing_else(repo):
    repo.commit(FLASK)
    aftershock.check(repo=repo.path, base="HEAD")
    added = '\ndef test_about(client):\n    client.get("/about")\n'
    repo.write({"tests/test_shop.py": dedent(FLASK["tests/test_shop.py"]) + added})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert (selected(report), report.radius) == ({"test_about"}, ())
    warm = aftershock.export_graph(repo=repo.path)
    assert warm == aftershock.export_graph(repo=repo.path, cache=False)
    assert next(each.tested for each in warm.definitions if each.id == "shop/views.py::about")


def test_a_moved_prefix_gives_the_same_graph_warm_and_cold(repo):
    repo.commit(FLASK)
    before = aftershock.export_graph(repo=repo.path)
    repo.commit({"shop/__init__.py": FLASK["shop/__init__.py"].replace('"/orders"', '"/sales"')})
    assert before.edges != aftershock.export_graph(repo=repo.path).edges
    assert aftershock.export_graph(repo=repo.path) == aftershock.export_graph(repo=repo.path, cache=False)


@pytest.mark.parametrize(
    ("patch", "is_broken"),
    [
        ('mock.patch("shop.tax.rate")', True),
        ('mock.patch.object(tax, "rate")', True),
        ('mocker.patch("shop.tax.Table.load")', True),
        ('mock.patch.object(tax.Table, "load")', True),
        ('monkeypatch.setattr("shop.tax.rate", None)', True),
        ('monkeypatch.setattr(tax, "rate", None)', True),
        ('mock.patch("shop.tax.rate", create=True)', False),
        ('monkeypatch.setattr(tax, "rate", None, raising=False)', False),
    ],
)
def test_a_patch_of_a_removed_target_is_broken(repo, patch, is_broken):
    test = f"from unittest import mock\nfrom shop import tax\n\ndef test_it(mocker, monkeypatch):\n    {patch}\n"
    tax = "def rate(): return 1\nclass Table:\n    def load(self): return 1\n"
    repo.commit({"shop/__init__.py": "", "shop/tax.py": tax, "test_tax.py": test})
    repo.write({"shop/tax.py": "class Table: ...\n"})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert [item.id for item in report.broken] == (["test_tax.py::test_it"] if is_broken else [])


def test_a_function_that_is_only_patched_is_a_gap(repo):
    test = 'from unittest import mock\n\n@mock.patch("tax.rate")\ndef test_it(rate): ...\n'
    report = edited(repo, {"tax.py": 'def rate():\n    return "rate"\n', "test_tax.py": test}, "rate")
    assert [gap.id for gap in report.uncovered] == ["tax.py::rate"]
    assert selected(report) == {"test_it"}


def test_a_field_that_several_options_name_is_used_at_the_first_under_any_hash_seed(repo):
    model = """
        from django.db import models

        class Redirect(models.Model):
            path = models.CharField()

            class Meta:
                unique_together = [["path"]]
                ordering = ["path"]
                get_latest_by = "path"
    """
    repo.commit({"models.py": model})
    for seed in "1234":
        edges = repo.json("graph", "export", "--no-cache", env={"PYTHONHASHSEED": seed})["edges"]
        assert [it["line"] for it in edges if (it["from"], it["to"][-5:]) == ("models.py::Redirect", ".path")][-1] == 7
