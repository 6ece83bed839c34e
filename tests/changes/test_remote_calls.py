"""A call over HTTP leads to the handler that serves it, and a route that is still called cannot go unnoticed."""

import pytest

import aftershock

ORDERS = """
from fastapi import APIRouter

router = APIRouter(prefix="/orders")

@router.get("/{order_id}")
def read(order_id):
    return 1

@router.get("/latest")
def latest():
    return 2

@router.post("/{order_id}/refund")
def refund(order_id):
    return 3
"""
SHOP = {
    "server/settings.py": 'class Settings:\n    API_ROOT: str = "/api/v1"\n\nsettings = Settings()\n',
    "server/orders.py": ORDERS,
    "server/main.py": """
from fastapi import FastAPI
from server import orders
from server.settings import settings

app = FastAPI()
app.include_router(orders.router, prefix=settings.API_ROOT)
""",
    "web/package.json": '{"devDependencies": {"vitest": "1"}}',
    "web/api.ts": """
export function refundOrder(id: string) {
  return fetch(`/api/v1/orders/${id}/refund`, { method: "POST" });
}
export function readOrder(id: string) {
  return fetch(`/api/v1/orders/${id}?full=1`);
}
""",
    "web/Refund.tsx": """
import { refundOrder } from "./api";
export function Refund({ id }) {
  return <button onClick={() => refundOrder(id)} />;
}
""",
    "web/Refund.test.tsx": """
import { Refund } from "./Refund";
vi.stubGlobal("fetch", vi.fn());
it("refunds", () => {
  Refund({ id: "1" });
  fetch("/api/v1/orders/1/refund");
});
""",
}
REFUND, CALLER, BUTTON = "server/orders.py::refund", "web/api.ts::refundOrder", "web/Refund.tsx::Refund"
EDIT = {"server/orders.py": ("return 3", "return 4")}


def test_a_handler_reaches_the_components_that_call_it(check):
    answer = check(SHOP, EDIT)
    assert answer.radius == {CALLER: 1, BUTTON: 2}
    assert {item.confidence for item in answer.report.radius} == {"inferred"}
    assert [item.path for item in answer.report.tests] == ["web/Refund.test.tsx"]


def test_a_front_end_test_does_not_close_the_handlers_gap(check):
    answer = check(SHOP, EDIT)
    assert answer.uncovered == {REFUND}
    assert [step.call for step in answer.report.exit_path] == [REFUND]


@pytest.mark.heavy
def test_the_other_questions_see_the_call(repo):
    repo.commit(SHOP)
    edges = repo.json("graph", "export")["edges"]
    assert {"from": CALLER, "to": REFUND, "kind": "calls", "confidence": "inferred", "line": 2} in edges
    assert [item["id"] for item in repo.json("impact", REFUND)["radius"]] == [CALLER, BUTTON]
    assert "refundOrder" in repo.run("why", BUTTON, REFUND).stdout


def test_an_id_means_the_parameter_and_not_its_fixed_neighbour(check):
    assert check(SHOP, {"server/orders.py": ("return 2", "return 5")}).radius == {}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("server/orders.py", ORDERS[ORDERS.index("@router.post") :], ""),
        ("server/orders.py", '/refund")', '/repay")'),
        ("server/orders.py", "router.post", "router.put"),
        ("server/orders.py", '@router.post("/{order_id}/refund")\n', ""),
        ("server/orders.py", '"/orders"', '"/sales"'),
        ("server/settings.py", "/api/v1", "/api/v2"),
        ("server/settings.py", "/api/v1", "/edge/api/v1"),
    ],
)
def test_a_caller_of_a_withdrawn_route_is_broken(check, path, old, new):
    answer = check(SHOP, {path: (old, new)})
    assert answer.broken[CALLER] == f"calls POST /api/v1/orders/*/refund, which {REFUND} no longer serves"
    assert answer.verdict == "FAIL"
    assert BUTTON in answer.radius
    assert "web/Refund.test.tsx" in {item.path for item in answer.report.tests}


