"""A route has the prefixes of all that it is mounted in, so a call reaches the one handler that serves it."""

import pytest

import aftershock
from aftershock.gate.evidence.codec import read

FASTAPI = """
from fastapi import APIRouter, FastAPI

outer = FastAPI()
inner = FastAPI()
router = APIRouter(prefix="/pets")

@outer.get("/pets/{id}")
def decoy(id): return 0

@router.get("/{id}")
def read(id): return 1

inner.include_router(router)
outer.mount("/shop", inner)
"""
FLASK = """
from flask import Flask

def create():
    app = Flask(__name__)

    @app.get("/pets/<id>")
    def read(id): return 1

    return app

ready = create()
"""
FRONT = """
from flask import Flask
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from server import pets

front = Flask(__name__)

@front.get("/pets/<id>")
def decoy(id): return 0
"""
RESTFUL = """
from flask import Blueprint, Flask
from flask_restx import Api, Namespace, Resource

blueprint = Blueprint("store", __name__)
BEFORE
class Pet(Resource):
    def get(self, id): return 1
AFTER
app = Flask(__name__)
app.register_blueprint(blueprint, url_prefix="/shop")
"""
STARLETTE = """
from starlette.applications import Starlette
from starlette.routing import Mount, Route, Router

def read(request): return 1
def decoy(request): return 0
"""
NEST = """
import { Controller, Get, Version } from "@nestjs/common";
@Controller(OPTIONS)
export class Pets {
  @Get(":id") DECORATOR
  read(id: string) { return 1; }
}
"""
NEST_MODULE = """
import { Module } from "@nestjs/common";
import { Pets } from "./controller";
@Module({ controllers: [Pets] })
export class PetsModule {}
"""
NEST_ROOT = """
import { Module } from "@nestjs/common";
import { RouterModule } from "@nestjs/core";
import { PetsModule } from "./pets";
@Module({ imports: [PetsModule, RouterModule.register([ROUTE])] })
export class AppModule {}
"""


def nest(options='"pets"', decorator="", start="", route=""):
    return {
        "server/src/pets/controller.ts": NEST.replace("OPTIONS", options).replace("DECORATOR", decorator),
        "server/src/pets/module.ts": NEST_MODULE,
        "server/src/pets/index.ts": 'export * from "./module";\n',
        "server/src/app.ts": NEST_ROOT.replace("ROUTE", route),
        "server/src/start/up.ts": f"export function configure(app) {{ {start} }}\n",
    }


def starlette(routes):
    return {"server/app.py": f'{STARLETTE}app = Starlette(routes=[Route("/pets/{{id}}", decoy), {routes}])\n'}


def restful(before, after):
    return {"server/app.py": RESTFUL.replace("BEFORE", before).replace("AFTER", after)}


def dispatched(mounts):
    wrapped = f"front.wsgi_app = DispatcherMiddleware(front.wsgi_app, {mounts})\n"
    return {"server/pets.py": FLASK, "server/wsgi.py": FRONT + wrapped}


SHOPS = {
    "FastAPI": {"server/app.py": FASTAPI},
    "FastAPI in a factory": {
        "server/app.py": "from fastapi import APIRouter, FastAPI\ndef create():\n"
        + "".join(f"    {line}\n" for line in FASTAPI.splitlines()[2:])
    },
    "FastAPI under a constant": {
        "server/names.py": 'SHOP_PREFIX = "/shop"\n',
        "server/app.py": "from server.names import SHOP_PREFIX"
        + FASTAPI.replace('"/shop", inner', "path=SHOP_PREFIX, app=inner"),
    },
    "a subclass of FastAPI": {
        "server/app.py": FASTAPI.replace("inner = FastAPI", "class OwnFastAPI(FastAPI): ...\ninner = OwnFastAPI")
    },
    "Flask in FastAPI": {
        "server/pets.py": FLASK,
        "server/app.py": 'from server.pets import ready\napp = FastAPI()\napp.mount("/shop", WSGIMiddleware(ready))\n',
    },
    "Starlette's lists": starlette('Mount("/shop", routes=[Mount("/pets", routes=[Route("/{id}", read)])])'),
    "Starlette's routers": starlette('Mount("/shop", app=Router([Route("/pets/{id}", read)]))'),
    "Starlette's list from another file": {
        "server/pets.py": STARLETTE + 'routes = [Route("/pets/{id}", endpoint=read)]\n',
        "server/app.py": """
            from starlette.applications import Starlette
            from starlette.routing import Mount
            from server import pets
            app = Starlette(routes=[Mount("/shop", routes=pets.routes)])
        """,
    },
    "Flask by name": dispatched('{"/shop": pets.ready}'),
    "Flask by factory": dispatched('{"/shop": pets.create()}'),
    "Flask in middleware": dispatched('{"/shop": ProxyFix(pets.ready.wsgi_app)}'),
    "Flask-RESTful": restful('api = Api(blueprint, prefix="/pets")', 'api.add_resource(Pet, "/<id>")'),
    "Flask-RESTful, set up later": restful(
        "api = Api()", 'api.add_resource(Pet, "/pets/<id>"); api.init_app(blueprint)'
    ),
    "Flask-RESTX": restful(
        'pets = Namespace("pets")\n@pets.route("/<id>")', "api = Api(blueprint); api.add_namespace(pets)"
    ),
    "Express": {
        "server/pets.js": """
            const express = require("express");
            const shop = express();
            function read(request, response) { return 1; }
            shop.get("/pets/:id", read);
            module.exports = shop;
        """,
        "server/app.js": """
            const express = require("express");
            const app = express();
            function decoy(request, response) { return 0; }
            app.get("/pets/:id", decoy);
            app.use("/shop", require("./pets"));
        """,
    },
    "NestJS": nest(route='{ path: "shop", module: PetsModule }'),
    "NestJS's children": nest("", route='{ path: "shop", children: [{ path: "pets", children: [PetsModule] }] }'),
}


