"""The topics that Go code publishes and subscribes to."""

import pytest
from go_shop import check, names

from aftershock.gate.evidence.codec import read

CASES = {
    "kafka-go": (
        '"github.com/segmentio/kafka-go"',
        """_ = &kafka.Writer{Topic: paid}
        _ = kafka.Message{Topic: "sent", Key: []byte("key")}
        _ = kafka.Message{Topic: other}
        kafka.NewReader(kafka.ReaderConfig{GroupID: "mail", GroupTopics: []string{"a", "b"}})""",
        "paid sent",
        "a b",
    ),
    "sarama": (
        '"github.com/IBM/sarama"',
        """_ = &sarama.ProducerMessage{Topic: paid}
        group, _ := sarama.NewConsumerGroup([]string{"host"}, "mail", nil)
        group.Consume(ctx, []string{"a", paid}, nil)""",
        "paid",
        "a paid",
    ),
    "confluent": (
        '"github.com/confluentinc/confluent-kafka-go/v2/kafka"',
        """topic := "sent"
        _ = &kafka.Message{TopicPartition: kafka.TopicPartition{Topic: &topic}}
        var consumer *kafka.Consumer
        consumer.SubscribeTopics([]string{"a"}, nil)""",
        "sent",
        "a",
    ),
    "franz-go": (
        '"github.com/twmb/franz-go/pkg/kgo"',
        '_ = kgo.Record{Topic: paid}; kgo.NewClient(kgo.ConsumeTopics("a", "b"))',
        "paid",
        "a b",
    ),
    "nats": (
        '"github.com/nats-io/nats.go"',
        """conn, _ := nats.Connect("host")
        conn.Publish("order."+paid, []byte("x"))
        conn.Publish("order."+other, nil)
        conn.QueueSubscribe("order.*", "workers", nil)""",
        "order.paid",
        "order.*",
    ),
    "redis": (
        '"github.com/redis/go-redis/v9"',
        'var it *redis.Client; it.Publish(ctx, paid, "text"); it.Publish(ctx, other, "text"); it.Subscribe(ctx, "a")',
        "paid",
        "a",
    ),
    "amqp": (
        'amqp "github.com/rabbitmq/amqp091-go"',
        """var it *amqp.Channel
        it.PublishWithContext(ctx, "orders", paid, false, false, amqp.Publishing{})
        it.Publish("logs", "", false, false, amqp.Publishing{})
        it.Publish("orders", other, false, false, amqp.Publishing{})
        it.QueueBind("queue", "a", "orders", false, nil)
        it.Consume("b", "me", true, false, false, false, nil)""",
        "logs paid",
        "a b",
    ),
    "another library": ('"example.org/bus"', 'bus.Publish(paid, nil); bus.Subscribe("a", nil)', "", ""),
}


@pytest.mark.parametrize("name", CASES)
def test_topics(repo, tmp_path, name):
    imported, code, published, subscribed = CASES[name]
    repo.commit({"topics.go": 'package shop\nconst paid = "paid"\n'})
    repo.write({"run.go": f"package shop\nimport {imported}\nfunc run(ctx any, other string) {{\n{code}\n}}\n"})
    repo.run("check", "--base", "HEAD", "--record", str(tmp_path / "run.evidence"))
    with (tmp_path / "run.evidence").open("rb") as stream:
        found = read(stream).inputs.graph.endpoints
    by_role = [sorted(it.name for it in found if it.role == role) for role in ("exposes", "consumes")]
    assert by_role == [published.split(), subscribed.split()]


def test_a_subscriber_is_in_the_radius_of_a_withdrawn_topic(repo):
    start = 'package shop\nimport "github.com/nats-io/nats.go"\n'
    base = {
        "pay.go": start + 'func Pay(conn *nats.Conn) { conn.Publish("paid", nil) }',
        "mail.go": start + 'func Mail(conn *nats.Conn) { conn.Subscribe("paid", nil) }',
    }
    assert names(check(repo, {"pay.go": base["pay.go"].replace("paid", "settled")}, base).radius) == ["Mail"]
