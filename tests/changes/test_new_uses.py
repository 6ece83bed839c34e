"""A change's own uses of what does not exist or does not fit, and the faults that it only inherits."""

import pytest

SHOP = {
    "shop/__init__.py": "",
    "shop/tax.py": "def rate(x): return x\nclass Till:\n    def open(self): return 1\n",
    "shop/cart.py": "def total(): return 1\n",
    "rules.py": "def limit(): return 1\n",
    "web/lib.ts": "export function fee(a: number) { return a }\n",
    "web/old.js": "module.exports = { fee() {} }\n",
}


def added(check, path, text, base=None, head=None):
    return check(SHOP | (base or {}), {path: text, **(head or {})})


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("shop/cart.py", "from shop.taxx import rate", "imports shop.taxx, which does not exist"),
        ("shop/new.py", "import shop.taxx", "imports shop.taxx, which does not exist"),
        ("shop/new.py", "def f():\n    from .taxx import rate", "imports .taxx, which does not exist"),
        ("shop/new.py", "from .tax import rtae", "uses shop/tax.py::rtae, which does not exist"),
        ("shop/new.py", "from shop import taxx", "uses shop/__init__.py::taxx, which does not exist"),
        ("shop/new.py", "from . import tax\ndef f(): tax.rtae(1)", "uses shop/tax.py::rtae, which does not exist"),
        ("shop/new.py", "from .tax import Till\ndef f(): Till().shut()", "Till.shut, which does not exist"),
        ("shop/new.py", "def f(): jsn.dumps(1)", "uses jsn, which is not defined"),
        ("shop/new.py", "from .tax import rate\ndef f(): rate()", "which needs the argument x"),
        ("shop/new.py", "try:\n    from .tax import no\nexcept ImportError:\n    raise", "which does not exist"),
        ("shop/new.py", "from . import tax\nclass Own(tax.Tilll): ...", "tax.py::Tilll, which does not exist"),
        ("web/new.ts", 'import "./libb"', "imports ./libb, which does not exist"),
        ("web/new.ts", 'export { fie } from "./lib"', "uses web/lib.ts::fie, which does not exist"),
        ("web/new.ts", 'import fee from "./lib"', "uses web/lib.ts::default, which does not exist"),
        ("web/new.ts", 'import { fee } from "./lib"\nfee(1, 2)', "fewer than it is given"),
        ("web/new.js", 'const old = require("./old")\nold.fie()', "uses web/old.js::fie, which does not exist"),
    ],
)
def test_certain(check, path, text, reason):
    answer = added(check, path, text)
    assert (answer.verdict, [each.endswith(reason) for each in answer.broken.values()]) == ("FAIL", [True])


@pytest.mark.parametrize(
    ("path", "text", "head"),
    [
        ("shop/new.py", "from shop.made import x", {".gitignore": "made.py"}),
        ("shop/new.py", "from shop.made import x", {"Makefile": "shop/made.py: schema.json"}),
        ("shop/new.py", "from shop.plugin import x", {"shop/__init__.py": "__path__.append('/opt')"}),
        ("shop/new.py", "from .tax import x", {"shop/tax.py": "import out\nglobals().update(out.ALL)"}),
        ("shop/new.py", "import sys\nif sys.version_info < (3,):\n    from .py2 import x", {}),
        ("shop/new.py", "class Mixin:\n    def f(self): self.shut()", {}),
        ("shop/new.py", "from .tax import x", {"shop/setup_tax.py": "from . import tax\ntax.x = 1"}),
        ("shop/new.py", "def f(): tr('a')", {"boot.py": "import builtins\nbuiltins.tr = str"}),
        ("shop/new.py", "from .tax import x", {"shop/tax.py": "import out\nout.install(__name__)"}),
        ("shop/new.py", "from . import tax\ntry:\n    tax.no()\nexcept TypeError:\n    pass", {}),
        ("main.py", "from rules import predicate", {"requirements.txt": "rules"}),
        ("web/new.ts", 'import env from "./env"', {"web/env.prod.ts": "export default 1"}),
        ("web/new.ts", 'import { x } from "./lib"', {"web/a.d.ts": 'declare module "./lib" { const x: 1 }'}),
        ("main.py", "import ruless", {}),
        ("main.py", "from shop.tax import Till\ndef f(x):\n    assert isinstance(x, Till)\n    x.open(1)", {}),
        ("shop/new.py", "from shop._core.maths import x", {"shop/_core.abi3.so": "x"}),
        ("docs/sample.py", "from shop.yours import x", {}),
        ("web/new.ts", 'import "./made"', {".gitignore": "made.ts"}),
        ("web/new.ts", 'import "./lib"\nfee(1)', {}),
        ("web/new.js", 'const { fie } = require("./old")', {}),
    ],
)
def test_doubtful(check, path, text, head):
    answer = added(check, path, text, head=head)
    assert (answer.broken, len(answer.doubtful)) == ({}, 1)


