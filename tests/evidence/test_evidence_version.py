"""One version is one analysis. Otherwise `replay --verify` would take honest evidence for a forgery.

`analysis.json` pins, for each version, what it makes of the sample. With PIN_ANALYSIS=1 this test writes the pin of a
version that CHANGELOG.md marks as unreleased. The sample stays as it is within a released version.
"""

import json
import os
from hashlib import sha256
from pathlib import Path

from evidence_files import opened

import aftershock

PINS = Path(__file__).with_name("analysis.json")
CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"
JAVA, JAVA_TESTS = "src/main/java/shop", "src/test/java/shop"

BASE = {
    "shop/__init__.py": "",
    "shop/rates.json": "{}\n",
    "shop/tax.py": """
        import json

        def rate(kind):
            return json.load(open("shop/rates.json"))[kind]

        def round_up(amount):
            return amount + 1
    """,
    "shop/cart.py": """
        from flask import Flask
        from shop import tax

        app = Flask(__name__)

        class Cart:
            def total(self):
                return tax.rate("food")

        class Basket(Cart):
            def total(self):
                return tax.round_up(super().total())

        def retry(action):
            return action()

        @app.get("/total")
        def show():
            return retry(Basket().total)

        def peek(thing, name):
            return thing.total(), getattr(tax, name)
    """,
    "tests/test_cart.py": """
        import pytest
        from shop.cart import Cart, app

        @pytest.fixture
        def cart():
            return Cart()

        def test_total(cart):
            assert cart.total()

        @pytest.mark.skip
        def test_show():
            app.test_client().get("/total")
    """,
    "package.json": '{"devDependencies": {"vitest": "3"}}\n',
    "web/price.ts": "export function price(n: number) { return n }\nexport const free = () => 0\n",
    "web/index.ts": 'export * from "./price"\n',
    "web/Total.tsx": """
        import { free, price } from "./index"
        export function Total() { return <b onClick={() => fetch("/total")}>{price(free())}</b> }
    """,
    "web/price.test.ts": 'import { it } from "vitest"\nimport { price } from "./price"\nit("is", () => { price(1) })\n',
    "go.mod": "module example.com/shop\n\ngo 1.22\n",
    "stock/stock.go": """
        package stock

        type Counter interface{ Count() int }
        type Shelf struct{}

        func (Shelf) Count() int { return 1 }
        func Left(c Counter) int { return c.Count() }
    """,
    "stock/stock_test.go": 'package stock\n\nimport "testing"\n\nfunc TestLeft(t *testing.T) { Left(Shelf{}) }\n',
    "pom.xml": "<project><groupId>shop</groupId><artifactId>shop</artifactId></project>\n",
    f"{JAVA}/Mail.java": "package shop;\npublic class Mail { int send(String to) { return 1; } }\n",
    f"{JAVA}/Order.java": 'package shop;\nclass Order { int place() { return new Mail().send("a"); } }\n',
    f"{JAVA_TESTS}/OrderTest.java": """
        package shop;
        import org.junit.jupiter.api.Test;
        class OrderTest { @Test void places() { new Order().place(); } }
    """,
    "scripts/release.py": "from shop.tax import round_up\n\nprint(round_up(1))\n",
}
HEAD = {
    "shop/rates.json": '{"food": 7}\n',
    "shop/tax.py": "def rate(kind, year=0):\n    return 7\n\ndef fee():\n    return rate()\n",
    "web/price.ts": "export function price(n: number) { return n + 1 }\n",
    "stock/stock.go": BASE["stock/stock.go"].replace("return 1", "return 2"),
    f"{JAVA}/Mail.java": BASE[f"{JAVA}/Mail.java"].replace("String to", "String to, int copies"),
}


def test_the_analysis_is_that_of_its_version(repo, tmp_path):
    repo.commit(BASE)
    repo.commit(HEAD)
    aftershock.check(repo=repo.path, base="HEAD~1", head="HEAD", record=tmp_path / "evidence")
    outcome, inputs, _ = opened(tmp_path / "evidence")
    parts = {"graph": inputs["graph"], "change": inputs["change"], "answers": outcome["fingerprints"]}
    found = {name: sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()[:16] for name, part in parts.items()}
    found["verdict"] = outcome["verdict"]

    version, pins = aftershock.__version__, json.loads(PINS.read_text(encoding="utf-8"))
    if os.getenv("PIN_ANALYSIS") and f"## {version} (unreleased)\n" in CHANGELOG.read_text(encoding="utf-8"):
        pins[version] = found
        PINS.write_text(json.dumps(pins, indent=2) + "\n", encoding="utf-8")
    assert found == pins.get(version), (
        f"The analysis is not that of {version}. If that is released, raise the version and head CHANGELOG.md with "
        "`## VERSION (unreleased)`. Then run `PIN_ANALYSIS=1 pytest tests/evidence/test_evidence_version.py`."
    )
