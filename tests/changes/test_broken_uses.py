"""What still uses something that is gone, what has only moved, and names that now mean other code."""

import pytest

LIB = "def keep():\n    return 1\n\ndef fee():\n    return 2\n"
KEPT = "def keep():\n    return 1\n"


@pytest.mark.parametrize(
    "user",
    [
        "from shop.lib import fee\ndef use(): return fee()",
        "from .lib import fee as charge\ndef use(): return charge",
        "from .lib import *\ndef use(): return fee()",
        "import shop.lib\ndef use(): return shop.lib.fee()",
        "from . import lib\ndef use(x=lib.fee): ...",
        "from shop import lib\n@lib.fee\ndef use(): ...",
        "from shop import lib\nclass use(lib.fee): ...",
        "from shop import lib\ndef use(x: lib.fee): ...",
        "from shop import lib\nuse = [lib.fee]",
        "def use():\n    from shop.lib import fee",
    ],
)
@pytest.mark.parametrize("after", [KEPT, None], ids=["the function", "the file"])
def test_each_kind_of_use_of_something_removed(check, user, after):
    base = {"shop/__init__.py": "", "shop/lib.py": LIB, "shop/other.py": "def fee(): return 3", "shop/main.py": user}
    answer = check(base, {"shop/lib.py": after})
    assert answer.verdict == "FAIL"
    assert answer.radius["shop/main.py::use"] == 1
    # Without the file, a star import gives no hint of which names it brought.
    assert set(answer.broken) & {"shop/main.py::use", "shop/main.py::<module>"}


def test_a_rename_breaks_only_the_callers_left_behind_and_selects_their_tests(check):
    base = {
        "lib.py": LIB,
        "new.py": "from lib import fee\ndef use(): return fee()",
        "old.py": "from lib import fee\ndef use(): return fee()",
        "test_old.py": "import old\ndef test_it(): old.use()",
        "test_keep.py": "import lib\ndef test_it(): lib.keep()",
    }
    answer = check(base, {"lib.py": ("fee", "charge"), "new.py": ("fee", "charge")})
    assert answer.broken == {"old.py::use": "uses lib.py::fee, which was removed"}
    # No test calls `charge`, so those that load its file are selected too.
    assert [(it.id, it.doubtful) for it in answer.report.tests] == [
        ("test_old.py::test_it", False),
        ("test_keep.py::test_it", True),
    ]


TILL = "class Till:\n    limit = 5\n    def open(self): return 1\n    def close(self): return 2\n"


@pytest.mark.parametrize(
    ("removed", "user"),
    [
        ("def close(self): return 2", "def use(): Till().close()"),
        ("def close(self): return 2", "def use(till: Till): till.close()"),
        ("def close(self): return 2", "class Own(Till):\n    def use(self): self.close()"),
        ("def close(self): return 2", "class Own(Till):\n    def use(self): super().close()"),
        ("limit = 5", "def use(): return Till.limit"),
    ],
)
def test_a_removed_member(check, removed, user):
    answer = check({"lib.py": TILL, "main.py": f"from lib import Till\n{user}"}, {"lib.py": (removed, "")})
    assert [id.rpartition(".")[2].removeprefix("py::") for id in answer.broken] == ["use"]


@pytest.mark.parametrize(
    "after",
    [
        "class Base:\n    def close(self): return 2\nclass Till(Base): ...",
        "import io\nclass Till(io.StringIO): ...",
        "class Till:\n    def __getattr__(self, name): return print",
        "class Till:\n    def __init__(self): self.close = print",
        "class Till:\n    close = print",
        "class Till: ...\nTill.close = print",
        "class Till: ...\nsetattr(Till, 'close', print)",
        "class Till: ...\nfor name in ('open', 'close'):\n    setattr(Till, name, print)",
        "class Till:\n    def __init__(self, **parts): self.__dict__.update(parts)",
        "class Till:\n    __slots__ = ('close',)",
        "import out\n@out.closeable\nclass Till: ...",
        "import out\nclass Till(metaclass=out.Closeable): ...",
        "import out\nclass Base(metaclass=out.Closeable): ...\nclass Till(Base): ...",
        "import out\nTill = out.make_class()",
        "from out import Till",
    ],
)
def test_a_member_that_may_now_come_from_elsewhere_is_not_broken(check, after):
    answer = check({"lib.py": TILL, "main.py": "from lib import Till\ndef use(): Till().close()"}, {"lib.py": after})
    assert answer.broken == {}
    assert answer.radius["main.py::use"] == 1


@pytest.mark.parametrize(
    "after",
    [
        "from core import fee",
        "from core import *",
        "from out import *",
        "def __getattr__(name): return print",
        "import core\nglobals().update(vars(core))",
        "for name in ['fee']:\n    globals()[name] = print",
        "import sys, core\nsys.modules[__name__] = core",
        "def load():\n    global fee\n    fee = print\nload()",
        "for fee in [print]: ...",
        "with open('x') as fee: ...",
        "def fee(:",
    ],
)
def test_a_name_that_may_still_be_there_is_not_broken(check, after):
    base = {"lib.py": LIB, "core.py": LIB, "main.py": "from lib import fee\ndef use(): fee()"}
    assert check(base, {"lib.py": after}).broken == {}