@pytest.mark.parametrize(
    ("path", "text", "base"),
    [
        ("shop/new.py", "import requests\nfrom yaml import load", {}),
        ("shop/new.py", "try:\n    from ._fast import go\nexcept ImportError:\n    pass\ndef f(): go()", {}),
        ("shop/new.py", "from shop.made import x\nfrom shop import made", {".gitignore": "/shop/made.py"}),
        ("shop/new.py", "from shop import _version, api_pb2", {}),
        ("shop/new.py", "from alembic import op", {"alembic/env.py": ""}),
        ("shop/new.py", "from shop.made import z", {"a.py": "import shop.made", "b.py": "import shop.made"}),
        ("shop/new.py", "def f(x: 'User'):\n    y: Order = x", {}),
        ("shop/new.py", "class Bad(Exception): ...\ndef f(): Bad().with_traceback(None), Bad().args", {}),
        (
            "test_a.py",
            "import pytest, rules\ndef test():\n    with pytest.raises(TypeError):\n        rules.limit(1)",
            {},
        ),
        ("test_a.py", "from unittest import mock\ndef test(): mock.patch('shop.tax.open')", {}),
        ("shop/new.py", "from shop import __file__\ndef f[T](x: T): return T", {}),
        ("shop/new.py", "from .made import x", {"shop/made.py": "for n in ['x']:\n    globals()[n] = 1"}),
        ("shop/new.py", "import sys\ndef f(x):\n    if isinstance(x, sys.modules['np'].array): x.go()", {}),
        ("shop/new.py", "import out\nclass M:\n    def f(self): self.save()\nclass C(M, out.Model): ...", {}),
        ("tests/fixtures/bad.py", "from shop.nothing import x", {}),
        ("web/new.ts", 'import old from "./old"\nimport Worker from "./lib?worker"\nimport "@/virtual"', {}),
        ("web/new.ts", 'import type { Fee } from "./old"', {"web/old.d.ts": "export type Fee = 1"}),
        ("web/new.ts", 'import { fee } from "./lib"\n// @ts-expect-error\nfee()', {}),
        ("web/new.js", 'let fast\ntry { fast = require("./fast") } catch {}', {}),
        ("web/new.test.js", 'jest.mock("./no", () => ({}), { virtual: true })\nconst no = require("./no")', {}),
    ],
)
def test_ruled_out(check, path, text, base):
    answer = added(check, path, text, base)
    assert (answer.broken, answer.doubtful) == ({}, {})


WRONG = (
    "from shop.gone import x\nfrom shop.tax import rate, never\ndef old():\n    return rate(1, 2), never(), x, jsn\n"
)


@pytest.mark.parametrize(
    "head",
    [
        {"shop/wrong.py": ("return", "print(1)\n    return")},
        {"shop/wrong.py": ("old", "renamed")},
        {"shop/wrong.py": ("rate(1, 2)", "rate(1, 2, 3)")},
        {"shop/wrong.py": None, "shop/sub/moved.py": WRONG},
        {"shop/wrong.py": "", "shop/cart.py": WRONG},
    ],
    ids=["edited", "renamed", "still wrong", "file moved", "function moved"],
)
def test_what_was_wrong_at_the_base_is_no_break(check, head):
    answer = check(SHOP | {"shop/wrong.py": WRONG}, head)
    assert (answer.broken, answer.doubtful) == ({}, {})


def test_a_file_that_moves_away_from_what_it_imports(check):
    text = 'import { fee } from "./lib"\nexport const use = () => fee(1)'
    assert check(SHOP | {"web/use.ts": text}, {"web/use.ts": None, "web/sub/use.ts": text}).broken
