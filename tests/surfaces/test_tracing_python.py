"""Which definitions and tests of another repository a change to a Python package reaches, or breaks."""

import pytest
from tracing_help import affected, broken, contacts, edit, traced

CORE = "src/money/core.py"
LIBRARY = {
    "pyproject.toml": '[project]\nname = "acme-money"\n',
    "src/money/__init__.py": "from .core import Account, fee, open_account\n",
    CORE: """
        def _rate(): return "rate"
        def _percent(): return _rate()
        def _share(): return _percent()
        def _part(): return _share()
        def fee(amount, exact=False): return _part()
        def unused(): return "unused"

        class Base:
            def close(self): return "close"
            def run(self): return self.step("run")
            def step(self, why): return "step"

        class Account(Base):
            def __init__(self, owner): self.owner = "init"
            def __len__(self): return len("len")
            def deposit(self): return "deposit"
            def freeze(self): return "freeze"
            def statement(self): return Statement()

        class Statement:
            def render(self): return "render"

        class Invoice:
            def render(self): return "invoice"

        class Savings(Account):
            def deposit(self): return "savings"

        def open_account(): return Account("me")
    """,
}
SHOP = {
    "shop/__init__.py": "",
    "shop/till.py": """
        import money
        from money import Account, fee

        def charge(): return fee(1, exact=True)
        def checkout(): return charge()
        def pay(): Account("a").deposit()
        def finish(account: Account): account.close()
        def show(): return money.open_account().statement().render()
        def idle(): return "text".upper()

        class Job(money.core.Base):
            def step(self, why): return 1
            def go(self): return self.run()
    """,
    "tests/test_till.py": """
        from shop import till
        def test_checkout(): till.checkout()
        def test_idle(): till.idle()
    """,
}


@pytest.fixture
def lib(make_repo):
    (repo := make_repo("lib")).commit(LIBRARY)
    return repo


@pytest.fixture
def shop(make_repo):
    (repo := make_repo("shop")).commit(SHOP)
    return repo


def test_a_deep_edit_names_the_consumers_their_callers_and_their_tests(lib, shop):
    edit(lib, CORE, '"rate"', "2")
    found = traced(lib, shop)
    assert found.onward.surface.commit == shop.git("rev-parse", "HEAD")
    assert [(it.id, it.line, it.contract.name, it.name) for it in found.contacts] == [
        ("shop/till.py::charge", 4, "money", "money.fee")
    ]
    assert [(it.id, it.hops) for it in found.consumers] == [("shop/till.py::charge", 0), ("shop/till.py::checkout", 1)]
    assert [f"{hop.repo} {hop.id.partition('::')[2]}" for hop in found.consumers[1].chain] == [
        *("shop checkout", "shop charge", "lib fee", "lib _part", "lib _share", "lib _percent", "lib _rate")
    ]
    assert [it.id for it in found.tests] == ["tests/test_till.py::test_checkout"]
    assert not found.broken
    assert [(it.name, it.distribution) for it in affected(lib).packages] == [("money", "acme-money")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("unused", {}),
        ("freeze", {}),  # using a class does not reach all its methods
        ("invoice", {}),  # the name fits, but the consumer never comes by that class
        ("savings", {}),  # and so for an override
        ("deposit", {"pay": "inferred"}),
        ("close", {"finish": "inferred"}),
        ("render", {"show": "possible"}),
        ("init", {"pay": "exact", "show": "exact"}),
        ("len", {"pay": "possible", "show": "possible"}),
        ("run", {"Job.go": "exact", "Job.step": "possible"}),
        ("step", {"Job.go": "exact", "Job.step": "inferred"}),
    ],
)
def test_an_edit_reaches_just_what_may_run_it(lib, shop, text, expected):
    edit(lib, CORE, f'"{text}"', '"other"')
    assert contacts(traced(lib, shop)) == expected


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        (CORE, "def fee(", "def cost(", {"charge": "money.fee"}),
        ("src/money/__init__.py", " fee,", "", {"charge": "money.fee"}),
        (CORE, "exact=False", "rounded=False", {"charge": "money.fee"}),
        (CORE, "self, owner", "self, owner, bank", {"pay": "money.Account"}),
        (CORE, "def close(", "def shut(", {"finish": "money.Account.close"}),
        (CORE, "def run(", "def start(", {"Job.go": "money.core.Base.run"}),
        (CORE, "def run(self", "def run(self, when", {"Job.go": "money.core.Base.run"}),
        (CORE, "exact=False", "exact=False, more=1", {}),
        (CORE, "def unused(", "def gone(", {}),
        (CORE, "def render(", "def draw(", {}),  # only the name fits
        (CORE, "def deposit(", "def put(", {}),  # a class below still has it
        (CORE, "def close(self)", "def __getattr__(self, name)", {}),
        (CORE, "def fee(", "globals()['fee'] = print\ndef cost(", {}),
        (CORE, "def fee(", "def fee((", {}),  # a file that cannot be parsed
        ("src/money/__init__.py", "from .core import Account, fee, open_account", "from other import *", {}),
    ],
)
def test_only_what_certainly_fails_is_broken(lib, shop, path, old, new, expected):
    edit(lib, path, old, new)
    found = traced(lib, shop)
    assert broken(found) == expected
    assert expected.keys() <= contacts(found).keys()


