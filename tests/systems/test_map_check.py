"""`map check`: what makes a map invalid, what is only doubtful, and how files are really saved."""

import codecs
import json
from textwrap import dedent

import pytest
import yaml
from jsonschema import Draft202012Validator

import aftershock
from aftershock.system.map import schema

LEDGER = """\
repos:
  ledger:
    type: service          # frontend backend mobile library infra docs worker service
    owners: [finance-eng]
    domains: [money]
    deployTier: critical   # critical high normal low
    depends_on: [identity]
    dependents: [storefront]
    contracts:
      - kind: api          # api event schema package auth_boundary db_model
        name: /v2/refunds
        role: exposes      # consumes exposes owns shares
    criticalPaths: [refund]
"""
FULL = """\
x-defaults: &money {owners: ["@acme/money"], deployTier: high}
repos:
  ledger:
    <<: *money
    description: The books
    deployTier: critical
    remote: acme/ledger
    aliases: [books]
    checkout: .
    rev: 1234567
    surface: store
    domains:
    contracts: [{kind: api, name: "POST /v2/refunds/{id}", role: owns, paths: [api/], definitions: ["a.py::f"]}]
    criticalPaths: [audit, {name: refund, paths: [refunds/]}]
  shop: {<<: [*money, {deployTier: low, type: frontend}]}
  docs:
"""
BOMB = "x-0: &a0 [x]\n" + "".join(f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 30))
CHAIN = "x-0: &a0 {}\n" + "".join(f"x-{n}: &a{n} {{<<: *a{n - 1}}}\n" for n in range(1, 900))


@pytest.fixture
def saved(tmp_path):
    def save(content):
        file = tmp_path / "map.yaml"
        file.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return file

    return save


@pytest.fixture
def problems(saved):
    return lambda text: [(it.line, it.code, it.message) for it in aftershock.check_map(system_map=saved(text)).problems]


def test_repositories_without_an_entry_are_only_warnings(make_repo):
    repo = make_repo("ledger").write({"system-map.yaml": LEDGER})
    done = repo.run("map", "check")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "system-map.yaml:7: warning: `identity` has no entry; add one, with its owners and tier. [unknown-repo]",
        "system-map.yaml:8: warning: `storefront` has no entry; add one, with its owners and tier. [unknown-repo]",
        "system-map.yaml is valid: 1 repository, 2 warnings.",
    ]
    assert repo.run("map", "check", "--strict").returncode == 1


def test_an_invalid_map_is_exit_2_with_every_error(repo):
    repo.write({"system-map.yml": LEDGER.replace("type: service", "type: servce").replace("deployTier", "deploy_tier")})
    done = repo.run("map", "check", "--format", "json")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["source"], answer["valid"]) == (2, "system-map.yml", False)
    assert [(it["line"], it["severity"], it["message"]) for it in answer["problems"]] == [
        (3, "error", "`ledger.type` cannot be `servce`; did you mean `service`?"),
        (6, "error", "unknown key `deploy_tier`; did you mean `deployTier`?"),
    ]


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("", 1, "there is no repository"),
        ("repos: {}", 1, "there is no repository"),
        ("- a", 1, "the file must be a mapping"),
        ("repos:\n  - a", 2, "without a dash"),
        ("repos:\n  a:\n  b:\n  a:", 4, "`a` is already on line 2"),
        ("repos:\n  a:\n  A:", 2, "`a` already names `A`"),
        ("repos:\n  a:\n  b: {aliases: [a]}", 3, "`a` already names `a`"),
        ("repos:\n  a:\n    owners: team", 3, "write [team]"),
        ("repos:\n  a:\n    owners: [@team]", 3, "in quotes"),
        ("repos:\n  a:\n    owners:\n    - x\n    -\n", 5, "`a.owners[2]` is empty"),
        ("repos:\n  a:\n    role: owns", 3, "belongs in an item of `contracts`"),
        ("repos:\n  a:\nowners: [x]", 3, "check its indentation"),
        ("repos:\n  a:\n    contracts:\n    - {kind: api, name: /x}", 4, "lacks `role`"),
        ("repos:\n  a:\n    contracts:\n    - {kind: api, name: /x/{id}, role: owns}", 4, "in quotes"),
        ("repos:\n  a:\n    criticalPaths:\n    - {name: x, paths: [./src]}", 4, "without dots"),
        ("repos:\n  a:\n    criticalPaths:\n    - {name: x, definitions: [rate]}", 4, "write an id"),
        ("repos:\n  a:\n    rev: --all", 3, "name a branch"),
        ("repos:\n  a:\n\ttype: docs", 3, "indent with spaces"),
        ("repos:\n  a:\n    owners: [x\n  b:\n", 3, "not valid YAML"),
        ("repos:\n  a:\n<<<<<<< HEAD\n  b:\n", 3, "merge conflict"),
        ("repos:\n  a:\n---\nrepos:\n  b:", 4, "a second document"),
        ("```yaml\nrepos:\n  a:\n```", 1, "Markdown fence"),
        ("repos:\n  a:\n    type:\xa0docs\n    owners: [x]", 3, "no-break space"),
        ("repos:\n  a:\n  'a ':", 3, "already on line 2"),
        ("repos:\n  a: *b", 2, "no complete anchor"),
        ("repos: &r\n  a: *r", 2, "no complete anchor"),
        ("repos:\n  a: {<<: x}", 2, "merges only mappings"),
        ("repos:\n  [a]: {}", 2, "a key must be text"),
        pytest.param(BOMB, 7, "over 1,000,000 values", id="aliases"),
        pytest.param("repos: " + "[" * 100 + "]" * 100, 1, "nested too deeply", id="nesting"),
        pytest.param(CHAIN, 50, "nested too deeply", id="nesting by aliases"),
        (b"repos:\n  caf\xe9:\n", 2, "not UTF-8"),
        (b"repos:\n  a\x01:\n", 2, "control character"),
    ],
)
def test_an_error_has_its_line_and_its_fix(saved, content, line, words):
    answer = aftershock.check_map(system_map=saved(content))
    assert not answer.valid
    assert [(it.line, words in it.message) for it in answer.problems] == [(line, True)], answer.problems


