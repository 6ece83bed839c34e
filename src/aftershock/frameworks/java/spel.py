"""Spring's expression language: the beans, classes and parameters that an expression starts from, and their members."""

import re

from aftershock.frameworks.java.beans import types_of_bean, use_bean
from aftershock.frameworks.java.typed import (
    binder,
    count_arguments,
    parameters,
    use_class,
    use_method,
    use_path,
    values,
)
from aftershock.frameworks.rules import decorator
from aftershock.languages.common.resolve.nominal.types import UNKNOWN, Type
from aftershock.languages.common.sites import Site
from aftershock.languages.java.resolve.properties import Access, Need
from aftershock.model.wiring.text import HOLE

_TOKEN = re.compile(rf"""'[^']*+'|"[^"]*+"|\$\{{[^}}]*+\}}|[\w${HOLE}]++|\?\.|\S""")
_EMBEDDED = re.compile(r"#\{((?:[^{}]|\{[^{}]*+\})*+)\}")
_READ = Need(Access.READ, takes_subclasses=True)
_DOTS = (".", "?.")


def _evaluate(site: Site, text: str, *, has_bare_beans: bool = False) -> None:
    """Where the container evaluates it, a bean needs no `@`."""
    tokens = ["", *_TOKEN.findall(text), "", ""]
    for at, word in enumerate(tokens):
        before = tokens[at - 1]
        if before == "@" and word[:1] == "'":
            word = word[1:-1]
        elif not word.isidentifier() or before in _DOTS:
            continue
        if word == "T" and tokens[at + 1] == "(":
            end = count_arguments(tokens, at + 1)[1]
            if HOLE not in (name := "".join(tokens[at + 2 : end - 1])):
                _members(site, use_class(site, name), tokens, end)
        elif before == "#":
            _members(site, parameters(site).get(word, UNKNOWN), tokens, at + 1)
        elif before == "@" or (has_bare_beans and tokens[at - 2] != "T" and tokens[at + 1] in _DOTS):
            use_bean(site, word)
            types = types_of_bean(binder(site), word)
            if len({*types}) == 1:
                _members(site, types[0], tokens, at + 1)


def _members(site: Site, type: Type, tokens: list[str], at: int) -> None:
    while type.of.path and at + 2 < len(tokens) and tokens[at] in _DOTS and tokens[at + 1].isidentifier():
        name, at = tokens[at + 1], at + 2
        if tokens[at] != "(":
            type = use_path(site, type, [name], _READ)
            continue
        count, end = count_arguments(tokens, at)
        if any(HOLE in each and each[0] not in "'\"" for each in tokens[at:end]):
            return
        type, at = use_method(site, type, name, count), end


def _whole(site: Site) -> None:
    for text in values(
        site.expression, *("value",) if site.name[:3] in ("Pre", "Pos") else ("key", "condition", "unless")
    ):
        _evaluate(site, text)


def _embedded(site: Site) -> None:
    for text in values(site.expression, *(each.keyword for each in site.arguments)):
        for found in _EMBEDDED.findall(text):
            _evaluate(site, found, has_bare_beans=site.name != "Query")


RULES = (
    decorator("PreAuthorize PostAuthorize PreFilter PostFilter", _whole),
    decorator("Cacheable CachePut CacheEvict EventListener TransactionalEventListener", _whole),
    decorator("Value Scheduled KafkaListener RabbitListener JmsListener Document Query", _embedded),
)