def test_a_prefix_changes_the_routes_below_it(check):
    answer = check(SHOP, {"server/settings.py": ("/api/v1", "/api/v2")})
    assert answer.radius["server/orders.py::latest"] == 1


@pytest.mark.parametrize(
    "head",
    [
        {"server/orders.py": ("def refund(", "def repay(")},
        {"server/orders.py": ("{order_id}/refund", "{key}/refund")},
        {"server/orders.py": ('/refund")', '/repay")'), "web/api.ts": ("/refund`", "/repay`")},
        {
            "server/orders.py": None,
            "server/sales.py": ORDERS,
            "server/main.py": ("import orders", "import sales as orders"),
        },
    ],
)
def test_a_route_that_is_still_served_breaks_nothing(check, head):
    assert check(SHOP, head).broken == {}


@pytest.mark.parametrize(
    "head",
    [
        {"server/orders.py": ("@router.post(", "from host import own_route\n@own_route(")},
        {"server/orders.py": ('/refund")', '/repay")'), "nginx.conf": "rewrite ^(.*)/refund$ $1/repay;\n"},
        {"server/main.py": ("settings.API_ROOT", "root()")},
    ],
)
def test_a_route_that_may_still_be_served_leaves_its_callers_in_the_radius(check, head):
    answer = check(SHOP, head)
    assert answer.broken == {}
    assert answer.radius[CALLER] == 1


def callers(repo, files, handler=REFUND):
    repo.commit(files)
    edges = repo.json("graph", "export")["edges"]
    return {edge["from"].partition("::")[2]: edge["confidence"] for edge in edges if edge["to"] == handler}


SERVER = {path: text for path, text in SHOP.items() if path.startswith("server/")}


def test_the_ways_that_a_front_end_calls(repo):
    found = callers(
        repo,
        SERVER
        | {
            "web/base.ts": """
import axios from "axios";
export const ROOT: string = process.env.ROOT ?? "/api/v1";
export const paths = { refund: (id) => `${ROOT}/orders/${id}/refund` };
export const KEYS = { repay: (id: string) => `/api/v1/orders/${id}/refund` };
export const stripe = axios.create({ baseURL: "https://api.stripe.com/api/v1" });
const shop = axios.create({ baseURL: `${ROOT}/orders` });
export default shop;
""",
            "web/calls.ts": """
import axios from "axios";
import shop, { KEYS, ROOT, paths, stripe } from "./base";
export const instance = (id) => shop.post(`/${id}/refund`);
export const constant = (id) => axios.post(ROOT + "/orders/" + id + "/refund");
export const table = (id) => axios.post(paths.refund(id));
export const keyed = (id) => fetch(id ? KEYS.repay(id) : null, { method: "POST" });
export const options = (id) => axios({ url: `${ROOT}/orders/${id}/refund`, method: "post" });
export const generated = (id) => __send(Config, { method: "POST", url: "/api/v1/orders/{id}/refund", path: { id } });
export const wrapper = (id) => apiPost(`/orders/${id}/refund`);
export const verbFirst = (id) => request("POST", `/api/v1/orders/${id}/refund`);
export const local = (id) => fetch(`http://localhost:8000/api/v1/orders/${id}/refund`, { method: "POST" });
export function variable(id, query) {
  const url = `${process.env.API}/api/v1/orders/${id}/refund${query}`;
  return fetch(url, { method: "POST" });
}
export class Orders {
  root = "/api/v1/orders";
  field(id) { return this.http.post(`${this.root}/${id}/refund`, {}); }
}
export const unsure = (id, action) => axios.post(`/api/v1/orders/${id}/${action}`);

export const otherVerb = (id) => fetch(`/api/v1/orders/${id}/refund`);
export const otherHost = (id) => axios.post(`https://pay.example.com/api/v1/orders/${id}/refund`);
export const otherBase = (id) => stripe.post(`/orders/${id}/refund`);
export const otherVersion = (id) => axios.post(`/api/v2/orders/${id}/refund`);
export const otherPrefix = (id) => axios.post(`/admin/orders/${id}/refund`);
export const vague = (a, b, c) => axios.post(`/api/v1/${a}/${b}/${c}`);
export const mock = () => http.post("/api/v1/orders/:id/refund", () => 1);
export const link = (id) => router.push(`/api/v1/orders/${id}/refund`);
""",
        },
    )
    sure = "instance constant table keyed options generated wrapper verbFirst local variable Orders.field"
    assert found == dict.fromkeys(sure.split(), "inferred") | {"unsure": "possible"}


