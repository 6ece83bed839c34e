"""`map suggest`: a draft from real checkouts, and where an existing map disagrees with them."""

import pytest
import yaml

import aftershock

LEDGER = {
    "requirements.txt": "# pinned\nflask==3.1\nAcme_Money>=2\n",
    ".github/CODEOWNERS": "* @acme/finance  # not @nobody\n/app.py @acme/api\n",
    "app.py": """
        from flask import Flask
        from kafka import KafkaProducer

        app = Flask(__name__)
        producer = KafkaProducer()

        @app.post("/v2/refunds/<id>")
        def refund(id):
            producer.send("refund.issued", id)

        @app.get("/users")
        def users():
            return []
    """,
}
SHOP = {
    "Refund.tsx": """
        export function Refund({ id }) {
          return <button onClick={() => fetch(`/v2/refunds/${id}`, { method: "POST" })} />;
        }
        export const people = () => fetch("https://api.elsewhere.example/users");
    """,
}
MAILER = {
    "mail.py": """
        from kafka import KafkaConsumer
        from money import cents

        def listen():
            for message in KafkaConsumer("refund.issued"):
                cents(message)
    """,
}
MONEY = {"pyproject.toml": '[project]\nname = "acme-money"\n', "money/__init__.py": "def cents(x):\n    return x\n"}
OUTDATED = """
    repos:
      books:  # handwritten
        remote: acme/ledger
        deployTier: critical
        owners: [platform]
        depends_on: [money, shop]
        criticalPaths: [refund]
        contracts:
          - {kind: api, name: /v1/refunds, role: exposes}
          - {kind: schema, name: refund-v1, role: owns}
      money:
        contracts: [{kind: package, name: acme-money, role: exposes}]
      shop:
"""


@pytest.fixture
def ledger(make_repo):
    for name, files in {"shop": SHOP, "mailer": MAILER, "money": MONEY}.items():
        make_repo(name).commit(files)
    repo = make_repo("ledger")
    repo.git("remote", "add", "origin", "https://user:secret@forge.example/Acme/Ledger.git")
    repo.commit(LEDGER)
    return repo


def contracts(entry):
    return [f"{it['role']} {it['kind']} {it['name']}" for it in entry["contracts"]]


def test_a_draft_has_packages_routes_topics_and_owners_and_is_a_clean_map(ledger):
    arguments = ("map", "suggest", ".", "../shop", "../mailer", "../money", "-o", "system-map.yaml")
    done = ledger.run(*arguments, env={"AFTERSHOCK_REPO_NAME": "acme/ledger"})
    assert "shop: 1 of 2 calls and subscriptions fit no other checkout" in done.stderr
    repos = yaml.safe_load((ledger.path / "system-map.yaml").read_text())["repos"]
    assert {name: (it["type"], it["checkout"], it.get("depends_on"), contracts(it)) for name, it in repos.items()} == {
        "ledger": (
            "service",
            ".",
            ["money"],
            ["exposes api /users", "exposes api /v2/refunds", "exposes event refund.issued", "consumes package money"],
        ),
        "mailer": (
            "worker",
            "../mailer",
            ["ledger", "money"],
            ["consumes package money", "consumes event refund.issued"],
        ),
        "money": ("library", "../money", None, ["exposes package money"]),
        "shop": ("frontend", "../shop", ["ledger"], ["consumes api /v2/refunds"]),
    }
    assert (repos["ledger"]["remote"], repos["ledger"]["owners"]) == ("acme/ledger", ["@acme/finance", "@acme/api"])
    assert aftershock.check_map(repo=ledger.path).problems == ()
    again = aftershock.suggest_map(repo=ledger.path)
    assert (again.disagreements, yaml.safe_load(again.yaml)["repos"]) == ((), repos)


def test_an_existing_map_is_compared_and_only_added_to(ledger):
    ledger.write({"system-map.yaml": OUTDATED})
    done = ledger.run("map", "suggest", ".", "../shop", "../mailer", "../money", "--strict")
    assert done.returncode == 1
    assert "#   shop, line 13: Refund.tsx:2 uses api /v2/refunds of books, and the map has no such" in done.stdout
    books = yaml.safe_load(done.stdout)["repos"]["books"]
    assert (books["deployTier"], books["owners"], books["criticalPaths"]) == ("critical", ["platform"], ["refund"])
    answer = ledger.json("map", "suggest", ".", "../shop", "../mailer", "../money")
    assert [(it["repo"], it["line"], it["code"]) for it in answer["disagreements"]] == [
        ("books", 5, "owners"),
        ("books", 6, "unseen-dependency"),
        *[("books", 8, "undeclared-contract")] * 2,
        ("books", 9, "unseen-contract"),
        *[("mailer", None, "undeclared-dependency")] * 2,
        ("mailer", None, "no-entry"),
        ("shop", 13, "undeclared-dependency"),
    ]


