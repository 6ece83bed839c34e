"""Messages by the name of their topic, through KafkaJS, amqplib, and the clients of Redis, NATS and SNS."""

from collections.abc import Sequence

from aftershock.frameworks.actions import Selector
from aftershock.frameworks.remote import Publishes, Subscribes
from aftershock.frameworks.rules import call, method
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Given, Syntax


def _topics(given: Expression) -> Expression:
    """A name, a list of them, or options that hold either."""
    return given.option("topic", "topics", "TopicArn", "cmd") or given


def _routing_key(arguments: Sequence[Expression]) -> Expression:
    """AMQP's key follows the exchange. An exchange that fans out needs none, and is the topic itself."""
    exchange, key, *_ = *arguments, MISSING, MISSING
    return exchange if key.literal == "" else key


def _published(site: Site) -> Expression:
    second, third = site.argument(1), site.argument(2)
    is_amqp = third and (third.syntax is not Syntax.MAP or second.syntax is Syntax.STRING)
    return _routing_key(site.arguments) if is_amqp else _topics(site.argument(0))


def _sent(site: Site) -> Expression:
    first = site.argument(0)
    return _topics(first.argument(0)) if first.head.startswith("new PublishCommand") else first.option("topic")


def _subscribed(site: Site) -> Expression:
    return Given(items=[_topics(site.argument(0)), *(each for each in site.arguments[1:] if each.literal)])


FIRST = Selector(lambda site: _topics(site.argument(0)))

RULES = (
    call("publish", Publishes(Selector(_published))),
    method("send", Publishes(Selector(_sent))),
    call("sendToQueue", Publishes(FIRST)),
    method("subscribe psubscribe pSubscribe consume", Subscribes(Selector(_subscribed))),
    call("bindQueue", Subscribes(Selector(lambda site: _routing_key(site.arguments[1:])))),
)