def test_the_ways_that_python_calls(repo):
    found = callers(
        repo,
        SERVER
        | {
            "worker/config.py": 'import os\nSHOP_URL = os.getenv("SHOP_URL", "http://shop:8000/api/v1")\n',
            "worker/calls.py": """
import httpx, requests
from worker.config import SHOP_URL

shared = httpx.Client(base_url=SHOP_URL + "/orders")

def constant(id): requests.post(f"{SHOP_URL}/orders/{id}/refund")
def formatted(id): requests.request("POST", "{}/orders/{}/refund".format(SHOP_URL, id))
def instance(id): shared.post(f"/{id}/refund")
def entered(id):
    with httpx.Client(base_url=f"{SHOP_URL}/orders") as client:
        client.post("/%s/refund" % id)

class Shop:
    def __init__(self, base):
        self.base, self.session = base, requests.Session()
    def session_call(self, id): self.session.post(f"{self.base}/orders/{id}/refund")
    def wrapper(self, id): self._request("POST", f"/api/v1/orders/{id}/refund")

def other_host(id): requests.post(f"https://pay.example.com/api/v1/orders/{id}/refund")
def other_verb(id): requests.delete(f"{SHOP_URL}/orders/{id}/refund")
""",
            "server/vendor_api.py": 'def third_party(base, id): session.post(f"{base}/orders/{id}/refund")',
        },
    )
    sure = "constant formatted instance entered Shop.session_call Shop.wrapper"
    assert found == dict.fromkeys(sure.split(), "inferred")


def test_one_word_after_an_unknown_base_is_not_enough(repo):
    files = {
        "server/app.py": '@app.get("/v1/models")\ndef models(): ...\n',
        "worker/vendor.py": 'import requests\ndef ask(base): requests.get(f"{base}/models")\n',
    }
    assert callers(repo, files, "server/app.py::models") == {"ask": "possible"}


SERVERS = {
    "server/views.py::remove": {
        "server/views.py": """
from flask import Blueprint
pets = Blueprint("pets", __name__, url_prefix="/unused")
@pets.route("/<int:id>", methods=["DELETE"])
def remove(id): return 1
""",
        "server/app.py": """
from flask import Flask
from server.views import pets
def create():
    app = Flask(__name__)
    app.register_blueprint(pets, url_prefix="/shop/pets")
""",
    },
    "server/admin.py::remove": {
        "server/admin.py": """
from fastapi import APIRouter, FastAPI
class GuardedRouter(APIRouter): ...
router = GuardedRouter(prefix="/pets")
@router.delete("/{id}")
def remove(id): return 1
app = FastAPI()
app.include_router(router, prefix="/shop")
"""
    },
    "pets/views.py::Pet.delete": {
        "pets/views.py": "from django.views import View\nclass Pet(View):\n    def delete(self, _, id): return 1\n",
        "pets/urls.py": """
from django.urls import path
from pets.views import Pet
urlpatterns = [path("<int:id>/", Pet.as_view())]
""",
        "shop/urls.py": """
from django.urls import include, path
urlpatterns = [path("shop/pets/", include("pets.urls"))]
""",
    },
    "pets/sets.py::Pets.destroy": {
        "pets/sets.py": """
from rest_framework import viewsets
class Pets(viewsets.ViewSet):
    def destroy(self, request, pk): return 1
""",
        "shop/urls.py": """
from django.urls import include, path
from rest_framework.routers import DefaultRouter
from pets.sets import Pets
router = DefaultRouter()
router.register("pets", Pets, basename="pet")
urlpatterns = [path("shop/", include(router.urls))]
""",
    },
    "server/pets.js::remove": {
        "server/pets.js": """
import express from "express";
export const router = express.Router();
function remove(request, response) { return 1; }
router.delete("/:id", remove);
""",
        "server/app.js": """
import express from "express";
import { router } from "./pets.js";
const app = express();
app.use("/shop/pets", router);
""",
    },
    "server/pets/controller.ts::Pets.remove": {
        "server/pets/controller.ts": """
import { Controller, Delete } from "@nestjs/common";
@Controller("pets")
export class Pets {
  @Delete(":id")
  remove(id: string) { return 1; }
}
""",
        "server/main.ts": 'async function start(app) { app.setGlobalPrefix("shop"); }\n',
    },
}
PETS = {
    "web/pets.ts": """
export const remove = (id) => fetch(`/shop/pets/${id}`, { method: "DELETE" });
export const read = (id) => fetch(`/shop/pets/${id}`);
export const elsewhere = (id) => fetch(`/zoo/pets/${id}`, { method: "DELETE" });
"""
}


