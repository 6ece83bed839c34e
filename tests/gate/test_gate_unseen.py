"""Where no edge leads from a test to the change, more is selected, with the reason."""

import pytest

SHOP = {
    "shop/__init__.py": "",
    "shop/tax.py": 'def rate():\n    return open("config/rates.json").read()\ndef name():\n    return "tax"\n',
    "shop/page.py": 'class Page:\n    template = "shop/index.html"\ndef blog():\n    return "blog/index.html"\n',
    "config/__init__.py": "",
    "config/rates.json": "1",
    "config/old_rates.json": "1",
    "site/__init__.py": "",
    "site/templates/shop/index.html": '{% extends "frame.html" %}',
    "site/templates/blog/index.html": "blog",
    "site/templates/frame.html": "{% include 'foot.html' %}",
    "site/templates/foot.html": '<a href="index.html">',
    "tests/test_tax.py": "from shop.tax import *\ndef test_rate():\n    rate()\ndef test_name():\n    name()\n",
    "tests/test_page.py": "from shop.page import Page\ndef test_page():\n    Page()\n",
    "tests/test_alone.py": "def test_alone():\n    pass\n",
}
ALL = {"test_rate", "test_name", "test_page", "test_alone"}


def chosen(report):
    return {test.id.rpartition("::")[2]: test.why for test in report.tests}


@pytest.mark.parametrize("content", ["2", None])
def test_a_data_file_selects_the_tests_of_the_function_that_names_it(change, content):
    report = change(SHOP, {"config/rates.json": content})
    assert [(test.id, test.why, test.via) for test in report.tests] == [
        ("tests/test_tax.py::test_rate", "names", "config/rates.json")
    ]


def test_a_part_of_a_longer_name_is_not_a_mention(change):
    base = SHOP | {"shop/tax.py": SHOP["shop/tax.py"].replace("rates", "old_rates")}
    assert change(base, {"config/rates.json": "2"}).tests == ()


def test_a_template_that_code_renders_is_not_named_by_its_folder(change):
    settings = {
        "shop/conf.py": "FOLDERS = ['templates', 'shop']\n",
        "tests/test_conf.py": "import shop.conf\ndef test_conf():\n    pass\n",
        "shop/page.py": "from flask import render_template\nclass Page:\n    a = render_template('shop/index.html')\n",
    }
    assert chosen(change(SHOP | settings, {"site/templates/shop/index.html": "new"})).keys() == {"test_page"}


def test_a_template_is_named_through_the_templates_that_include_it(change):
    assert chosen(change(SHOP, {"site/templates/foot.html": "new"})).keys() == {"test_page"}


def test_a_name_with_another_folder_means_the_other_file(change):
    base = SHOP | {"site/templates/foot.html": ""}
    assert change(base, {"site/templates/blog/index.html": "new"}).tests == ()


def test_neighbours_are_selected_after_the_code_that_names_a_file(change):
    base = SHOP | {"tests/a.csv": "1", "tests/test_csv.py": "def test_csv():\n    open('a.csv')\n"}
    assert chosen(change(base, {"tests/a.csv": "2"})) == {"test_csv": "names"} | dict.fromkeys(ALL, "data")


@pytest.mark.parametrize(
    ("snapshot", "owner"),
    [
        ("tests/__snapshots__/test_page.ambr", "tests/test_page.py"),
        ("tests/__snapshots__/test_page/test_page.png", "tests/test_page.py"),
        ("tests/snapshots/test_page/test_page/out.txt", "tests/test_page.py"),
        ("web/__snapshots__/a.test.js.snap", "web/a.test.js"),
        ("web/a.test.js.snapshot", "web/a.test.js"),
    ],
)
def test_a_snapshot_selects_its_test_file(change, snapshot, owner):
    base = SHOP | dict.fromkeys(["web/a.test.js", "web/b.test.js"], 'test("it", () => {});\n')
    report = change(base | {snapshot: "a = 1"}, {snapshot: "a = 2"})
    assert [(test.path, test.why) for test in report.tests] == [(owner, "names")]


SITE = {
    "manage.py": "from django.core.management import execute_from_command_line\nexecute_from_command_line()\n",
    "conf/__init__.py": "",
    "conf/base.py": "INSTALLED_APPS = ['app']\nLIMIT = 1\n",
    "conf/routes.py": "from django.urls import path\nurlpatterns = [path('v1', print)]\n",
    "app/__init__.py": "",
    "app/apps.py": "from django.apps import AppConfig\nclass App(AppConfig):\n    def ready(self):\n        return 1\n",
    "app/admin.py": "from app import limits\n",
    "app/limits.py": "MOST = 1\n",
    "app/words.py": "def shout():\n    return 1\n",
    "app/sums.py": "def total():\n    return 1\n",
    "app/migrations/0001_initial.py": "class Migration:\n    operations = [1]\n",
    "app/templatetags/tags.py": """
        from django.template import Library
        from app.words import shout
        register = Library()
        DEPTH = 1
        @register.simple_tag
        def loud():
            return shout()
    """,
    "app/tests.py": "from app.sums import total\ndef test_total():\n    total()\ndef test_other():\n    pass\n",
    "other/manage.py": "",
    "other/tests.py": "def test_other_site():\n    pass\n",
    "web/a.test.js": 'test("script", () => {});\n',
}


