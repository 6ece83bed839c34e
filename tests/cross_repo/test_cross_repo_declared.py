"""What the map alone says that a change affects."""

import json
import random

import pytest

import aftershock
from aftershock.gate.cross_repo.links import Links, meet
from aftershock.gate.cross_repo.names import described_by, mentions
from aftershock.model.system.map import Contract, Repo, SystemMap


def contract(kind, name, role, **more):
    return {"kind": kind, "name": name, "role": role, **more}


def consumer(kind, name, **more):
    return {"contracts": [contract(kind, name, "consumes")], **more}


PLAIN = {"ledger": {"dependents": ["shop"]}, "shop": {"owners": ["@web"]}}


def rules(report):
    return {reason["rule"]: reason["verdict"] for reason in report["reasons"]}


def test_without_a_map_there_is_no_section(ledger):
    ledger.start({}).repo.commit({"system-map.yaml": None})
    assert "cross_repo" not in ledger.edit().report()
    assert "cross_repo" not in ledger.repo.json("context", "--base", "HEAD")


def test_dependents_are_followed_from_either_side_and_round_a_cycle(ledger):
    repos = {
        "ledger": {"dependents": ["shop"], "depends_on": ["app", "identity"]},
        "shop": {"owners": ["web"], "deployTier": "high", "type": "frontend"},
        "app": {"depends_on": ["shop"], "dependents": ["shop"]},
        "identity": {},
    }
    report = ledger.start(repos).edit().report()
    shop, app = report["cross_repo"]["affected"]
    assert (shop["repo"], shop["owners"], shop["tier"], shop["basis"]) == ("shop", ["web"], "high", "declared")
    assert (app["chain"], app["depth"], app["commit"]) == (["app", "shop", "ledger"], 2, None)
    assert app["cause"] == {"path": "ledger/money.py", "line": 1, "id": "ledger/money.py::cents"}
    assert report["verdict"] == "PASS"
    assert "2 other repositories affected" in report["risk"]["drivers"]
    assert any("the code of app and shop was not read" in it["message"] for it in report["limitations"])


@pytest.mark.parametrize(
    ("files", "is_seen"),
    [
        ({"README.md": "Refunds"}, False),
        ({"tests/test_more.py": "def test_refund():\n    pass\n"}, False),
        ({"tests/openapi.yaml": "a: 1"}, False),
        ({".github/workflows/ci.yml": "a: 1"}, False),
        ({"scripts/tidy.py": "def tidy():\n    pass\n"}, False),
        ({"ledger/__init__.py": "# a comment\n"}, False),
        ({"surfaces/shop.surface": "fetched"}, False),
        ({"ledger/settings.yaml": "a: 1"}, True),
        ({"ledger/fast.c": "int a;"}, True),
    ],
)
def test_only_a_change_to_the_product_affects_anyone(ledger, files, is_seen):
    ledger.start(PLAIN).repo.write(files)
    assert list(ledger.affected()) == ["shop"] * is_seen


def test_vendored_code_counts_where_the_product_uses_it(ledger):
    files = {
        "vendor/sums.py": "def add():\n    return 1\n",
        "ledger/use.py": "from vendor.sums import add\nX = add()\n",
    }
    ledger.start(PLAIN, files).repo.write({"vendor/sums.py": "def add():\n    return 2\n"})
    assert list(ledger.affected()) == ["shop"]


def test_a_contract_is_touched_where_the_map_places_it(ledger):
    placed = [
        contract("auth_boundary", "a", "owns", definitions=["ledger/money.py::cents"]),
        contract("auth_boundary", "b", "owns", definitions=["ledger/api.py::fees", "ledger/api.py::can"]),
        contract("auth_boundary", "c", "owns", paths=["ledger/money.py"]),
    ]
    repos = {name: consumer("auth_boundary", name, depends_on=["ledger"]) for name in "abc"}
    affected = ledger.start(repos | {"ledger": {"contracts": placed}}).edit().affected()
    assert list(affected) == ["a", "c"]
    assert affected["a"]["contracts"] == [{"provider": "ledger", "kind": "auth_boundary", "name": "a"}]


