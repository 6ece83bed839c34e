"""Changes worth drawing, and the outside tools that judge the drawings."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

import aftershock

import programs

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


def needed(found, what):
    return programs.needed(found, what, "scripts/setup-browser")


@pytest.fixture(scope="session")
def npm_file():
    def find(name):
        file = Path(__file__).parent / "node_modules" / name
        return needed(file.exists() and file, f"The npm file {name}")

    return find


@pytest.fixture(scope="module")  # no wider, since Playwright keeps an event loop running in this thread
def browser():
    chromium = needed(shutil.which(os.getenv("CHROMIUM", "chromium")), "Chromium")
    needed(find_spec("playwright"), "Playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def shop(repo):
    """A committed change with one definition of each mark."""
    tax = "def rate():\n    return 1\n"
    repo.commit(
        {
            "tax.py": tax + "def round_up():\n    return 0\n",
            "cart.py": """
                import tax
                class Cart:
                    def total(self):
                        return tax.rate()
                def checkout():
                    return Cart().total()
                def refund():
                    return -tax.rate()
            """,
            "till.py": """
                import tax
                def close():
                    return tax.round_up()
                def tally(thing):
                    return thing.total()
            """,
            "tests/test_cart.py": """
                import cart, till
                def test_checkout():
                    cart.checkout()
                def test_close():
                    till.close()
            """,
        }
    )
    repo.commit({"tax.py": tax.replace("1", "2")})
    return aftershock.check(repo=repo.path, base="HEAD~", head="HEAD")


@pytest.fixture
def city(repo):
    """500 functions in 50 files, at three hops from a change. Tests reach most."""
    files = {"core.py": "def root():\n    return 1\n"}
    for file in range(50):
        below = range(10) if file < 25 else range(10, 25)
        lines = []
        for number in range(10):
            used = [below[(file * 7 + number * step) % len(below)] for step in (1, 3)]
            calls = ["core.root"] if file < 10 else [f"part{it}.work{number}" for it in used]
            lines += [f"def work{number}():", *(f"    import {it.split('.')[0]}\n    {it}()" for it in calls)]
        files[f"part{file}.py"] = "\n".join(lines) + "\n"
        if file < 47:
            body = "".join(f"    part{file}.work{number}()\n" for number in range(10))
            files[f"tests/test_part{file}.py"] = f"import part{file}\ndef test_all():\n{body}"
    repo.commit(files)
    return aftershock.check(repo=repo.write({"core.py": "def root():\n    return 2\n"}).path, base="HEAD")


@pytest.fixture
def report_with_names(repo):
    """A report in which each name is that of a file, and of a method in it, that uses the change."""

    def report(names):
        uses = "import {{ ring }} from './bell.js';\nexport class A {{ {!r}() {{ ring() }} }}\nring();\n"
        bell = "export function ring() { return 1 }\n"
        repo.commit({"bell.js": bell} | {f"{name}.js": uses.format(name).encode() for name in names})
        return aftershock.check(repo=repo.write({"bell.js": bell.replace("1", "2")}).path, base="HEAD")

    return report
