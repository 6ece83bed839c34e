"""A use that may be broken is doubtful, for a reason in the code that bears on it. Nothing else softens a break."""

import pytest

LIB = "def keep():\n    return 1\n\ndef fee(a):\n    return 2\n"
KEPT = "def keep():\n    return 1\n"
MAIN = "from lib import fee\ndef use(): fee(1)"


@pytest.mark.parametrize(
    "added",
    [
        "# TODO: look at __dict__, globals() and setattr(",
        "NOTE = 'globals()[name] = fee'",
        "class Point:\n    __slots__ = ('fee',)",
        "class Point:\n    def __init__(self, **parts): self.__dict__.update(parts)",
        "def copy(to, name): setattr(to, name, 1)",
        "def find(name): return globals()[name], vars(), locals()",
        "globals()['other'] = 1",
        "import sys\nHERE = sys.modules['os']",
    ],
)
def test_unrelated_python_leaves_a_break_certain(check, added):
    answer = check({"lib.py": LIB, "main.py": MAIN}, {"lib.py": KEPT + added})
    assert (list(answer.broken), answer.doubtful) == (["main.py::use"], {})


@pytest.mark.parametrize(
    ("added", "words"),
    [
        ("for name in names:\n    globals()[name] = print\nnames = []", "made at run time, at lib.py:4"),
        ("import out\nout.fill(globals())", "made at run time"),
        ("import sys, out\nsetattr(sys.modules[__name__], out.name, 1)", "made at run time"),
        ("exec(open('x').read())", "made at run time"),
        ("def __getattr__(name): raise AttributeError(name)", "supplies any name"),
        ("from os import *", "star import"),
    ],
)
@pytest.mark.parametrize("user", [MAIN, "import lib\ndef use(): lib.fee(1)", "from lib import fee"])
def test_a_module_that_may_supply_the_name(check, added, words, user):
    answer = check({"lib.py": LIB, "main.py": user}, {"lib.py": KEPT + added})
    assert (answer.verdict, answer.broken) == ("WARN", {})
    assert [words in doubt for doubt in answer.doubtful.values()] == [True]


@pytest.mark.parametrize(
    "user",
    [
        "try:\n    from lib import fee\nexcept ImportError:\n    raise SystemExit('install it')",
        "try:\n    from lib import fee\nexcept TypeError:\n    pass",
        "import lib, pytest\ndef use():\n    with pytest.raises(TypeError):\n        lib.fee()",
        "import lib\ndef other(x): return hasattr(x, 'fee')\ndef use(): lib.fee(1)",
        "import lib\ndef use(): lib.fee(1)  # AttributeError",
    ],
)
def test_a_guard_against_something_else_is_none(check, user):
    assert check({"lib.py": LIB, "main.py": user}, {"lib.py": KEPT}).broken


@pytest.mark.parametrize(
    "user",
    [
        "try:\n    from lib import fee\nexcept ImportError:\n    fee = None",
        "try:\n    from lib import fee\nexcept Exception:\n    fee = None",
        "import contextlib\nwith contextlib.suppress(ImportError):\n    from lib import fee",
        "import lib\nHAS = hasattr(lib, 'fee')\ndef use(): return HAS and lib.fee(1)",
        "import lib\ndef use(): return getattr(lib, 'fee', None)",
        "import lib\ndef use():\n    try:\n        lib.fee(1)\n    except AttributeError:\n        pass",
        "import lib\ndef use(case): case.assertRaises(AttributeError, lambda: lib.fee)",
    ],
)
def test_an_expected_absence_is_ruled_out(check, user):
    answer = check({"lib.py": LIB, "main.py": user}, {"lib.py": KEPT})
    assert (answer.broken, answer.doubtful) == ({}, {})


@pytest.mark.parametrize(
    ("head", "words"),
    [({".gitignore": "lib.py"}, "git ignores"), ({"lib.pyx": "x"}, "lib.pyx supplies it")],
)
def test_a_deleted_module_that_a_build_may_supply(check, head, words):
    answer = check({"lib.py": LIB, "main.py": MAIN}, {"lib.py": None, **head})
    assert (answer.broken, words in answer.doubtful["main.py::use"]) == ({}, True)


MODEL = "import out\nclass Till(out.Model):\n    def open(self): return 1\n    def close(self): return %s\n"


@pytest.mark.parametrize(("body", "doubtful"), [("2", ["main.py::use"]), ("super().close()", [])])
def test_a_method_that_an_outside_base_may_have(check, body, doubtful):
    base = {"lib.py": MODEL % body, "main.py": "from lib import Till\ndef use(till: Till): till.close()"}
    answer = check(base, {"lib.py": (f"def close(self): return {body}", "")})
    assert (answer.broken, list(answer.doubtful)) == ({}, doubtful)


@pytest.mark.parametrize(
    ("lib", "user", "words"),
    [
        ("import out\n@out.cached\ndef fee(a): 1", "def use(): fee(1)", "a decorator"),
        ("import out\nclass C(out.B):\n def __init__(s, a): 1", "def use(): C(1)", "outside base class"),
        ("class C:\n def fee(s, a): 1", "def use(c): c.fee(1)\nuse(C())", "the object is never"),
        ("def fee(a): 1", "def use():\n try:\n  fee(1)\n except (TypeError, KeyError):\n  pass", "meant to be caught"),
    ],
)
def test_a_call_that_may_no_longer_fit(check, lib, user, words):
    answer = check({"lib.py": lib, "main.py": f"from lib import *\n{user}"}, {"lib.py": ("a):", "a, b):")})
    assert (answer.broken, words in answer.doubtful["main.py::use"]) == ({}, True)


