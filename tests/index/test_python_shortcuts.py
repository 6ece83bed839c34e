"""Common spellings are read from the text, the rest from the tree. Both must give the same facts."""

import gc
import re
from functools import partial

import msgspec
import pytest

from aftershock import languages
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


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        (".py", 'class A:\n    "doc"\n    def f(self):\n        # "no"\n        g("a" "b", f"{h(\'c\')}", k="d")\n'),
        (".ts", "export class A {\n  // 'no'\n  f() { g('a', `b${h('c')}`, { k: \"d\" }) }\n}\n"),
        (".go", 'package p\n\nconst a = "a"\n\nfunc f() {\n\t// "no"\n\tg("b", h(`c`))\n}\n'),
        (".java", 'class A {\n  // "no"\n  void f() { g("a", h("b" + "c")); }\n}\n'),
    ],
)
def test_a_search_for_the_token_at_one_offset_agrees_with_the_whole_list(suffix, source):
    tokens = partial(languages.load(languages.language_name(suffix)).tokens, suffix, source.encode())
    starts = {offset for offset, _ in tokens()}
    assert {at for at in range(len(source)) if at in dict(tokens([at]))} == starts - {len(source)}
    assert len([*tokens([0])]) < len([*tokens()])