def test_a_contract_that_nothing_shows_is_assumed_and_passes_on_through_contracts(ledger):
    repos = {
        "ledger": {"contracts": [contract("event", "money.moved", "exposes")]},
        "mail": {"contracts": [contract("event", "money.*", "consumes"), contract("api", "/mail", "exposes")]},
        "crm": consumer("api", "POST /mail/{id}/send"),
        "other": consumer("api", "/mailbox"),
    }
    section = ledger.start(repos).edit().report()["cross_repo"]
    assert (section["contracts"][0]["name"], section["contracts"][0]["matched"]) == ("money.moved", "assumed")
    assert [it["chain"] for it in section["affected"]] == [["mail", "ledger"], ["crm", "mail", "ledger"]]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("docs/openapi.yaml", ["web"]),
        ("proto/money.proto", ["mail", "web"]),
        ("schemas/moved.avsc", ["mail"]),
        ("ledger/migrations/0002_more.py", ["audit", "reports"]),
        ("ledger/data_migrations/0002_more.sql", ["audit", "reports"]),
        ("db/migrations/0003_entries.sql", ["reports"]),
    ],
)
def test_schemas_and_migrations_touch_the_contracts_that_they_can_describe(ledger, path, expected):
    offered = [contract("api", "/v2/refunds", "exposes"), contract("event", "paid", "exposes")]
    offered += [contract("db_model", "entry", "owns"), contract("db_model", "trail", "shares")]
    repos = {
        "ledger": {"contracts": offered},
        "web": consumer("api", "/v2/refunds"),
        "mail": consumer("event", "paid"),
        "reports": consumer("db_model", "entry"),
        "audit": {"contracts": [contract("db_model", "trail", "owns")]},
    }
    ledger.start(repos).repo.write({path: "x = 1\n"})
    assert list(ledger.affected()) == expected


@pytest.mark.parametrize("path", ["openapi_client/config.json", "app/migrations/__init__.py", "src/protocol.py"])
def test_other_files_are_no_schemas(path):
    assert described_by(path) == ()


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("a/refunds.py::run", "refund", True),
        ("a.ts::issueRefunded", "refund", True),
        ("a.py::HTTPPasswordResetView", "password-reset", True),
        ("a.py::addresses", "address", True),
        ("a.py::refund", "fund", False),
        ("a.py::reset_password", "password reset", False),
        ("a.py::b", "--", False),
    ],
)
def test_a_word_is_found_whole(text, name, expected):
    assert mentions(text, name) is expected


def test_a_bare_critical_path_is_found_in_the_radius(ledger):
    ledger.start({"ledger": {"criticalPaths": ["cancel", "fee"]}}).edit()
    report = ledger.report()
    assert [(it["name"], it["through"]) for it in report["cross_repo"]["critical_paths"]] == [
        ("cancel", "ledger/api.py::cancel")
    ]
    assert rules(report) == {"critical_path": "WARN"}


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("", {"tier": "WARN", "critical_path": "WARN"}),
        ('warn_tier = "never"\ncritical_path = "never"', {}),
        ('fail_tier = "high"', {"tier": "FAIL", "critical_path": "WARN"}),
        ('critical_path = "fail"', {"tier": "WARN", "critical_path": "FAIL"}),
    ],
)
def test_the_policy_says_what_a_tier_and_a_path_mean(ledger, policy, expected):
    repos = {"ledger": {"criticalPaths": ["money"]}, "shop": {"depends_on": ["ledger"], "deployTier": "critical"}}
    report = ledger.start(repos, {".aftershock.toml": f"[cross_repo]\n{policy}\n"}).edit().report()
    assert rules(report) == expected
    low, high = {"PASS": (0, 3.9), "WARN": (4, 6.9), "FAIL": (7, 10)}[report["verdict"]]
    assert low <= report["risk"]["score"] <= high
    assert report["verdict"] == min(expected.values(), default="PASS")


