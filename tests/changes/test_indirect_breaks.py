"""Uses that no signature or import shows: constructors written from fields, dotted strings, and fixtures."""

import pytest

HEADER = "from dataclasses import KW_ONLY, dataclass, field\nfrom typing import ClassVar, NamedTuple\n"
FIELDS = "    sku: str\n    count: int = 1\n"
LINE = f"{HEADER}@dataclass(frozen=True)\nclass Line:\n{FIELDS}"
SHOP = {"shop/__init__.py": "", "shop/line.py": LINE}


def cart(arguments):
    return {"shop/cart.py": f"from shop.line import Line\ndef add(given):\n    return Line({arguments})\n"}


@pytest.mark.parametrize("line", [LINE, f"{HEADER}class Line(NamedTuple):\n{FIELDS}"], ids=["dataclass", "tuple"])
@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (("sku: str", "sku: str\n    price: int"), "needs the argument price"),
        (("count", "amount"), "takes no keyword argument count"),
    ],
)
def test_a_field_that_a_caller_no_longer_fits(check, line, edit, reason):
    answer = check(SHOP | {"shop/line.py": line} | cart("'a', count=2"), {"shop/line.py": edit})
    assert answer.broken == {"shop/cart.py::add": f"calls shop/line.py::Line, which {reason}"}


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        (LINE, "**given"),
        (LINE + "    tags: list = field(default_factory=list)\n    limit: ClassVar[int]\n", "'a'"),
        (LINE + "    total: int = field(init=False)\n", "'a'"),
        (LINE + "    _: KW_ONLY\n    note: str\n", "'a', note='b'"),
        (LINE + "    def __init__(self):\n        pass\n", ""),
        (LINE + "    if True:\n        note: str = ''\n", "'a', note='b'"),
        (LINE.replace("Line:", "Line(Base):").replace("@", "from host import Base\n@"), "'a', id=1"),
        (LINE.replace("@", "from host import inject\n@inject\n@"), ""),
        (LINE.replace("@", "from pydantic.dataclasses import dataclass\n@"), "'a', extra=1"),
    ],
)
def test_a_call_that_fits_or_may(check, line, arguments):
    answer = check(SHOP, {"shop/line.py": line} | cart(arguments))
    assert (answer.broken, answer.doubtful) == ({}, {})


HOOKS = {"shop/__init__.py": "", "shop/hooks.py": "def old():\n    pass\ndef kept():\n    pass\n"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("shop/settings.py", 'MIDDLEWARE = ["shop.hooks.@@"]\n'),
        ("setup.py", 'from setuptools import setup\nsetup(entry_points={"console_scripts": ["s = shop.hooks:@@"]})\n'),
    ],
)
@pytest.mark.parametrize(("name", "breaks"), [("old", 1), ("kept", 0), ("never", 0)])
def test_a_string_that_names_what_is_removed(check, path, text, name, breaks):
    answer = check(HOOKS | {path: text.replace("@@", name)}, {"shop/hooks.py": "def kept():\n    pass\n"})
    assert (len(answer.broken), len(answer.doubtful)) == (breaks, 0)


FIXTURE = "import pytest\n@pytest.fixture\ndef db():\n    return 1\n"


@pytest.mark.parametrize(
    ("head", "broken"),
    [({}, {"tests/test_a.py::test_a"}), ({"conftest.py": FIXTURE}, set()), ({"tests/test_a.py": ("db", "")}, set())],
    ids=["removed", "moved", "no longer asked for"],
)
def test_a_fixture_that_is_taken_away(check, head, broken):
    base = {"tests/conftest.py": FIXTURE, "tests/test_a.py": "def test_a(db):\n    assert 1\n"}
    assert check(base, {"tests/conftest.py": "import pytest\n"} | head).broken.keys() == broken


def test_a_name_that_a_mock_makes_can_be_used(check):
    test = "from shop import hooks\ndef test_a(monkeypatch):\n"
    test += "    monkeypatch.setattr(hooks, 'new', 1, raising=False)\n    assert hooks.new\n"
    assert check(HOOKS, {"tests/test_a.py": test}).verdict == "PASS"


@pytest.mark.parametrize(("name", "doubts"), [("com.shop.billing.Bill", 1), ("org.host.billing.Bill", 0)])
def test_a_java_import_from_a_missing_package_among_ours(check, name, doubts):
    base = {"pom.xml": "<project/>", "src/main/java/com/shop/Tax.java": "package com.shop; class Tax {}"}
    answer = check(base, {"src/main/java/com/shop/Tax.java": f"package com.shop; import {name}; class Tax {{}}"})
    assert (answer.broken, len(answer.doubtful)) == ({}, doubts)
