"""What Python's frameworks connect by convention: tables of rules, by the last name of a callee or a decorator.

A view or a test seldom imports its framework, so most rules go by the shape of a call. Code that has none of
their names pays one dictionary lookup for each call.
"""

from typing import TYPE_CHECKING

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.frameworks import (
    clients,
    commands,
    django,
    events,
    fixtures,
    injection,
    routers,
    signals,
    testing,
    web,
)
from aftershock.languages.python.frameworks.sites import CallRule, DecoratorRule, Site

if TYPE_CHECKING:
    from aftershock.languages.python.lower.lowering import Lowering

CALL_RULES: dict[str, list[CallRule]] = {}
for _module in (testing, commands, django, fixtures, injection, clients, events, routers, signals, web):
    for _name, _on_call in _module.CALLS.items():
        CALL_RULES.setdefault(_name, []).append(_on_call)

_SENDERS = {**testing.SENDERS, **commands.SENDERS, **django.SENDERS}
SENDERS = frozenset(_SENDERS)
"""The names of the functions with which a test makes a request."""

_DECORATOR_RULES: dict[str, list[DecoratorRule]] = {}
for _module in (commands, django, events, signals, web):
    for _name, _on_decorator in _module.DECORATORS.items():
        _DECORATOR_RULES.setdefault(_name, []).append(_on_decorator)


def follow_call(site: Site, result: int) -> int:
    """Apply the rules for a call that has been lowered, and return its value."""
    for rule in CALL_RULES[site.name]:
        if further := rule(site):
            result = site.code.build.union((result, further))
    return result


def follow_handed(code: "Lowering", name: str, sender: Node) -> None:
    """One of `SENDERS` as an argument, as in `assertRaises(Error, call_command, "sync")` or `partial(client.get)`."""
    written = sender.parent
    if written is not None and written.type == "argument_list":
        site = Site(code, name, sender, written, (), code.source.line(sender))
        site.skipped = operands(written).index(sender) + 1
        _SENDERS[name](site)


def follow_decorator(code: "Lowering", decorator: Node, title: str, decorated: int) -> None:
    callee, written = decorator, None
    if decorator.type == "call":
        parts = decorator.children
        callee, written = parts[0], parts[-1]
    name = code.source.word(callee).rpartition(".")[2]
    for rule in _DECORATOR_RULES.get(name, ()):
        rule(Site(code, name, callee, written, (), code.source.line(decorator)), title, decorated)
