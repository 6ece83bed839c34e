"""What rules can say of other programs: the requests and messages that go to them, and the constants in those."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Final

from msgspec import Struct

from aftershock.frameworks.actions import Selector
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import ADDRESS_NAME, Expression, Syntax, is_address
from aftershock.model.wiring import Constant, Message, RemoteCall
from aftershock.model.wiring.text import COMPUTED, HOLE, Reference, Text

BASE: Final = "<base>"
"""The member of a client that stands for its base URL."""

_TOPIC_NAME: Final = re.compile(r"topic|queue|channel|subject|event|routing|pattern|task", re.IGNORECASE)
_MAX_LENGTH: Final = 300
_TOPIC: Final = re.compile(rf"\S{{1,{_MAX_LENGTH}}}")


class Publishes(Struct, frozen=True):
    """The site sends messages to a topic, or to each in a list."""

    topics: Selector

    def __call__(self, site: Site) -> None:
        report_topics(site, self.topics(site), is_published=True)


class Subscribes(Struct, frozen=True):
    topics: Selector

    def __call__(self, site: Site) -> None:
        report_topics(site, self.topics(site), is_published=False)


def report_topics(site: Site, topics: Expression, *, is_published: bool) -> None:
    pending = [topics]
    while pending:
        each = pending.pop()
        if each.syntax is Syntax.LIST:
            pending += each.parts
            continue
        for topic in site.likely_texts(each):
            if topic != COMPUTED and _TOPIC.fullmatch(str(topic)):
                site.report(Message(topic, is_published))


def report_calls(site: Site, verb: str, base: Text, urls: Iterable[Text]) -> None:
    for url in urls:
        says_anything = any(isinstance(part, Reference) or part.strip(HOLE) for part in url.parts)
        if says_anything and max(len(str(url)), len(str(base))) <= _MAX_LENGTH:
            site.report(RemoteCall(verb.upper(), base, url))


def urls_in(site: Site, url: Expression, *, is_client: bool) -> list[Text]:
    """What is not given to a known client counts only if it may be an address."""
    return [text for text in site.likely_texts(url) if is_client or is_address(text) or HOLE in str(text)]


def base_of(site: Site, client: Expression, given: Callable[[Site, Expression], Text | None]) -> Text:
    """What a client puts before its URLs. `given` reads that from the call that makes a client."""
    if client.ref:
        return Text.of(Reference((*client.ref, BASE)))
    bases = {base for made in client.assigned or [client] if (base := given(site, made)) is not None}
    return bases.pop() if len(bases) == 1 else COMPUTED


def as_base(site: Site, url: Expression) -> Text | None:
    return Text.of(only(site.likely_texts(url)), "/") if url else None


def only(texts: Sequence[Text]) -> Text:
    return texts[0] if len(texts) == 1 else COMPUTED


def names_address(name: str) -> bool:
    """Whether a variable is named as one that holds a part of an address, or a topic."""
    return bool(ADDRESS_NAME.search(name) or _TOPIC_NAME.search(name))


def keep_constant(site: Site, name: str | Reference, text: Text) -> None:
    if len(string := str(text)) <= _MAX_LENGTH and " " not in string:
        site.report(Constant(name, text))


def keep_if_address(site: Site, name: str, value: Expression) -> None:
    text = only(site.likely_texts(value))
    if text != COMPUTED and (names_address(name) or "/" in str(text)):
        keep_constant(site, name, text)