def test_the_repository_that_holds_the_map_is_read_without_a_checkout(ledger):
    ledger.write({"system-map.yaml": "repos:\n  ledger: {}\n  shop: {checkout: ../shop}\n"})
    found = {(it.repo, it.code) for it in aftershock.suggest_map(repo=ledger.path).disagreements}
    assert ("shop", "undeclared-dependency") in found


def test_a_file_is_replaced_only_with_force(repo):
    repo.commit({"system-map.yaml": "repos:\n  old:  # mine\n"})
    done = repo.run("map", "suggest", ".", "-o", "system-map.yaml")
    assert (done.returncode, "--force" in done.stderr, repo.git("status", "--short")) == (2, True, "")
    assert repo.run("map", "suggest", ".", "-o", "system-map.yaml", "--force").returncode == 0
    assert list(yaml.safe_load((repo.path / "system-map.yaml").read_text())["repos"]) == ["old", "repo"]


def test_the_empty_file_that_a_redirection_leaves_is_no_map(repo):
    repo.commit(MONEY)
    repo.write({"system-map.yaml": ""})
    assert aftershock.suggest_map(repo.path, repo=repo.path).source is None


@pytest.mark.parametrize(
    ("path", "content", "counts"),
    [
        ("pyproject.toml", '[project]\ndependencies = ["acme.money[fast]~=2"]', True),
        ("pyproject.toml", '[tool.poetry.dependencies]\nacme-money = "^2"', True),
        ("setup.cfg", "[options]\ninstall_requires =\n  six\n  acme-money", True),
        ("setup.py", "setup(install_requires=['a[b]', 'acme-money>1'])", True),
        ("requirements.txt", "acme-money==2\r\n".encode("utf-16"), True),
        ("requirements/base.txt", "-e git+https://forge.example/m.git#egg=acme-money", True),
        ("requirements.txt", "# acme-money\nacme-money-extras", False),
        ("docs/requirements.txt", "acme-money", False),
        ("samples/shop/requirements.txt", "acme-money", False),
        ("fixtures/requirements.txt", "acme-money", False),
        ("services/templates/requirements.txt", "acme-money", True),
        ("services/snippets/requirements.txt", "acme-money", True),
        ("services/benchmark/requirements.txt", "acme-money", True),
        ("demo/requirements.txt", "acme-money", True),
        ("package.json", '{"dependencies": {"acme-money": "2"}}', False),
        ("pyproject.toml", "project = [", False),
    ],
)
def test_a_requirement_is_a_dependency(make_repo, repo, path, content, counts):
    money = make_repo("money")
    money.commit(MONEY)
    repo.commit({path: content})
    entry = yaml.safe_load(aftershock.suggest_map(repo.path, money.path, repo=repo.path).yaml)["repos"]["repo"]
    assert entry.get("depends_on") == (["money"] if counts else None)


def test_a_scoped_package_and_gitlabs_sections(make_repo, repo):
    kit = make_repo("kit")
    kit.commit({"package.json": '{"name": "@acme/kit", "main": "index.js"}', "index.js": "export const a = 1;\n"})
    rules = "\ufeff[Web][2] @web @@developer\r\n*.js\r\n!b.js\r\n^[Docs]\r\n*.md @docs\r\n".encode()
    repo.commit({"a.js": 'import { a } from "@acme/kit";\n', "b.js": "", ".gitlab/CODEOWNERS": rules})
    entry = yaml.safe_load(aftershock.suggest_map(repo.path, kit.path, repo=repo.path).yaml)["repos"]["repo"]
    assert (entry["owners"], contracts(entry)) == (["@web"], ["consumes package @acme/kit"])


def test_a_library_that_adds_routes_for_its_users_is_no_service(repo):
    mount = "from flask import Flask\napp = Flask('x')\ndef m(at):\n    app.add_url_rule(f'{at}/<x>', 'x', m)\n"
    repo.commit(MONEY | {"money/web.py": mount})
    entry = yaml.safe_load(aftershock.suggest_map(repo.path, repo=repo.path).yaml)["repos"]["repo"]
    assert (entry["type"], contracts(entry)) == ("library", ["exposes package money"])


def test_a_generated_client_counts_as_far_as_it_is_used(ledger, repo):
    client = """
        // This file is auto-generated. Do not edit.
        export const refund = (id) => fetch(`/v2/refunds/${id}`, { method: "POST" });
        export const users = () => fetch("/users");
    """
    repo.commit(
        {"sdk.gen.ts": client, "a.ts": 'import { refund } from "./sdk.gen";\nexport const a = () => refund(1);'}
    )
    entry = yaml.safe_load(aftershock.suggest_map(repo.path, ledger.path, repo=repo.path).yaml)["repos"]["repo"]
    assert contracts(entry) == ["consumes api /v2/refunds"]


def test_what_is_no_checkout_is_one_line(repo):
    repo.commit(MONEY)
    for arguments, words in [((), "no checkout"), (("nope",), "no folder"), (("money",), "only a folder within")]:
        done = repo.run("map", "suggest", *arguments)
        assert (done.returncode, words in done.stderr, done.stderr.count("\n")) == (2, True, 1)
