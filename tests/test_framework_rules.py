"""A framework that aftershock has never heard of is added as rules alone."""

import pytest

import aftershock
from aftershock.frameworks.actions import RECEIVER, TITLE, Calls, Declares, MakesRouter, Mounts, Uses, arg, literal
from aftershock.frameworks.rules import Marks, call, decorator, function, handler, method, subclass
from aftershock.languages.common.sites import Mark
from aftershock.model.wiring import URL, Namespace

JOB = Namespace("job")


@pytest.fixture
def calls_with(repo, add_framework):
    def run(language, rules, files):
        add_framework(language, rules)
        repo.commit(files)
        edges = aftershock.export_graph(repo=repo.path, cache=False).edges
        return {(edge.source, edge.target) for edge in edges if edge.kind == "calls" and edge.confidence != "possible"}

    return run


def test_a_use_runs_what_is_declared_under_its_name(calls_with):
    rules = (
        decorator("job", Declares(JOB, literal(0) | TITLE), package=("toy.",)),
        subclass("*", Declares(JOB, TITLE, spelling=str.lower), base="Job"),
        call("enqueue", Uses(JOB, arg(0))),
        method("soon", Calls(RECEIVER)),
    )
    jobs = """
import toy

@toy.job("mail.send")
def send(): ...

@toy.job
def purge(): ...

@other.job
def foreign(): ...

class Report(toy.Job): ...

def tidy(): ...

def nightly():
    toy.enqueue("mail.send"), toy.enqueue("report"), toy.enqueue("foreign"), tidy.soon()

def weekly():
    toy.enqueue("purge")
"""
    assert calls_with("python", rules, {"jobs.py": jobs}) == {
        ("jobs.py::nightly", "jobs.py::send"),
        ("jobs.py::nightly", "jobs.py::Report"),
        ("jobs.py::nightly", "jobs.py::tidy"),
        ("jobs.py::weekly", "jobs.py::purge"),
    }


def test_its_routes_gain_their_prefixes_for_tests_and_for_other_programs(calls_with):
    rules = (
        call("Site", MakesRouter(is_root=True)),
        call("Section", MakesRouter(arg(0))),
        method("attach", Mounts(arg(1), prefix=arg(0))),
        decorator("page", Declares(URL, arg(0), on=RECEIVER)),
    )
    files = {
        "shop/pages.py": """

carts = Section("/carts")
shop = Site()
shop.attach("/shop", carts)

@carts.page("/open")
def open_carts(): ...
""",
        "test_pages.py": "def test_open(client):\n    client.get('/shop/carts/open')\n",
        "web/load.js": "export const load = () => fetch('/shop/carts/open');\n",
        "web/lost.js": "export const lost = () => fetch('/carts/open');\n",
    }
    assert calls_with("python", rules, files) == {
        ("test_pages.py::test_open", "shop/pages.py::open_carts"),
        ("web/load.js::load", "shop/pages.py::open_carts"),
    }


def test_a_path_can_declare_a_route(calls_with):
    rules = (function("GET", Declares(URL, verbs=("get",), from_path=r"^pages/(.*)/route\.js$")),)
    files = {
        "pages/orders/[id]/route.js": "export function GET() {}\n",
        "other/orders/[id]/route.js": "export function GET() {}\n",
        "load.js": "export const load = (id) => fetch(`/orders/${id}`);\n",
    }
    assert calls_with("javascript", rules, files) == {("load.js::load", "pages/orders/[id]/route.js::GET")}


def test_the_same_rule_serves_a_language_with_a_binder(calls_with):
    rules = (Marks("Page", Mark.HANDLER), handler("Page", Declares(URL, arg(None, "value"))))
    files = {
        "Orders.java": 'class Orders {\n  @Page("/orders/open") void open() {}\n}\n',
        "load.js": "export const load = () => fetch('/orders/open');\n",
    }
    assert calls_with("java", rules, files) == {("load.js::load", "Orders.java::Orders.open")}
