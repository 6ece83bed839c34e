"""From an edit to its radius, its tests and its verdict, for the kinds of use that name matching gets wrong."""

import pytest

FEE = "def fee(x=0):\n    return 7\n"
TILL = """
class Till:
    limit = 11
    def __init__(self): self.count = 12
    def __enter__(self): return 13
    def __exit__(self, *error): ...
    def __getitem__(self, key): return 14
    @property
    def total(self): return 15
    def append(self, item): return 16
class Twin:
    limit = 0
    def __init__(self): ...
    def __enter__(self): ...
    def __getitem__(self, key): ...
    @property
    def total(self): ...
    def append(self, item): ...
"""


def direct(answer):
    return {id.partition("::")[2] for id, hops in answer.radius.items() if hops == 1}


@pytest.mark.parametrize(
    "text",
    [
        "import shop.fees\ndef use(): shop.fees.fee()",
        "import shop.fees as f\ndef use(): f.fee()",
        "from shop import fees as f\ndef use(): f.fee()",
        "from shop.fees import fee as f\ndef use(): f()",
        "from shop import charge\ndef use(): charge()",
        "def use():\n    from shop.fees import fee\n    fee()\ndef other(): fee()",
        "from shop.fees import fee\ndef use(rows): return sorted(rows, key=fee)",
        "from shop.fees import fee\nfrom functools import partial\ndef use(): return partial(fee, 1)",
    ],
)
def test_each_spelling_of_a_use(check, text):
    base = {
        "shop/__init__.py": "from .api import price as charge",
        "shop/api/__init__.py": "from ..fees import fee as price",
        "shop/fees.py": FEE,
        "main.py": text,
    }
    assert check(base, {"shop/fees.py": ("7", "8")}).radius == {"main.py::use": 1}


@pytest.mark.parametrize(
    ("number", "use"),
    [
        ("11", "return {}.limit"),
        ("12", "{}()"),
        ("13", "with {}(): ..."),
        ("14", "{}()[0]"),
        ("15", "return {}().total"),
        ("16", "{}().append(1)"),
    ],
)
def test_a_member_is_reached_through_its_own_class_alone(check, number, use):
    text = f"from lib import *\ndef use():\n {use.format('Till')}\ndef other():\n {use.format('Twin')}\n"
    text += "def builtin():\n rows = []\n rows.append(rows[0])"
    answer = check({"lib.py": TILL, "main.py": text}, {"lib.py": (number, "99")})
    assert answer.radius == {"main.py::use": 1}
    assert "main.py::builtin" not in {each.id for each in answer.report.possible}


def test_fields_and_inheritance_lead_to_the_right_class(check):
    text = """
        from lib import Till, Twin
        class Shop:
            def __init__(self, given: Till):
                self.made, self.given, self.twin = Till(), given, Twin()
            def by_made(self): self.made.append(1)
            def by_given(self): self.given.append(1)
            def by_twin(self): self.twin.append(1)
        class Heir(Till):
            def by_self(self): self.append(1)
            def by_super(self): super().append(1)
        class Stranger(Twin):
            def by_self(self): self.append(1)
        def by_heir(): Heir().append(1)
    """
    answer = check({"lib.py": TILL, "main.py": text}, {"lib.py": ("16", "99")})
    assert direct(answer) == {"Shop.by_made", "Shop.by_given", "Heir.by_self", "Heir.by_super", "by_heir"}


def test_a_constant_or_a_table_passes_a_change_on_at_no_cost(check):
    base = {
        "lib.py": "RATE = 7\nRATES = {'a': RATE}\ndef reads(): return RATES['a']\ndef default(x=RATE): return x",
        "test_lib.py": """
            import pytest, lib
            @pytest.mark.parametrize("x", [lib.RATE])
            def test_named(x): ...
        """,
    }
    answer = check(base, {"lib.py": ("7", "8")})
    assert direct(answer) == {"RATES", "reads", "default"}
    assert [(test.id, test.why) for test in answer.report.tests] == [("test_lib.py::test_named", "reaches")]


def callers(count, of):
    return "".join(f"def {of}{n}(): {of}()\n" for n in range(count))


TEST = {"test_lib.py": "import lib\ndef test_it(): lib.fee(), lib.middle()"}


@pytest.mark.parametrize(
    ("users", "verdict"),
    [("", "PASS"), (callers(2, "fee"), "WARN"), (callers(3, "fee"), "FAIL"), (callers(9, "middle"), "WARN")],
)
def test_only_near_gaps_fail(check, users, verdict):
    assert check({"lib.py": f"{FEE}def middle(): fee()\n{users}", **TEST}, {"lib.py": ("7", "8")}).verdict == verdict


def test_a_test_in_the_same_change_closes_the_gap(check):
    head = {"lib.py": f"{FEE}def new(): return 1", "test_new.py": "import lib\ndef test_it(): lib.new()"}
    assert check({"lib.py": FEE, **TEST}, head).verdict == "PASS"


def test_stubs_and_auxiliary_code_are_no_gaps(check):
    stubs = """
        import abc, typing
        class Port(typing.Protocol):
            def send(self): ...
        class Base(abc.ABC):
            @abc.abstractmethod
            def send(self): return None
            def close(self): raise NotImplementedError
    """
    aside = ["examples/a.py", "scripts/a.py", "shop/migrations/0001_initial.py", "vendor/a.py", "a_pb2.py"]
    aside += ["bin/release.py", "dist/a.py", "deno_dist/a.py"]
    head = {"ports.py": stubs, "made.py": f"# Generated by a tool\n{FEE}", **dict.fromkeys(aside, FEE)}
    answer = check({"lib.py": FEE, "made.py": "# Generated by a tool\n", **TEST}, head)
    assert (answer.verdict, answer.uncovered) == ("PASS", set())


@pytest.mark.parametrize("folder", ["src/tools", "shop/dist", "shop/bin"])
def test_a_folder_inside_the_product_is_never_auxiliary(check, folder):
    answer = check({"lib.py": FEE, "shop/__init__.py": "", **TEST}, {f"{folder}/a.py": FEE})
    assert answer.uncovered == {f"{folder}/a.py::fee"}


def test_the_product_is_listed_before_its_examples(check):
    use = "from lib import fee\ndef use(): fee()"
    answer = check({"lib.py": FEE, "examples/a.py": use, "main.py": use}, {"lib.py": ("7", "8")})
    assert list(answer.radius) == ["main.py::use", "examples/a.py::use"]
