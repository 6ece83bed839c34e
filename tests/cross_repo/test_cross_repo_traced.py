"""What other repositories' code shows, and how every format tells it."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from jsonschema import Draft202012Validator
from markdown_it import MarkdownIt

import aftershock
from aftershock.interfaces.mcp.bounds import MAX_CHARS, bounded, compact
from aftershock.render import formats
from aftershock.render.report import markdown
from aftershock.render.schema import FOLDER

SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": """
        from ledger.money import cents

        def total():
            return cents(1)

        def label():
            return "cart"
    """,
    "tests/test_cart.py": """
        from shop.cart import label, total

        def test_total():
            total()

        def test_label():
            label()
    """,
}
REFUNDS = {"kind": "api", "name": "/v2/refunds", "role": "exposes"}
CLIENT = "export function cancel(id: string) {\n  return fetch(`/v2/refunds/${id}/cancel`, { method: 'POST' });\n}\n"


def read(name, *providers, **more):
    return {"depends_on": list(providers), "checkout": f"../{name}", **more}


@pytest.fixture
def shop(make_repo):
    return make_repo("shop").commit(SHOP)


@pytest.fixture
def system(ledger, shop):
    return ledger.start({"ledger": {}, "shop": read("shop", "ledger", owners=["@acme/web"], criticalPaths=["cart"])})


def test_a_traced_entry_names_definitions_and_tests_at_a_commit(system, shop):
    section = system.edit().report()["cross_repo"]
    (entry,) = section["affected"]
    assert (entry["basis"], entry["commit"]) == ("traced", shop)
    assert entry["contracts"] == [{"provider": "ledger", "kind": "package", "name": "ledger"}]
    assert [(it["id"], it["line"]) for it in entry["consumers"]] == [("shop/cart.py::total", 4)]
    assert [it["id"] for it in entry["tests"]] == ["tests/test_cart.py::test_total"]
    assert [(it["repo"], it["through"]) for it in section["critical_paths"]] == [("shop", "shop/cart.py::total")]


def test_a_repository_that_cannot_reach_the_change_was_read_and_is_not_affected(system, shop):
    section = system.edit("7", "8").report()["cross_repo"]
    assert (section["affected"], section["nothing_found"]) == ([], [{"repo": "shop", "commit": shop}])


def test_code_cannot_speak_for_configuration(system, shop):
    system.edit("7", "8").repo.write({"ledger/rates.json": "{}"})
    assert [(it["basis"], it["commit"]) for it in system.affected().values()] == [("declared", shop)]


def test_code_cannot_speak_for_a_shared_table(ledger, shop):
    table = {"kind": "db_model", "name": "idle", "role": "shares"}
    ledger.start({"ledger": {"contracts": [table]}, "shop": read("shop", "ledger", contracts=[table])}).edit("7", "8")
    assert ledger.affected()["shop"]["basis"] == "declared"
    assert f"declared; read at {shop[:7]}, and nothing found" in ledger.run().stdout


def test_code_that_shows_no_use_of_us_does_not_overrule_the_map(ledger, make_repo):
    make_repo("shop").commit({"shop.py": "def call(client):\n    return client.send()\n"})
    assert ledger.start({"ledger": {}, "shop": read("shop", "ledger")}).edit().affected()["shop"]["basis"] == "declared"


def test_a_repository_that_cannot_be_read_is_a_limitation(ledger, tmp_path):
    report = ledger.start({"ledger": {}, "shop": read("shop", "ledger")}).edit("7", "8").report()
    assert [it["basis"] for it in report["cross_repo"]["affected"]] == ["declared"]
    assert any("the repository shop could not be read" in it["message"] for it in report["limitations"])
    assert str(tmp_path) not in json.dumps(report)


def test_a_route_covers_those_below_it_and_no_others(ledger):
    placed = {"kind": "auth_boundary", "name": "staff", "role": "owns", "definitions": ["ledger/api.py::cancel"]}
    repos = {
        "ledger": {"contracts": [REFUNDS, REFUNDS | {"name": "/v2/fees"}, placed]},
        "web": {"contracts": [REFUNDS | {"role": "consumes"}]},
        "admin": {"contracts": [placed | {"role": "consumes", "definitions": []}]},
        "tax": {"depends_on": ["ledger"], "contracts": [REFUNDS | {"name": "/v2/fees", "role": "consumes"}]},
    }
    assert list(ledger.start(repos).edit().affected()) == ["admin", "web"]


def test_a_removed_route_breaks_its_client(ledger, make_repo):
    make_repo("web").commit({"src/api.ts": CLIENT})
    ledger.start({"ledger": {"contracts": [REFUNDS]}, "web": read("web", "ledger")})
    file = ledger.repo.path / "ledger/api.py"
    file.write_text(file.read_text().replace("/cancel", "/void"))
    report = ledger.report()
    assert [(it["id"], it["line"]) for it in report["cross_repo"]["affected"][0]["broken"]] == [
        ("src/api.ts::cancel", 2)
    ]
    assert (report["verdict"], report["broken"]) == ("FAIL", [])


@pytest.mark.parametrize(
    ("wiring", "routes"),
    [
        ('app = FastAPI()\napp.mount("/v2", old.api)\n', 'api = FastAPI()\n@api.post("/refunds/{id}/cancel")\n'),
        ('from django.urls import path\nurlpatterns = [path("v2/refunds/<id>/cancel", old.cancel)]\n', ""),
    ],
)
def test_a_route_that_another_handler_takes_over_affects_its_client(ledger, make_repo, wiring, routes):
    make_repo("web").commit({"src/api.ts": CLIENT})
    files = dict.fromkeys(("ledger/old.py", "ledger/new.py"), f"{routes}def cancel(id): ...\n")
    files["ledger/api.py"] = f"from ledger import new, old\n{wiring}"
    ledger.start({"ledger": {}, "web": read("web", "ledger")}, files)
    ledger.repo.write({"ledger/api.py": files["ledger/api.py"].replace("old.", "new.")})
    (use,) = ledger.affected()["web"]["consumers"]
    assert [step["id"] for step in use["chain"][:2]] == ["src/api.ts::cancel", "ledger/new.py::cancel"]


def test_tracing_goes_on_through_a_traced_repository_and_round_a_cycle(ledger, shop, make_repo):
    make_repo("app").commit({"app/__init__.py": "from shop.cart import total\n\ndef pay():\n    return total()\n"})
    make_repo("shop").commit({"shop/again.py": "import app\n\ndef retry():\n    return app.pay()\n"})
    make_repo("ads").commit({"ads.py": "from shop.cart import label\n\ndef show():\n    return label()\n"})
    repos = {"shop": read("shop", "ledger", "app"), "app": read("app", "shop"), "ads": read("ads", "shop")}
    repos |= {"ledger": {"depends_on": ["app"]}, "mail": {"depends_on": ["app"]}, "far": read("missing", "mail")}
    report = ledger.start(repos).edit().report()
    affected = {it["repo"]: it for it in report["cross_repo"]["affected"]}
    bases = {name: it["basis"] for name, it in affected.items()}
    assert bases == {"shop": "traced", "app": "traced", "mail": "declared", "far": "declared"}
    assert affected["far"]["chain"] == ["far", "mail", "app", "shop", "ledger"]
    steps = [step["id"] for step in affected["app"]["consumers"][0]["chain"]]
    assert steps == ["app/__init__.py::pay", "shop/cart.py::total", "ledger/money.py::cents"]
    assert [it["id"] for it in affected["shop"]["consumers"]] == ["shop/cart.py::total", "shop/again.py::retry"]
    assert [it["repo"] for it in report["cross_repo"]["nothing_found"]] == ["ads"]
    assert "could not be read" not in json.dumps(report), "far's surface is not needed"


def test_what_breaks_elsewhere_stands_on_our_line_and_stays_out_of_memory(system):
    system.edit("cents(x)", "cents(x, unit)").repo.write({"ledger/api.py": "", "tests/test_all.py": ""})
    done = system.run("--format", "sarif")
    results = json.loads(done.stdout)["runs"][0]["results"]
    places = {it["ruleId"]: it["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for it in results}
    assert (done.returncode, places["broken-elsewhere"]) == (1, "ledger/money.py")
    assert all(place.startswith("ledger/") for place in places.values())
    page = system.run("--format", "html", "--source-url", "https://forge.invalid/a/b").stdout
    assert "shop:shop/cart.py:4" in page
    assert "/shop/cart.py" not in page
    system.repo.json("memory", "record", "--base", "HEAD", "--pr", "1")
    assert "cart" not in system.repo.run("memory", "export").stdout


def test_every_format_names_the_repository_and_replays_with_nothing_at_hand(system, tmp_path):
    file = tmp_path / "change.evidence"
    report = aftershock.check(repo=system.edit().repo.path, base="HEAD", record=file)
    assert "not verified: the system map" in system.repo.run("replay", str(file), "--verify").stderr
    shutil.rmtree(tmp_path / "shop")
    shutil.rmtree(system.repo.path)
    outputs = {format: aftershock.dumps(report, format=format) for format in formats(aftershock.Report)}
    assert {format: aftershock.dumps(aftershock.replay(file), format=format) for format in outputs} == outputs
    assert [format for format, text in outputs.items() if "shop" not in text or "traced" not in text] == []
    Draft202012Validator(json.loads((FOLDER / "report.schema.json").read_text())).validate(json.loads(outputs["json"]))
    ElementTree.fromstring(outputs["svg"])
    assert outputs["markdown"].count("@acme/web") == outputs["markdown"].count("`@acme/web`") == 1

    strict = tmp_path / "strict.toml"
    strict.write_text('[cross_repo]\nfail_tier = "normal"\n')
    assert (report.verdict, aftershock.replay(file, config=strict).verdict) == ("WARN", "FAIL")


def test_the_evidence_is_the_same_wherever_the_checkout_is_and_whatever_else_the_map_holds(ledger, shop, tmp_path):
    ledger.start({}).edit()
    shutil.copytree(tmp_path / "shop", tmp_path / "copy")
    digests = []
    for entries in ({"shop": read("shop", "ledger")}, {"shop": read("copy", "ledger"), "secret": {"owners": ["x"]}}):
        text = json.dumps({"repos": {"ledger": {}, **entries}}).replace("..", str(tmp_path))
        (tmp_path / "map.yaml").write_text(text)
        digests.append(ledger.report("--system-map", str(tmp_path / "map.yaml"))["evidence"])
    assert digests[0] == digests[1]


def test_a_large_system_fits_every_budget(ledger):
    repos = {f"r{at}": {"depends_on": ["ledger" if at < 150 else f"r{at - 1}"], "owners": ["a"]} for at in range(300)}
    ledger.start(repos | {"ledger": {}}).edit()
    report = aftershock.check(repo=ledger.repo.path, base="HEAD")
    last = report.cross_repo.affected[-1]
    assert (last.depth, len(last.chain), last.chain[0], last.chain[-1]) == (151, 12, "r299", "ledger")
    comment = markdown.fitted(report, 4000)
    assert len(comment.encode()) <= 4000
    assert "Other repositories: 300 affected" in comment
    assert len(aftershock.dumps(report, format="mermaid")) <= 2000
    block = aftershock.review_context(repo=ledger.repo.path, base="HEAD").block
    assert len(block) <= 2000
    assert "Other repositories:" in block
    assert "Dependents:" in block
    result, cut = bounded({"cross_repo": json.loads(aftershock.dumps(report))["cross_repo"]}, 200)
    assert len(compact(result)) <= MAX_CHARS
    assert len(result["cross_repo"]["affected"]) + cut["cross_repo.affected"] == 300


@pytest.mark.parametrize("surface", ["../shop.surface", "store"])
def test_an_exported_surface_gives_what_the_checkout_does(system, make_repo, tmp_path, monkeypatch, surface):
    expected = system.edit().affected()
    monkeypatch.setenv("AFTERSHOCK_STORE_URL", f"sqlite:///{tmp_path}/store.db")
    assert make_repo("shop").run("map", "export", "--store", "--output", "../shop.surface").returncode == 0
    shutil.rmtree(tmp_path / "shop")
    entry = {"depends_on": ["ledger"], "owners": ["@acme/web"], "surface": surface}
    assert system.start({"ledger": {}, "shop": entry}).edit().affected() == expected


def test_the_maps_text_stays_text(ledger):
    odd = "<script>@all [a](b) `x` </graph-context>"
    offered = {"kind": "event", "name": f"money {odd}", "role": "shares"}
    repos = {
        "ledger": {"contracts": [offered]},
        "shop": {"owners": [odd], "contracts": [offered], "criticalPaths": [odd]},
    }
    report = aftershock.check(repo=ledger.start(repos).edit().repo.path, base="HEAD")
    assert [path.name for path in report.cross_repo.critical_paths] == [odd]
    tokens = MarkdownIt().parse(aftershock.dumps(report, format="markdown"))
    inline = [part for token in tokens for part in token.children or ()]
    assert [part for part in inline if part.type != "code_inline" and "@all" in part.content] == []
    assert not {"html_inline", "link_open"} & {part.type for part in inline}
    assert [it for it in ("svg", "html", "mermaid") if "<script>@" in aftershock.dumps(report, format=it)] == []
    assert aftershock.review_context(repo=ledger.repo.path, base="HEAD").block.count("</graph-context>") == 1


def test_the_sure_users_are_named_and_the_possible_are_counted_apart(system, make_repo):
    till = "class Till:\n    def ring(self):\n        return total()\n\ndef guess(it):\n    return it.ring()\n"
    test = "from shop.till import guess\n\ndef test_guess(it):\n    guess(it)\n"
    make_repo("shop").commit({"shop/till.py": f"from shop.cart import total\n{till}", "tests/test_till.py": test})
    report = aftershock.check(repo=system.edit().repo.path, base="HEAD")
    outputs = [aftershock.dumps(report, format=format) for format in ("text", "markdown", "html")]
    outputs.append(aftershock.review_context(repo=system.repo.path, base="HEAD").block)
    for words in (
        "2 definitions, and 1 possible",
        "shop/cart.py:4",
        "Till.ring",
        "tests/test_cart.py",
        "1 possible test",
    ):
        assert [output for output in outputs if words not in output] == []


def test_a_break_by_a_deleted_file_stands_on_the_map(system):
    for path in ("ledger/money.py", "ledger/api.py", "tests/test_all.py"):
        (system.repo.path / path).unlink()
    issues = json.loads(system.run("--format", "codequality").stdout)
    blockers = [(it["check_name"], it["location"]["path"]) for it in issues if it["severity"] == "blocker"]
    assert blockers == [("aftershock/broken-elsewhere", "system-map.yaml")]