def test_doubts_come_with_suggestions(problems):
    found = problems(
        """
        repos:
          ledger:
            depends_on: [identty, ledger]
            dependents: [shop]
            contracts:
              - {kind: api, name: /v2/refunds, role: exposes}
              - {kind: event, name: refund.issued, role: exposes}
          identity: {owners: [a, a], checkout: nowhere}
          shop:
            rev: main
            contracts:
              - {kind: api, name: "POST /v2/refunds/:id", role: consumes}
              - {kind: event, name: "refund.*", role: consumes}
              - {kind: event, name: refund.isued, role: consumes}
              - {kind: schema, name: refund.issued, role: consumes}
        """
    )
    assert [(line, code, message.partition("; ")[2]) for line, code, message in found] == [
        (3, "self-dependency", "remove it."),
        (3, "unknown-repo", "did you mean `identity`?"),
        (4, "one-sided", "add `ledger` to `shop.depends_on`."),
        (8, "duplicate", "keep one."),
        (8, "not-found", "give its path from the map's folder."),
        (10, "unused", "add `checkout`."),
        (14, "unexposed", "did you mean `refund.issued`?"),
        (15, "unexposed", "did you mean `event refund.issued`?"),
    ]


def test_a_dependency_may_use_an_alias_or_another_case(problems):
    assert problems("repos:\n  a: {aliases: [old], dependents: [B]}\n  b: {depends_on: [old]}") == []


def test_our_own_globs_and_ids_are_held_against_our_code(repo):
    entry = """
        repos:
          ledger:
            criticalPaths:
              - name: refund
                paths: [pay.py, gone/]
                definitions: ["pay.py::refund", "pay.py::refnud"]
    """
    repo.write({"system-map.yaml": entry, "pay.py": "def refund(): ...\n"})
    assert [it.code for it in aftershock.check_map(repo=repo.path).problems] == ["unplaced"]
    assert [(it.line, it.message) for it in aftershock.check_map(repo=repo.path, repo_name="ledger").problems] == [
        (5, "`gone/` matches no file; correct or remove it."),
        (6, "there is no definition `pay.py::refnud`; did you mean `pay.py::refund`?"),
    ]


def test_what_yaml_takes_for_other_types_stays_a_name(saved):
    view = aftershock.show_map(system_map=saved("repos:\n  no: {depends_on: [on, 007, 1.10, null, 2024-01-01]}"))
    assert [repo.name for repo in view.repos] == ["007", "1.10", "2024-01-01", "no", "null", "on"]


def test_merged_keys_yield_to_own_and_earlier_ones(saved):
    view = aftershock.show_map(system_map=saved(FULL))
    assert [(it.name, it.type, it.tier, it.owners) for it in view.repos] == [
        ("docs", None, "normal", ()),
        ("ledger", None, "critical", ("@acme/money",)),
        ("shop", "frontend", "high", ("@acme/money",)),
    ]


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + LEDGER.encode(),
        LEDGER.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + LEDGER.encode("utf-16-be"),
        LEDGER.replace("\n", "\r").encode(),
        LEDGER.replace("repos:", "repos:\t").encode(),
        f"{LEDGER}---\n".encode(),
    ],
    ids=["bom", "powershell", "big-endian", "cr", "trailing-tab", "empty-document"],
)
def test_a_file_works_however_it_is_saved(problems, content):
    assert problems(content) == problems(LEDGER)


def test_a_missing_map_is_one_line(repo):
    for arguments, words in [((), "There is no system-map.yaml"), (("nope.yaml",), "Cannot read the system map")]:
        done = repo.run("map", "check", *arguments)
        assert (done.returncode, words in done.stderr, done.stderr.count("\n")) == (2, True, 1)


def test_the_published_schema_matches_the_model():
    published = json.loads(schema.FILE.read_text(encoding="utf-8"))
    Draft202012Validator.check_schema(published)
    assert published == schema.schema(), "run: python -m aftershock.system.map.schema"


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        (LEDGER, True),
        (FULL, True),
        (LEDGER.replace("role: exposes", "role: offers"), False),
        (LEDGER.replace("role:", "x-role:"), False),
        (LEDGER.replace("depends_on", "dependsOn"), False),
        (LEDGER.replace("[money]", "money"), False),
        ("repos: {}", False),
    ],
    ids=range(7),
)
def test_the_schema_and_map_check_agree(saved, text, valid):
    assert Draft202012Validator(schema.schema()).is_valid(yaml.safe_load(text)) == valid
    assert aftershock.check_map(system_map=saved(text)).valid == valid
