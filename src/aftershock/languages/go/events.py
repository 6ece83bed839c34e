"""The topics that code publishes and subscribes to through the usual clients of Kafka, NATS, Redis and AMQP.

A client is known by its import path, and a topic by its literal or constant name. We err towards too few.
"""

import re
from collections.abc import Sequence
from typing import Final

from aftershock.languages.common.contracts import PUBLISHES, SUBSCRIBES, Clue
from aftershock.languages.go.lower import nodes as n
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.typer import Typer
from aftershock.languages.go.resolve.uses import Uses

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


class Events:
    """Those of one file."""

    def __init__(self, uses: Uses) -> None:
        self.clues: list[Clue] = []
        self._uses = uses

    def add_call(self, callee: t.Outside, node: n.Call) -> None:
        broker, name = _broker(callee), callee.name.rpartition(".")[2]
        if rule := _CALLS.get(broker, {}).get(name):
            side, places = rule
            topics = [topic for each in node.arguments[places] for topic in self._names(each)]
            if broker == "amqp":  # an exchange that fans out needs no key, and is then the topic itself
                given = node.arguments[places]
                topics = self._names(given[given[0] == n.Constant("string")]) if len(given) > 1 else topics
            self._add(side, topics[:1] if broker == "nats" else topics, node.line)

    def add_literal(self, made: t.Outside, node: n.Composite) -> None:
        if _broker(made) and (side := _LITERALS.get(made.name.removesuffix("()").rpartition(".")[2])):
            self._add(side, self._names(node), node.line)

    def _names(self, node: n.Node) -> list[str]:
        """Of a text, a pointer to one, a list of them, or the fields that hold them."""
        if type(node) is n.Composite:
            return [name for word, _, each in node.elements if word in ("", *_FIELDS) for name in self._names(each)]
        uses = self._uses
        typer = Typer(uses.packages, uses.members, uses.place, 0)  # which makes no edges
        typer.slots = uses.slots
        text = t.text_of(t.pointee(typer.value(node)))
        return [text] if _NAME.fullmatch(text) else []

    def _add(self, side: str, topics: Sequence[str], line: int) -> None:
        self.clues += [Clue(side, topic, source, line) for topic in topics for source in self._uses.sources]


def _broker(of: t.Outside) -> str:
    found = _CLIENT.match(of.name)
    return found.lastgroup or "" if found else ""
