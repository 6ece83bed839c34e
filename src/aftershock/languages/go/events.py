"""The topics that code publishes and subscribes to through the usual clients of Kafka, NATS, Redis and AMQP.

A client is known by its import path, and a topic by its literal or constant name. We err towards too few.
"""

import re
from collections.abc import Sequence
from typing import Final

from aftershock.languages.common.contracts import PUBLISHES, SUBSCRIBES, Clue
from aftershock.languages.common.lower import tree
from aftershock.languages.common.resolve.sites import CallSite

_CLIENT: Final = re.compile(
    r"""github\.com/(?:
        (?P<kafka>segmentio/kafka-go | (?:IBM|Shopify)/sarama | confluentinc/confluent-kafka-go | twmb/franz-go)
      | (?P<nats>nats-io/nats\.go)
      | (?P<redis>redis/go-redis | go-redis/redis)
      | (?P<amqp>rabbitmq/amqp091-go | streadway/amqp)
    )[./]""",
    re.VERBOSE,
)
_NAME: Final = re.compile(r"[^\s\0-\7]+")
_ALL: Final = slice(None)

_CALLS: Final[dict[str, dict[str, tuple[str, slice]]]] = {
    "kafka": {
        **dict.fromkeys(("Subscribe", "SubscribeTopics", "ConsumePartition"), (SUBSCRIBES, slice(1))),
        "Consume": (SUBSCRIBES, slice(1, 2)),
        "ConsumeTopics": (SUBSCRIBES, _ALL),
        "DefaultProduceTopic": (PUBLISHES, _ALL),
    },
    "nats": {
        **dict.fromkeys(("Publish", "PublishAsync", "Request", "RequestWithContext"), (PUBLISHES, slice(2))),
        **dict.fromkeys(("Subscribe", "SubscribeSync", "ChanSubscribe", "PullSubscribe"), (SUBSCRIBES, slice(1))),
        **dict.fromkeys(("QueueSubscribe", "QueueSubscribeSync", "ChanQueueSubscribe"), (SUBSCRIBES, slice(1))),
    },
    "redis": {"Publish": (PUBLISHES, slice(-2, -1)), **dict.fromkeys(("Subscribe", "PSubscribe"), (SUBSCRIBES, _ALL))},
    "amqp": {
        **dict.fromkeys(("Publish", "PublishWithContext"), (PUBLISHES, slice(-4, -6, -1))),
        **dict.fromkeys(("Consume", "ConsumeWithContext"), (SUBSCRIBES, slice(-7, -6))),
        "QueueBind": (SUBSCRIBES, slice(1, 3)),
    },
}
"""By broker and function: the side, and the arguments that may be topics. Some clients take a context first."""
_LITERALS: Final = {
    **dict.fromkeys(("Writer", "WriterConfig", "Message", "ProducerMessage", "Record", "Msg"), PUBLISHES),
    "ReaderConfig": SUBSCRIBES,
}
_FIELDS: Final = ("Topic", "GroupTopics", "Subject", "TopicPartition")


def clues(site: CallSite, sources: Sequence[str]) -> list[Clue]:
    found = _CLIENT.match(site.callee.outside)
    side, topics = _topics(site, found.lastgroup or "") if found else ("", [])
    return [Clue(side, topic, source, site.line) for topic in topics for source in sources]


def _topics(site: CallSite, broker: str) -> tuple[str, list[str]]:
    if type(site.node) is not tree.Call:
        side = _LITERALS.get(site.name.removesuffix("()"), "")
        return side, _names(site, site.node) if side else []
    if site.name not in _CALLS[broker]:
        return "", []
    side, places = _CALLS[broker][site.name]
    given = site.node.arguments[places]
    if broker == "amqp" and len(given) > 1:  # an exchange that fans out needs no key, and is then the topic itself
        given = [given[1] if given[0] == tree.Constant("string") else given[0]]
    topics = [topic for each in given for topic in _names(site, each)]
    return side, topics[:1] if broker == "nats" else topics


def _names(site: CallSite, node: tree.Node) -> list[str]:
    """Of a text, a pointer to one, a list of them, or the fields that hold them."""
    if type(node) is tree.Composite:
        return [name for each in node.elements if each.word in ("", *_FIELDS) for name in _names(site, each.value)]
    text = site.text(node)
    return [text] if _NAME.fullmatch(text) else []