@pytest.mark.parametrize(
    "head",
    [
        *({path: ("1", "2")} for path in SITE if "1" in SITE[path] and path not in ("app/sums.py", "app/words.py")),
        {"app/migrations/0001_initial.py": None},
        {"conf/routes.py": None},
    ],
    ids=str,
)
def test_what_django_loads_by_name_selects_the_tests_of_its_site(change, head):
    assert chosen(change(SITE, head)) == {"test_total": "framework", "test_other": "framework"}


def test_a_context_processor_selects_the_tests_that_render_a_template_themselves(change):
    base = SITE | {
        "conf/settings.py": "TEMPLATES = [{'OPTIONS': {'context_processors': ['app.extras.version']}}]\n",
        "app/extras.py": "def version(request):\n    return {'version': 1}\n",
        "app/test_tags.py": """
            from django.template import RequestContext, Template
            def test_tag(rf):
                Template("").render(RequestContext(rf))
            def test_page(client):
                client.get("/")
        """,
    }
    assert chosen(change(base, {"app/extras.py": ("1", "2")})).keys() == {"test_tag", "test_page"}


@pytest.mark.parametrize("edited", ["app/migrations/0001_initial.py", "conf/base.py"])
@pytest.mark.parametrize(("uses", "is_selected"), [("", False), ("import app.sums", True)])
def test_a_project_that_stands_alone_has_no_part_in_a_site(change, edited, uses, is_selected):
    library = {
        "libs/units/pyproject.toml": "[project]\nname = 'units'\n",
        "libs/units/units.py": f"{uses}\ndef yards():\n    return 0\n",
        "libs/units/test_units.py": "from units import yards\ndef test_yards():\n    yards()\n",
    }
    tests = chosen(change(SITE | library, {edited: ("1", "2")}))
    assert ("test_total" in tests, "test_yards" in tests) == (True, is_selected)


def test_what_a_tag_or_the_admin_calls_selects_the_tests_that_can_drive_them(change):
    base = SITE | {
        "app/admin.py": "from app.sums import total\ndef action():\n    return total()\n",
        "app/test_pages.py": """
            from django.template.loader import render_to_string
            from django.test import TestCase
            class Pages(TestCase):
                def test_mail(self):
                    render_to_string("mail.txt")
                def test_admin(self):
                    self.client.get("/admin/")
        """,
    }
    assert chosen(change(base, {"app/words.py": ("1", "2")})).keys() == {"test_mail", "test_admin"}
    assert chosen(change(base, {"app/sums.py": ("1", "2")})) == {"test_total": "reaches", "test_admin": "may_reach"}


def test_other_code_of_a_django_site_selects_only_its_own_tests(change):
    assert chosen(change(SITE, {"app/sums.py": ("1", "2")})) == {"test_total": "reaches"}


def test_those_names_mean_nothing_without_django(change):
    assert change(SHOP | {"shop/apps.py": "A = 1\n"}, {"shop/apps.py": "A = 2\n"}).tests == ()


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ({"shop/fast.c": "int x;"}, ALL - {"test_alone"}),
        ({"config/fast.c": "int x;"}, ALL),  # no test gets to the code beside it
        ({"config/new.py": "def f(:\n"}, ALL),
        ({"shop/page.py": "class Page(:\n"}, {"test_page"}),
    ],
)
def test_source_that_could_not_be_analysed_always_selects_something(change, head, expected):
    assert chosen(change(SHOP, head)) == dict.fromkeys(expected, "unanalysed")


def test_a_new_test_file_that_could_not_be_read_is_selected_whole(change):
    assert "tests/test_new.py" in chosen(change(SHOP, {"tests/test_new.py": "((( ]\n"}))


RULES = """
    always_run = ["tests/test_tax.py::test_name"]
    [[test_rules]]
    paths = ["docs/"]
    run = ["tests/", "!test_tax.py"]
"""


def test_the_policy_adds_tests(change):
    base = SHOP | {".aftershock.toml": RULES}
    assert chosen(change(base, {})) == {"test_name": "policy"}
    report = change(base, {"docs/guide.md": "new"})
    assert [(test.id.rpartition("::")[2], test.via) for test in report.tests] == [
        ("test_alone", "docs/guide.md"),
        ("test_page", "docs/guide.md"),
        ("test_name", "always_run"),
    ]
