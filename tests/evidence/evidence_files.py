"""A small project, and evidence files taken apart and put together by what the manual says, not by our code."""

import gzip
import json
from hashlib import sha256

SHOP = {
    ".aftershock.toml": '[[waivers]]\nid = "shop/cart.py::audit"\nreason = "old"\n',
    "shop/__init__.py": "",
    "shop/rates.json": "{}\n",
    "shop/tax.py": """
        def rate(kind):
            return 20 if kind else 0  # the usual rate

        def round_up(amount):
            return amount + 1
    """,
    "shop/cart.py": """
        from shop import tax

        class Cart:
            def total(self):
                return tax.rate("a secret word")

        def refund():
            return tax.rate(1), open("rates.json")

        def audit():
            return refund()

        def close():
            return tax.round_up(1)

        def peek(thing):
            return thing.total()
    """,
    "web/app.js": 'import "./gone.js";\nexport function draw() {}\n',
    "tests/test_cart.py": "from shop.cart import Cart\n\ndef test_total():\n    Cart().total()\n",
}
FAILS = {"shop/tax.py": "def rate(kind):\n    return 21 if kind else 0\n", "shop/rates.json": "[]\n"}
WARNS = {"shop/tax.py": SHOP["shop/tax.py"].replace("20", "21")}
PASSES = {"README.md": "A shop.\n"}
COVERAGE = "TN:tests/test_cart.py::test_total\nSF:shop/tax.py\nDA:1,1\nDA:2,0\nend_of_record\n"


def encoded(value):
    return json.dumps(value, separators=(",", ":")).encode()


def opened(file):
    """The outcome, the inputs, and the files of the graph."""
    outcome, inputs, *files = map(json.loads, gzip.decompress(file.read_bytes().partition(b"\n")[2]).splitlines())
    return outcome, inputs, files


def wrap(file, packed, version=1):
    header = {"format": "aftershock-evidence", "version": version, "bytes": len(packed)}
    file.write_bytes(encoded(header | {"sha256": sha256(packed).hexdigest()}) + b"\n" + packed)


def close(file, outcome, inputs, files, *more):
    wrap(file, gzip.compress(b"".join(encoded(line) + b"\n" for line in (outcome, inputs, *files, *more))))


def close_with_digests(file, outcome, inputs, files, *more):
    """As another release would write it, or a careful editor."""
    digests = b"".join(sha256(encoded(entry)).digest() for entry in files)
    inputs["graph"] |= {"files": len(files), "sha256": sha256(digests).hexdigest()}
    close(file, outcome | {"evidence": sha256(encoded(inputs)).hexdigest()}, inputs, files, *more)


def refusal(done):
    """The one line of a run that gave no answer."""
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    [line] = done.stderr.splitlines()
    assert "Internal error" not in line
    return line
