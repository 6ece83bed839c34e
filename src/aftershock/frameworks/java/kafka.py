"""Kafka's topics, through its own client and Spring's."""

import re

from aftershock.frameworks.actions import Selector, arg
from aftershock.frameworks.java.routes import configured
from aftershock.frameworks.remote import Publishes, Subscribes
from aftershock.frameworks.rules import call, decorator, new
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression, Given

_TOPIC = re.compile(r"[\w.-]+")


def _topics(written: Selector) -> Selector:
    """With the defaults of the properties that they name."""

    def select(site: Site) -> Expression:
        names = (configured(name) for each in written(site).items for name in site.strings(each))
        return Given(items=[Given(name) for name in names if _TOPIC.fullmatch(name)])

    return Selector(select)


_LISTED = Selector(lambda site: Given(items=site.argument(0).arguments))
"""As in `List.of("a", "b")`."""

RULES = (
    decorator("KafkaListener", Subscribes(_topics(arg(None, "topics")))),
    call("subscribe", Subscribes(_topics(_LISTED)), package=("org.apache.kafka",)),
    new("ProducerRecord", Publishes(_topics(arg(0)))),
    call("send", Publishes(_topics(arg(0))), origin=r".*Kafka(Template|Operations)\.send$", when=arg(1)),
)