def test_a_failing_import_selects_every_test_that_loads_it(lib, shop):
    edit(lib, "src/money/__init__.py", " fee,", "")
    found = traced(lib, shop)
    assert found.broken[0].reason == "uses money.fee, which lib no longer offers"
    assert [it.id for it in found.tests] == ["tests/test_till.py::test_checkout", "tests/test_till.py::test_idle"]


def test_a_removed_module_breaks_its_importers_unless_they_catch_it(lib, make_repo):
    lib.commit({"src/money/old.py": "def tax(why): ...\n"})
    lib.write({"src/money/old.py": None})
    (app := make_repo("app")).commit(
        {
            "plain.py": "from money.old import tax\ndef plain(): tax('money.old.tax')\n",
            "either.py": "if NEW: from money import fee as tax\nelse: from money.old import tax\ndef either(): tax()\n",
            "probing.py": "import money\ndef probing():\n  if hasattr(money, 'old'): money.old.tax(1)\n",
            "bare.py": "import money.old\n",
            "careful.py": "try: from money.old import tax\nexcept ImportError: tax = None\ndef careful(): tax()\n",
        }
    )
    found = traced(lib, app)
    assert [it.id for it in found.broken] == ["bare.py::<module>", "plain.py::plain"]
    assert contacts(found)["careful"] == "possible"


def test_a_name_that_now_means_other_code_is_traced(lib, shop):
    edit(lib, "src/money/__init__.py", " fee,", " unused as fee,")
    edit(lib, CORE, "def unused(", "def unused(*args, **kwargs")
    lib.git("commit", "-m", "step", CORE)
    assert contacts(traced(lib, shop))["charge"] == "inferred"


def test_a_change_passes_through_a_library_its_reexports_and_its_subclasses(lib, make_repo):
    (middle := make_repo("middle")).commit(
        {
            "billing/__init__.py": """
                from money import Account, fee as cost, unused
                def total(): return cost(1)
                def nothing(): ...
                class Wallet(Account): ...
            """
        }
    )
    (app := make_repo("app")).commit(
        {
            "app.py": """
                import billing
                def wrapped(): billing.total()
                def passed(): billing.cost(1)
                def inherited(): billing.Wallet("me").freeze()
                def apart(): billing.nothing()
            """
        }
    )
    edit(lib, CORE, '"rate"', "2")
    found = traced(lib, middle, app)
    assert contacts(found) == {"wrapped": "exact", "passed": "exact"}
    assert [hop.repo for hop in found.contacts[-1].chain.steps[:3]] == ["app", "middle", "lib"]
    lib.commit()
    edit(lib, CORE, '"freeze"', "2")
    assert [it.name for it in traced(lib, middle).onward.packages] == ["billing"]
    assert contacts(traced(lib, middle, app)) == {"inherited": "inferred"}


def test_code_that_runs_on_import_reaches_the_importers(lib, shop):
    edit(lib, CORE, "def _rate", "print('loading')\ndef _rate")
    found = traced(lib, shop)
    assert contacts(found) == {"<module>": "possible"}
    assert len(found.tests) == 2


def test_an_example_counts_only_if_it_breaks_but_generated_code_in_use_does(lib, make_repo):
    (app := make_repo("app")).commit(
        {
            "examples/demo.py": "from money import fee\ndef demo(): fee(1)\n",
            "app/client.py": "# Code generated by a tool. DO NOT EDIT.\nimport money\ndef stub(): money.fee(1)\n",
            "app/main.py": "from app.client import stub\ndef main(): stub()\n",
        }
    )
    edit(lib, CORE, '"rate"', "2")
    assert [it.id for it in traced(lib, app).consumers] == ["app/client.py::stub", "app/main.py::main"]
    edit(lib, CORE, "def fee(", "def cost(")
    assert broken(traced(lib, app)).keys() == {"demo", "stub"}


@pytest.mark.parametrize("text", ["decorated", "listed", "instance"])
def test_what_a_registry_hands_out_is_reached(lib, make_repo, text):
    registry = """
        HOOKS, PLUGINS = [], []
        def hook(function):
            HOOKS.append(function)
            return function
        @hook
        def first(): return "decorated"
        def second(): return "listed"
        class Plugin:
            def start(self): return "instance"
        HOOKS.append(second)
        PLUGINS.append(Plugin())
        def fire():
            for each in HOOKS: each()
            for each in PLUGINS: each.start()
    """
    lib.commit({"src/money/hooks.py": registry})
    (app := make_repo("app")).commit({"app.py": "from money.hooks import fire\ndef go(): fire()\n"})
    edit(lib, "src/money/hooks.py", f'"{text}"', "2")
    assert "go" in contacts(traced(lib, app))


def test_an_edit_to_our_tests_offers_nothing(lib, shop):
    lib.write({"tests/test_core.py": "from money import fee\ndef test_fee(): fee(1)\n"})
    assert not affected(lib).packages
    assert not traced(lib, shop).contacts