def client(*prefixes):
    calls = (f"export const call{n} = (id) => fetch(`{it}/pets/${{id}}`);\n" for n, it in enumerate(prefixes))
    return {"web/pets.ts": "".join(calls)}


def callers(check, files):
    answer = check(files, {path: ("return 1", "return 2") for path, text in files.items() if "return 1" in text})
    return {id.removeprefix("web/pets.ts::") for id in answer.radius if id.startswith("web/")}


@pytest.mark.parametrize("shop", SHOPS)
def test_a_call_reaches_the_mounted_handler_only_by_its_prefix(check, shop):
    assert callers(check, SHOPS[shop] | client("/shop", "", "/zoo")) == {"call0"}


@pytest.mark.parametrize("shop", SHOPS)
def test_another_prefix_breaks_the_callers(check, shop):
    edits = {path: ('shop"', 'store"') for path, text in SHOPS[shop].items() if 'shop"' in text}
    answer = check(SHOPS[shop] | client("/shop"), edits)
    assert list(answer.broken) == ["web/pets.ts::call0"]


URI = "app.enableVersioning({ type: VersioningType.URI, defaultVersion: '1' });"
VERSIONED = '{ path: "pets", version: "2" }'


@pytest.mark.parametrize(
    ("files", "served"),
    [
        (nest(start=URI), ["/v1"]),
        (nest(VERSIONED, start="app.enableVersioning();"), ["/v2"]),
        (nest(VERSIONED, "@Version(['1', '3'])", URI), ["/v1", "/v3"]),
        (nest(VERSIONED, "@Version(VERSION_NEUTRAL)", URI), [""]),
        (nest(VERSIONED, start="app.enableVersioning({ type: VersioningType.HEADER, header: 'V' });"), [""]),
        (nest(VERSIONED, start="app.enableVersioning({ type: VersioningType.URI, prefix: 'rev' });"), ["/rev2"]),
        (nest(VERSIONED), [""]),
        (nest(VERSIONED, "", f"{URI} app.setGlobalPrefix('api');", "{ path: 'a', module: PetsModule }"), ["/api/v2/a"]),
    ],
)
def test_a_version_of_nest_is_a_segment_only_where_the_application_says_so(repo, tmp_path, files, served):
    repo.commit(files)
    aftershock.check(repo=repo.path, base="HEAD", record=tmp_path / "run.evidence")
    with (tmp_path / "run.evidence").open("rb") as stream:
        assert [it.name for it in read(stream).inputs.graph.endpoints] == [f"{it}/pets/*" for it in served]


def test_a_test_may_ask_the_outer_application_or_the_inner_one(check):
    tests = "".join(
        f"def test_{name}(client):\n    client.get('{url}')\n"
        for name, url in (("outer", "/shop/pets/1"), ("inner", "/pets/1"))
    )
    files = {"server/app.py": FASTAPI, "tests/test_pets.py": tests}
    reading = check(files, {"server/app.py": ("return 1", "return 2")})
    assert ({id.rpartition("_")[2] for id in reading.tests}, reading.uncovered) == ({"outer", "inner"}, set())
    assert check(files, {"server/app.py": ("return 0", "return 2")}).tests == {"tests/test_pets.py::test_inner"}
