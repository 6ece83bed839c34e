"""Messages by the name of their topic, through the clients of Kafka, AMQP, Redis, NATS and SNS."""

from aftershock.frameworks.actions import ARGUMENTS, Selector, arg
from aftershock.frameworks.remote import Publishes, Subscribes
from aftershock.frameworks.rules import call, decorator, method
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression


def _routing_key(site: Site) -> Expression:
    """An exchange that fans out needs no key, and is then the topic itself."""
    key = site.argument(1, "routing_key")
    return site.argument(0, "exchange") if key.literal == "" else key


_PUBLISHES = Publishes(arg(None, "TopicArn", "routing_key", "topic", "channel", "subject") | arg(0))

RULES = (
    method("publish produce send_and_wait", _PUBLISHES),
    method("send", _PUBLISHES, receiver="producer|kafka"),
    decorator("publish", _PUBLISHES, receiver="."),
    call(
        "subscribe psubscribe KafkaConsumer AIOKafkaConsumer",
        Subscribes(arg(None, "TopicArn", "topics", "subject", "topic") | ARGUMENTS),
    ),
    decorator("subscriber subscribe", Subscribes(ARGUMENTS)),
    call("basic_publish", Publishes(Selector(_routing_key))),
    call("queue_bind", Subscribes(arg(2, "routing_key") | arg(1, "exchange"))),
    call("basic_consume", Subscribes(arg(0, "queue"))),
)