@pytest.mark.parametrize(
    "user",
    [
        "try:\n    from lib import fee\nexcept ImportError:\n    fee = None\ndef use(): return fee and fee()",
        "import lib\ndef use(): return getattr(lib, 'fee', None)",
        "import lib\ndef use(): return hasattr(lib, 'fee') and lib.fee()",
        "import lib, pytest\ndef use():\n    with pytest.raises(AttributeError):\n        lib.fee",
        "import lib\ndef use(case): case.assertRaises(AttributeError, lambda: lib.fee)",
        "import lib\ndef use(fee): return fee(), 'lib.fee'",
        "import lib\ndef use(): lib.fee = print",
    ],
)
def test_a_use_that_expects_the_absence_is_not_broken(check, user):
    assert check({"lib.py": LIB, "main.py": user}, {"lib.py": KEPT}).broken == {}


def test_removing_what_nothing_uses_passes(check):
    base = {"lib.py": LIB, "dead.py": "def a(): b()\ndef b(): a()", "test_lib.py": "def test_it(): ..."}
    answer = check(base, {"lib.py": KEPT, "dead.py": None})
    assert (answer.verdict, set(answer.changed.values()), answer.uncovered) == ("PASS", {"removed"}, set())


# Modules that are lost


def test_a_deleted_top_level_module_is_not_taken_for_an_installed_one(check):
    base = {"fees.py": LIB, "main.py": "import fees\ndef use(): fees.fee()"}
    assert check(base, {"fees.py": None}).broken == {"main.py::use": "uses fees.py::fee, which was removed"}


@pytest.mark.parametrize("manifest", ["requirements.txt", "pyproject.toml"])
def test_a_copy_may_be_swapped_for_the_real_package(check, manifest):
    base = {"fee_rules.py": LIB, "main.py": "import fee_rules\ndef use(): fee_rules.fee()", manifest: ""}
    answer = check(base, {"fee_rules.py": None, manifest: "# needs\nx = ['Fee-Rules']"})
    assert (answer.broken, answer.radius["main.py::use"]) == ({}, 1)


@pytest.mark.parametrize("built", ["shop/lib.pyx", "shop/lib.c"])
def test_a_module_may_be_swapped_for_a_compiled_one(check, built):
    base = {"shop/__init__.py": "", "shop/lib.py": LIB, "main.py": "from shop.lib import fee\ndef use(): fee()"}
    answer = check(base, {"shop/lib.py": None, built: "code"})
    assert (answer.broken, answer.verdict) == ({}, "WARN")


@pytest.mark.parametrize("name", ["_version", "tables"])
def test_a_generated_module_may_leave_git(check, name):
    base = {"shop/__init__.py": "", f"shop/{name}.py": LIB, "main.py": f"from shop.{name} import fee\ndef use(): fee()"}
    assert check(base, {f"shop/{name}.py": None, ".gitignore": f"/shop/{name}.py"}).broken == {}


# Moves


def test_a_renamed_file_moves_its_definitions(check):
    base = {"lib.py": LIB, "new.py": "from lib import fee\ndef use(): fee()", "test_x.py": "def test_it(): ..."}
    answer = check(base, {"lib.py": None, "core.py": LIB, "new.py": ("lib", "core")})
    assert answer.changed == {"core.py::fee": "moved", "core.py::keep": "moved"}
    assert [(file.path, file.old_path) for file in answer.report.changed_files if file.old_path] == [
        ("core.py", "lib.py")
    ]
    assert answer.broken == {}


def test_a_function_that_moves_breaks_those_who_look_in_the_old_place(check):
    base = {"lib.py": LIB, "core.py": "X = 1\n", "old.py": "from lib import fee\ndef use(): fee()"}
    answer = check(base, {"lib.py": KEPT, "core.py": "X = 1\ndef fee():\n    return 2\n"})
    assert answer.changed == {"core.py::fee": "moved"}
    assert answer.broken == {"old.py::use": "uses lib.py::fee, which moved to core.py::fee"}


def test_a_module_may_become_a_package(check):
    base = {"lib.py": LIB, "main.py": "from lib import fee\ndef use(): fee()"}
    answer = check(base, {"lib.py": None, "lib/__init__.py": "from .impl import *", "lib/impl.py": LIB})
    assert answer.broken == {}
    assert answer.changed["lib/impl.py::fee"] == "moved"


def test_a_file_that_is_renamed_and_edited_has_only_the_edit_modified(check):
    answer = check({"lib.py": LIB}, {"lib.py": None, "core.py": LIB.replace("2", "3")})
    assert answer.changed == {"core.py::fee": "modified", "core.py::keep": "moved"}


# Names that now mean other code


@pytest.mark.parametrize(
    ("path", "edit"), [("shop/__init__.py", (".flat", ".tiered")), ("main.py", ("from shop", "from shop.tiered"))]
)
def test_an_edited_import_reaches_the_users_of_its_name_alone(check, path, edit):
    base = {
        "shop/__init__.py": "from .flat import fee",
        "shop/flat.py": LIB,
        "shop/tiered.py": LIB,
        "main.py": "from shop import fee\ndef use(): fee()\ndef top(): use()\ndef idle(): ...",
    }
    radius = check(base, {path: edit}).radius
    assert {id: hops for id, hops in radius.items() if "<module>" not in id} == {"main.py::use": 1, "main.py::top": 2}


@pytest.mark.parametrize("is_added", [True, False])
def test_an_override_that_comes_or_goes_reaches_its_callers(check, is_added):
    plain = TILL + "class Own(Till):\n    pass\n"
    versions = [plain, plain + "    def close(self): return 3\n"]
    before, after = versions if is_added else reversed(versions)
    user = "from lib import *\ndef own(): Own().close()\ndef other(): Till().close()"
    answer = check({"lib.py": before, "main.py": user}, {"lib.py": after})
    assert (answer.broken, answer.radius) == ({}, {"main.py::own": 1})
