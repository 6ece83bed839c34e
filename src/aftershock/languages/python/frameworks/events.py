"""Events by the name of their topic: Kafka, AMQP, Redis, NATS, SNS, and Celery's tasks as other programs send them."""

import re

from tree_sitter import Node

from aftershock.languages.common import contracts
from aftershock.languages.common.contracts import PUBLISHES, SUBSCRIBES
from aftershock.languages.python.frameworks.addresses import spell
from aftershock.languages.python.frameworks.sites import CallRule, DecoratorRule, Site, items

_PRODUCER = re.compile(r"producer|kafka", re.IGNORECASE)


def _tell(site: Site, side: str, *nodes: Node | None) -> None:
    names = [text for node in nodes for item in items(node) for text in spell(site.code, item)]
    contracts.event(site.code.build, side, names, site.line)


def _publish(site: Site) -> None:
    if site.receiver is not None:
        named = site.argument(None, "TopicArn", "routing_key", "topic", "channel", "subject")
        _tell(site, PUBLISHES, named or site.argument(0))


def _send(site: Site) -> None:
    if site.receiver is not None and _PRODUCER.search(site.code.source.word(site.receiver)):
        _publish(site)


def _publish_amqp(site: Site) -> None:
    """An exchange that fans out needs no key, and is then the topic itself."""
    is_keyed = site.literal(1, "routing_key") != ""
    _tell(site, PUBLISHES, site.argument(1, "routing_key") if is_keyed else site.argument(0, "exchange"))


def _bind_queue(site: Site) -> None:
    _tell(site, SUBSCRIBES, site.argument(2, "routing_key") or site.argument(1, "exchange"))


def _subscribe(site: Site) -> None:
    if not site.is_decorator:
        named = site.argument(None, "TopicArn", "topics", "subject", "topic")
        _tell(site, SUBSCRIBES, *([named] if named else site.arguments))


def _subscriber(site: Site, title: str, handler: int) -> None:
    _tell(site, SUBSCRIBES, *site.arguments)


def _task(site: Site, title: str, handler: int) -> None:
    _tell(site, SUBSCRIBES, site.argument(None, "name"))


CALLS: dict[str, CallRule] = {
    **dict.fromkeys(("publish", "produce", "send_and_wait"), _publish),
    **dict.fromkeys(("subscribe", "psubscribe", "KafkaConsumer", "AIOKafkaConsumer"), _subscribe),
    "send": _send,
    "basic_publish": _publish_amqp,
    "queue_bind": _bind_queue,
    "basic_consume": lambda site: _tell(site, SUBSCRIBES, site.argument(0, "queue")),
    "send_task": lambda site: _tell(site, PUBLISHES, site.argument(0, "name")),
}
DECORATORS: dict[str, DecoratorRule] = {
    **dict.fromkeys(("task", "shared_task"), _task),
    **dict.fromkeys(("subscriber", "subscribe"), _subscriber),
}
