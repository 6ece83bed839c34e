"""Messages by the name of their topic, through the usual clients of Kafka, NATS, Redis and AMQP."""

from aftershock.frameworks.actions import ARGUMENTS, Selector, arg, literal
from aftershock.frameworks.remote import Publishes, Subscribes
from aftershock.frameworks.rules import call, new
from aftershock.languages.common.sites.expressions import MISSING, Expression, Given, Syntax


def _github(repositories: str) -> tuple[str, ...]:
    return tuple(f"github.com/{each}" for each in repositories.split())


_KAFKA = _github("segmentio/kafka-go IBM/sarama Shopify/sarama confluentinc/confluent-kafka-go twmb/franz-go")
_NATS = _github("nats-io/nats.go")
_REDIS = _github("redis/go-redis go-redis/redis")
_AMQP = _github("rabbitmq/amqp091-go streadway/amqp")
_FIELDS = ("Topic", "GroupTopics", "Subject", "TopicPartition")


def _from_end(position: int) -> Selector:
    """Some clients take a context first."""
    return Selector(lambda site: site.arguments[-position] if len(site.arguments) >= position else MISSING)


def _key_or(key: Selector, exchange: Selector) -> Selector:
    """An exchange that fans out needs no key, and is then the topic itself."""
    return Selector(lambda site: exchange(site) if key(site).literal == "" else key(site))


def _topics_in(made: Expression) -> Expression:
    if made.syntax is not Syntax.MAP:
        return made
    return Given(items=[_topics_in(field) for field in made.entries if field.keyword in _FIELDS])


_IN_FIELDS = Selector(lambda site: _topics_in(site.argument(0)))

RULES = (
    call("Subscribe SubscribeTopics ConsumePartition", Subscribes(arg(0)), _KAFKA),
    call("Consume", Subscribes(arg(1)), _KAFKA),
    call("ConsumeTopics", Subscribes(ARGUMENTS), _KAFKA),
    call("DefaultProduceTopic", Publishes(ARGUMENTS), _KAFKA),
    new("Writer WriterConfig Message ProducerMessage Record Msg", Publishes(_IN_FIELDS), _KAFKA + _NATS),
    new("ReaderConfig", Subscribes(_IN_FIELDS), _KAFKA),
    call("Publish PublishAsync Request RequestWithContext", Publishes(literal(0) | literal(1)), _NATS),
    call("Subscribe SubscribeSync ChanSubscribe PullSubscribe", Subscribes(arg(0)), _NATS),
    call("QueueSubscribe QueueSubscribeSync ChanQueueSubscribe", Subscribes(arg(0)), _NATS),
    call("Publish", Publishes(_from_end(2)), _REDIS),
    call("Subscribe PSubscribe", Subscribes(ARGUMENTS), _REDIS),
    call("Publish PublishWithContext", Publishes(_key_or(_from_end(4), _from_end(5))), _AMQP),
    call("Consume ConsumeWithContext", Subscribes(_from_end(7)), _AMQP),
    call("QueueBind", Subscribes(_key_or(arg(1), arg(2))), _AMQP),
)
