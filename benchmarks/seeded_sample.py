"""Writes a small pytest project with a site for each kind of bug in `seeded_bugs.py`.

    python seeded_sample.py NEW_FOLDER

Two test files make the same checks, so whatever is computed once runs in the first and only serves the second.
"""

import sys
from pathlib import Path

import corpus

MODULES = {
    "totals": "def total(price, tax):\n    return price + tax\n",
    "limits": "MOST_ITEMS = 20\n",
    "letters": """\
from pathlib import Path

def greeting(name):
    text = Path(__file__).with_name("greeting.html").read_text()
    return text.replace("{{ name }}", name)
""",
    "rates": """\
import json
from pathlib import Path

RATES = json.loads(Path(__file__).with_name("rates.json").read_text())
""",
    "sizes": "def doubled(size):\n    return size + size\n\nLARGE = doubled(4)\n",
    "fees": """\
from functools import cache

def surcharge(fee):
    return fee + 1

@cache
def postage():
    return surcharge(2)

def delivered(price):
    return price + postage()
""",
    "stock": "def stocked(count):\n    return {'pens': count + 1}\n",
    "tool": "def answer():\n    return 40 + 2\n\nif __name__ == '__main__':\n    print(answer())\n",
}
CHECKS = {
    "totals()": "totals.total(2, 1) == 3",
    "limits()": "limits.MOST_ITEMS == 20",
    "letters()": "letters.greeting('Ada') == 'Dear Ada'",
    "rates()": "rates.RATES['tax'] == 7",
    "sizes()": "sizes.LARGE == 8",
    "fees()": "fees.delivered(1) == 4",
    "stock(shelf)": "shelf == {'pens': 3}",
    "tool()": "int(subprocess.check_output([sys.executable, '-m', 'shop.tool'])) == 42",
}
HEADER = "import subprocess\nimport sys\n\nfrom shop import fees, letters, limits, rates, sizes, totals\n"
TESTS = HEADER + "".join(f"\ndef test_{name}:\n    assert {check}\n" for name, check in CHECKS.items())
FILES = {
    **{f"shop/{name}.py": text for name, text in MODULES.items()},
    "shop/__init__.py": "",
    "shop/greeting.html": "Dear {{ name }}",
    "shop/rates.json": '{"tax": 7}\n',
    "tests/conftest.py": """\
import pytest

from shop.stock import stocked

@pytest.fixture(scope="session")
def shelf():
    return stocked(2)
""",
    "tests/test_first.py": TESTS,
    "tests/test_second.py": TESTS,
    "pytest.ini": "[pytest]\npythonpath = .\n",
    ".gitignore": "__pycache__\n",
}


def write(root: Path) -> None:
    root.mkdir()
    for path, text in FILES.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text)
    corpus.commit_all(root)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