@pytest.mark.parametrize("handler", SERVERS)
def test_each_frameworks_routes_have_their_prefixes_and_verbs(check, handler):
    answer = check(SERVERS[handler] | PETS, {handler.partition("::")[0]: ("return 1", "return 2")})
    assert {id for id, hops in answer.radius.items() if id.startswith("web/")} == {"web/pets.ts::remove"}


def test_a_request_of_a_test_reaches_a_controller(check):
    test = """
import request from "supertest";
it("removes", () => request(server).delete("/shop/pets/1"));
"""
    files = {"package.json": '{"devDependencies": {"jest": "29"}}', "server/pets.test.ts": test}
    handler = "server/pets/controller.ts::Pets.remove"
    answer = check(SERVERS[handler] | files, {"server/pets/controller.ts": ("return 1", "return 2")})
    assert ([item.path for item in answer.report.tests], answer.uncovered) == (["server/pets.test.ts"], set())


def test_a_warm_answer_is_the_cold_one_and_replays(repo, tmp_path):
    repo.commit(SHOP)
    edits = [
        ("server/settings.py", "/api/v1", "/api/v2"),
        ("web/api.ts", "/api/v1", "/api/v2"),
        ("server/settings.py", "API_ROOT", "ROOT"),
        ("server/orders.py", "router.post", "router.put"),
    ]
    for path, old, new in edits:
        repo.write({path: (repo.path / path).read_text().replace(old, new)})
        cold = aftershock.dumps(aftershock.check(repo=repo.path, base="HEAD", cache=False))
        record = tmp_path / "run.evidence"
        assert repo.run("check", "--base", "HEAD", "--format", "json", "--record", str(record)).stdout == cold
        assert repo.run("replay", str(record), "--format", "json").stdout == cold
        repo.commit()


@pytest.mark.parametrize(
    ("policy", "verdict"), [("", "WARN"), ("near_hops = 2", "WARN"), ('near_hops = "all"', "FAIL")]
)
def test_an_untested_front_end_does_not_block_a_tested_handler(check, policy, verdict):
    pages = "".join(
        f"export function page{n}() {{ return fetch('/api/v1/orders/1/refund', {{ method: 'POST' }}); }}\n"
        f"export function menu{n}() {{ return page{n}(); }}\n"
        for n in range(3)
    )
    test = "from server.orders import refund\n\ndef test_refund():\n    refund(1)\n"
    report = check(SHOP | {"web/pages.ts": pages, "tests/test_a.py": test, ".aftershock.toml": policy}, EDIT).report
    assert (report.verdict, [gap.remote for gap in report.uncovered]) == (verdict, [True] * 6)


def test_callers_in_the_handlers_own_program_are_still_near(check):
    jobs = "from server.orders import refund\n" + "".join(f"def job{n}():\n    refund(1)\n" for n in range(2))
    report = check(SHOP | {"server/jobs.py": jobs, "tests/test_a.py": "def test_a(): pass"}, EDIT).report
    assert (report.verdict, len(report.uncovered)) == ("FAIL", 3)
    assert "remote" not in aftershock.dumps(report)
