"""The heavy tests: those that take long, and those that need an outside program. They run only with `--heavy`."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
TOOLS = ROOT / ".tools"

heavy = False
"""Whether this run has `--heavy`."""


def skip_unless_heavy():
    if not heavy:
        pytest.skip("a heavy test: run scripts/test --heavy")


def needed(found, what, script):
    """A heavy run fails without the program, so that no test can be left out unseen."""
    skip_unless_heavy()
    return found or pytest.fail(f"{what} is not installed. Run {script}.")


def search_path():
    """What scripts/setup-conda installed, and then the PATH."""
    return os.pathsep.join([*map(str, sorted(TOOLS.glob("*/bin"))), os.environ["PATH"]])


def program(name, script):
    return needed(shutil.which(name, path=search_path()), name, script)
