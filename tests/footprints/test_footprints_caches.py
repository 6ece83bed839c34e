"""A kept result serves tests that never enter the function, wherever it is kept."""

import pytest

import aftershock
from aftershock.api.workspace import opened
from aftershock.gate.selection.by_runs import WITHIN
from aftershock.testing.coverage.caches import caches_and_shared

OUTSIDE = """
KEPT = {}
get, put = KEPT.get, KEPT.__setitem__
def remember(key, make):
    return KEPT[key] if key in KEPT else KEPT.setdefault(key, make())
def keep(make):
    return lambda: remember(make, make)
"""
RATES = "def rate():\n    return 1\n"
KEPT_AT_HOME = "@functools.cache\ndef price():\n    return {}\n"
USERS = {
    "a callback": "def price():\n    return vault.remember('k', rate)\n",
    "a lambda": "def price():\n    return vault.remember('k', lambda: rate())\n",
    "a nested function": "def price():\n    def make():\n        return rate()\n    return vault.remember('k', make)\n",
    "a decorator": "@vault.keep\ndef price():\n    return rate()\n",
    "our decorator": "def kept(it):\n    return vault.keep(it)\n@kept\ndef price():\n    return rate()\n",
    "a wrapper": "price = vault.keep(rate)\n",
    "a class": "@vault.keep\nclass Till:\n    def __init__(self):\n        self.rate = rate()\n"
    "def price():\n    return Till().rate\n",
    "get and put": "def price():\n    it = vault.get('k')\n    if it is None:\n        it = rate()\n"
    "        vault.put('k', it)\n    return it\n",
    "far above": "def step0():\n    return rate()\n"
    + "".join(f"def step{it + 1}():\n    return step{it}()\n" for it in range(70))
    + KEPT_AT_HOME.format("step70()"),
    "above a common name": "class Own:\n    def read(self):\n        return rate()\n"
    + "".join(f"class Other{it}:\n    def read(self):\n        return 0\n" for it in range(4))
    + KEPT_AT_HOME.format("vault.remember(0, Own).read()"),
}


@pytest.fixture
def selected(repo, monkeypatch, tmp_path_factory):
    """For an edit to `rate`, once the suite is recorded with the given code above it."""
    for name in ("VIRTUAL_ENV", "PYTEST_ADDOPTS", "PYTEST_XDIST_WORKER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (installed := tmp_path_factory.mktemp("installed")).joinpath("vault.py").write_text(OUTSIDE)

    def select(user):
        tests = "import shop\n" + "".join(f"def test_{it}():\n    assert shop.price()\n" for it in ("first", "second"))
        repo.commit(
            {
                ".gitignore": "__pycache__\n.pytest_cache\n",
                "pytest.ini": f"[pytest]\npythonpath = . {installed.as_posix()}\n",
                "rates.py": RATES,
                "shop.py": f"import functools, vault\nfrom rates import rate\ndef name():\n    return 'a'\n{user}",
                "tests/test_shop.py": f"{tests}def test_name():\n    assert shop.name()\n",
            }
        )
        assert repo.run("tests", "--all", "--run").returncode == 0
        repo.write({"rates.py": RATES.replace("1", "0")})
        return {it.id.rpartition("::test_")[2]: it.why for it in aftershock.check(repo=repo.path, base="HEAD").tests}

    return select


@pytest.mark.parametrize("user", USERS.values(), ids=USERS)
def test_the_tests_that_get_a_kept_result_are_selected(selected, user):
    assert selected(user) == {"first": "ran", "second": "shares"}


def test_a_caller_that_keeps_nothing_lends_no_test(selected):
    assert selected("calls = iter([0, 1])\ndef price():\n    return next(calls) or rate()\n") == {"first": "ran"}


GIVERS = {
    "a.ts": """
import { vault } from "vault";
function rate() { return 1; }
export function kept() { return vault.fetch("k", async () => rate()); }
export function named() { return vault.fetch({ key: "k", make: rate }); }
export function mapped(all) { return all.map(() => rate()); }
export function listens() {
  vault.on("k", () => rate());
}
function twice(make) { return make() + make(); }
export function followed() { return twice(() => rate()); }
""",
    "a.go": """package a
import "example.com/vault"
func rate() int { return 1 }
func kept() int { return vault.Fetch("k", func() int { return rate() }) }
func named() {
	vault.Once.Do(rate)
}
func listens() {
	vault.On("k", func() { rate() })
}
""",
    "A.java": """class A {
  Vault vault;
  int rate() { return 1; }
  int kept() { return vault.get("k", key -> rate()); }
  int named() { return vault.get("k", this::rate); }
  Object mapped(java.util.List<String> all) { return all.stream().map(it -> rate()); }
}
""",
}


@pytest.mark.parametrize("path", GIVERS)
def test_a_call_that_is_given_a_function_and_is_not_followed_may_keep_its_result(repo, path):
    repo.commit({path: GIVERS[path]})
    with opened(repo.path, None, False, None) as workspace:
        tree, rules = workspace.revision(None)
        graph = workspace.graph(tree, rules)
        caches, _ = caches_and_shared(graph, tree, ())
    assert {graph.definitions[id].title: it for id, it in caches.items()} == {"kept": WITHIN, "named": WITHIN}
