"""Common spellings are read from the text, the rest from the tree. Both must give the same facts."""

import gc
import re

import msgspec
import pytest

from aftershock.index.extraction import extract

SOURCE = """\
from shop.tax import rate, Table
LIMITS = [1, 2.5, "three"]
HOOKS = ["shop.hooks.fire", 'shop.hooks:stop', "no path"]
EMPTY = [None]
class Cart(Table.Base):
    def total(self, items):
        global LIMITS
        LIMITS = self.tax.rates.first(items, key=rate).amount
        if hasattr(self, "extra"):
            self.extra.add()
        kept = [lambda: items, {"a": 1}, True.real, None.__class__()]
        return größe.of(self.empty(), kept)
"""


def without_offsets(source):
    facts = msgspec.msgpack.decode(extract(".py", source.encode()))
    for declaration in facts[1]:
        declaration[-1] = [span[:2] for span in declaration[-1]]
    return facts


def test_spacing_does_not_alter_the_facts():
    spaced = re.sub(r"""("[^"]*"|'[^']*'|\d\.\d)|([.,(])""", lambda match: match[1] or f" {match[2]} ", SOURCE)
    facts = without_offsets(SOURCE)
    assert facts == without_offsets(spaced)
    assert [entry[1] for entry in facts[2]] == ["rate", "Table", "", ""]
    assert facts[4] == ""


@pytest.mark.parametrize("source", [SOURCE, "def f(a):\n    b = a\n    g(b, (\n"], ids=["valid", "broken"])
def test_a_file_leaves_nothing_for_the_garbage_collector(source):
    """It is switched off while a repository is indexed."""
    extract(".py", b"")
    gc.collect()
    gc.disable()
    try:
        extract(".py", source.encode())
        assert gc.collect() == 0
    finally:
        gc.enable()