TS = "export function fee() { return 2 }\nexport function keep() { return 1 }\n"
TS_MAIN = 'import { fee } from "./lib"\nexport const use = () => fee()'


@pytest.mark.parametrize(
    ("added", "is_certain"),
    [
        ("const o = Object.assign({}, { a: 1 })", True),
        ("// exports[name] = new Proxy", True),
        ("class C { constructor(p) { Object.assign(this, p) } }", True),
        ('Object.defineProperty(exports, "__esModule", { value: true })', True),
        ("Object.assign(exports, make())", False),
        ('export * from "outside"', False),
    ],
)
def test_only_code_that_touches_the_exports_casts_doubt(check, added, is_certain):
    answer = check({"lib.ts": TS, "main.ts": TS_MAIN}, {"lib.ts": ("export function fee() { return 2 }", added)})
    assert (list(answer.broken), list(answer.doubtful))[:: 1 if is_certain else -1] == (["main.ts::use"], [])


def test_a_removed_import_of_a_package_may_leave_a_global(check):
    answer = check(
        {"main.js": 'import got from "got"\nexport const use = () => got()'}, {"main.js": ('import got from "got"', "")}
    )
    assert (answer.broken, answer.doubtful) == ({}, {"main.js::use": "it is a global"})


WORKSPACE = {
    "package.json": '{"workspaces": ["p/*"]}',
    "p/e/package.json": '{"name": "@r/e", "version": "1.0.0", "main": "index.ts"}',
    "p/e/index.ts": TS,
}


@pytest.mark.parametrize(
    ("manifest", "is_member"),
    [
        ('{"imports": {"#e": "@r/e"}}', True),
        ('{"imports": {"#e": {"node": "@r/e", "default": "other"}}}', True),
        ('{"dependencies": {"e": "workspace:@r/e@*"}}', True),
        ('{"dependencies": {"e": "workspace:../e"}}', True),
        ('{"dependencies": {"e": "npm:@r/e@^1.0.0"}}', True),
        ('{"dependencies": {"e": "npm:@r/e@0.9.0"}}', False),
    ],
)
def test_another_name_for_a_workspace_member(check, manifest, is_member):
    main = TS_MAIN.replace("./lib", "#e" if "#e" in manifest else "e")
    base = WORKSPACE | {"p/web/package.json": manifest, "p/web/main.ts": main}
    assert bool(check(base, {"p/e/index.ts": ("fee", "charge")}).broken) == is_member


@pytest.mark.parametrize(
    ("specifier", "manifest", "is_doubtful"),
    [("#app/lib", "{}", True), ("shop/lib", "{}", True), ("shop/lib", '{"dependencies": {"shop": "1"}}', False)],
)
def test_an_import_through_an_alias_that_is_not_read(check, specifier, manifest, is_doubtful):
    base = {"package.json": manifest, "src/shop/lib.ts": TS, "src/main.ts": TS_MAIN.replace("./lib", specifier)}
    answer = check(base, {"src/shop/lib.ts": ("fee", "charge")})
    assert (answer.broken, bool(answer.doubtful)) == ({}, is_doubtful)


def test_a_function_that_scripts_share(check):
    answer = check({"a.js": "function fee() {}\n", "b.js": "function use() { fee() }"}, {"a.js": ""})
    assert (answer.broken, answer.doubtful) == ({}, {"b.js::use": "another script defines it"})


def test_a_module_that_gives_way_to_a_link_to_nothing(repo):
    repo.commit({"lib.py": LIB, "main.py": MAIN})
    (repo.path / "lib.py").unlink()
    (repo.path / "lib.py").symlink_to("nowhere.py")
    assert [each["id"] for each in repo.json("check", "--base", "HEAD")["broken"]] == ["main.py::use"]


def test_a_field_that_is_no_longer_set(check):
    base = {"lib.py": "class C:\n    def __init__(s): s.total = 1", "main.py": "import lib\ndef use(): lib.C().total"}
    answer = check(base, {"lib.py": ("total", "amount")})
    assert (answer.broken, answer.doubtful) == ({}, {"main.py::use": "other code sets it on the object"})


@pytest.mark.parametrize(("mocked", "is_certain"), [("lib.fee", False), ("lib.keep", True)])
def test_a_call_of_what_the_test_mocks_need_not_fit(check, mocked, is_certain):
    test = f"import lib\nfrom unittest.mock import patch\ndef test_it():\n    with patch('{mocked}'): lib.fee()\n"
    assert bool(check({"lib.py": LIB}, {"test_it.py": test}).broken) == is_certain


@pytest.mark.parametrize(("alias", "is_certain"), [("void", False), ("string | void", False), ("string", True)])
def test_an_argument_whose_type_stands_for_void_may_be_left_out(check, alias, is_certain):
    base = {"lib.ts": f"type Payload = {alias};\nexport function send(it: Payload) {{ return it }}"}
    answer = check(base, {"main.ts": 'import { send } from "./lib";\nexport const use = () => send();'})
    assert bool(answer.broken) == is_certain