def test_a_change_cannot_edit_its_dependents_away(ledger):
    ledger.start(PLAIN).edit().repo.write({"system-map.yaml": "repos:\n  ledger: {}\n"})
    assert list(ledger.affected()) == ["shop"]
    assert "this change edits the system map" in ledger.run().stdout


def test_an_edit_that_makes_the_map_invalid_fails(ledger):
    ledger.start(PLAIN).repo.write({"system-map.yaml": "repos:\n  ledger:\n    deployTier: huge\n"})
    assert rules(ledger.report()) == {"map": "FAIL"}
    assert ledger.affected() == {}
    (issue,) = json.loads(ledger.run("--format", "codequality").stdout)
    assert issue["location"] == {"path": "system-map.yaml", "lines": {"begin": 3}}


def test_the_options_name_another_map_and_our_entry(ledger, tmp_path):
    file = tmp_path / "other.yaml"
    file.write_text("repos:\n  books:\n    dependents: [tax]\n  tax: {}\n")
    ledger.start(PLAIN).edit()
    unplaced = ledger.report("--system-map", str(file))
    assert unplaced["cross_repo"]["repo"] is None
    assert any("--repo-name" in it["message"] for it in unplaced["limitations"])
    assert list(ledger.affected("--system-map", str(file), "--repo-name", "books")) == ["tax"]
    context = aftershock.review_context(repo=ledger.repo.path, base="HEAD", system_map=file, repo_name="books")
    assert "- tax (normal tier; declared)" in context.block
    assert ledger.run("--repo-name", "nobody").returncode == 2


def test_the_given_name_is_ours_in_the_store(ledger, tmp_path):
    store = {"AFTERSHOCK_STORE_URL": f"sqlite:///{tmp_path}/store.db"}
    assert ledger.start({"books": {}}).edit().run("--repo-name", "books", env=store).returncode == 0
    assert len(ledger.repo.json("snapshots", "list", env=store | {"AFTERSHOCK_REPO_NAME": "books"})) == 1
    assert ledger.repo.json("snapshots", "list", env=store) == []


@pytest.mark.parametrize("seed", range(4))
def test_the_walk_finds_every_dependent_at_its_least_depth(ledger, seed):
    chance = random.Random(seed)
    names = ["ledger", *(f"r{number}" for number in range(60))]
    uses = {name: chance.sample(names, chance.randint(1, 3)) for name in names}
    uses["r0"].append("ledger")
    ledger.start({name: {"depends_on": sorted(set(used) - {name})} for name, used in uses.items()}).edit()
    depths = {"ledger": 0}
    for depth in range(len(names)):
        depths |= {it: depth + 1 for it in names if it not in depths and depth in map(depths.get, uses[it])}
    found = aftershock.check(repo=ledger.repo.path, base="HEAD").cross_repo.affected
    assert {"ledger": 0} | {it.repo: it.depth for it in found} == depths


@pytest.mark.parametrize(
    ("kind", "starts", "mark", "parts"),
    [
        ("api", ["/", "/v2/", "/api/v1/", "POST /"], "/", ["users", "orders", "me", "{id}"]),
        ("event", [""], ".", ["order", "orders", "paid", "ord*", "*", "#"]),
        ("package", [""], "-", ["Acme", "acme", "money_kit", "kit"]),
    ],
)
def test_the_index_of_contracts_finds_what_comparing_all_would(kind, starts, mark, parts):
    chance = random.Random(0)
    names = {chance.choice(starts) + mark.join(chance.choices(parts, k=chance.randint(1, 3))) for _ in range(120)}
    keys = sorted((kind, name) for name in names)
    links = Links(SystemMap({"a": Repo(contracts=tuple(Contract(*key, "consumes") for key in keys))}))
    assert {key: links.meeting(key) for key in keys} == {key: [it for it in keys if meet(key, it)] for key in keys}
