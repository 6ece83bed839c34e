"""The routes and topics that a revision exposes and consumes, as the analysis across repositories gets them."""

import pytest

import aftershock
from aftershock.gate.evidence.codec import read
from aftershock.model.endpoints import is_below, parse_path, serves, written


@pytest.fixture
def recorded(repo, tmp_path):
    def run(base, head):
        repo.commit(base)
        repo.write(head)
        repo.run("check", "--base", "HEAD", "--record", str(tmp_path / "run.evidence"))
        with (tmp_path / "run.evidence").open("rb") as stream:
            return read(stream).inputs

    return run


EVENTS = {
    "names.py": 'class Topics:\n    PAID = "out.constant"\nclass Task(Enum):\n    mail = "out.task"\n',
    "events.py": """
from names import Task, Topics

def publish(producer, channel, redis, sns, app, socket, name):
    producer.send("out.kafka", b"")
    producer.produce(topic=Topics.PAID)
    channel.basic_publish(exchange="", routing_key="out.amqp", body=b"")
    channel.basic_publish("out.fanout", "", b"")
    redis.publish("out.redis", "text")
    sns.publish(TopicArn="arn:aws:sns:eu-west-1:1:out-sns", Message="text")
    app.send_task("out.celery")
    app.send_task(Task.mail.value)
    producer.send(f"computed.{name}", b"")
    socket.send("hello")

def listen(consumer, channel, nats):
    KafkaConsumer("in.kafka", group_id="group")
    consumer.subscribe(["in.first", "in.second"])
    channel.basic_consume(queue="in.amqp", on_message_callback=print)
    channel.queue_bind(queue="q", exchange="e", routing_key="in.bound.*")
    nats.subscribe("in.nats", cb=print)

@app.task(name="in.celery")
def work(): ...
""",
    "events.ts": """
import { EventPattern, MessagePattern } from "@nestjs/microservices";
enum Topic { Shipped = "out.enum" }
export function publish(producer, channel, redis, sns, client, response) {
  producer.send({ topic: Topic.Shipped, messages: [] });
  channel.publish("exchange", "out.key", Buffer.from(""));
  channel.sendToQueue("out.queue", Buffer.from(""));
  redis.publish("out.channel", "text");
  sns.send(new PublishCommand({ TopicArn: "arn:aws:sns:eu-west-1:1:out-command" }));
  client.emit("out.nest", {});
  response.send("hello");
}
export class Listener {
  @EventPattern("in.event")
  hear() {}
  @MessagePattern({ cmd: "in.command" })
  answer(consumer, channel, store) {
    consumer.subscribe({ topics: ["in.topics"] });
    channel.consume("in.queue", () => {});
    store.subscribe(() => {});
  }
}
""",
}


def test_topics_are_known_by_their_names(recorded):
    endpoints = recorded(EVENTS, {"README.md": "text"}).graph.endpoints
    published = "kafka constant amqp fanout redis celery task enum key queue channel nest"
    heard = "kafka first second amqp bound.* nats celery event command topics queue"
    assert {(each.kind, each.role, each.name) for each in endpoints} == {
        *(("event", "exposes", name) for name in ("out-sns", "out-command")),
        *(("event", "exposes", f"out.{name}") for name in published.split()),
        *(("event", "consumes", f"in.{name}") for name in heard.split()),
    }
    assert [each.definition for each in endpoints if each.name == "in.event"] == ["events.ts::Listener.hear"]


def test_only_what_is_gone_is_withdrawn(recorded):
    source = '@app.route("/pets", methods=["GET", "POST"])\ndef pets():\n    producer.send("pets.made")\n'
    head = source.replace(', "POST"', "").replace("made", "born")
    withdrawn = recorded({"app.py": source}, {"app.py": head}).change.withdrawn
    assert [(str(each), each.definition) for each in withdrawn] == [
        ("POST /pets", "app.py::pets"),
        ("pets.made", "app.py::pets"),
    ]


def test_a_subscriber_to_a_withdrawn_topic_is_in_the_radius(repo):
    listener = 'export function listen(nats) { nats.subscribe("pets.*"); }\n'
    repo.commit({"app.py": 'def tell(nats):\n    nats.publish("pets.made")\n', "listen.ts": listener})
    repo.write({"app.py": 'def tell(nats):\n    nats.publish("animals.made")\n'})
    assert [item.id for item in aftershock.check(repo=repo.path, base="HEAD").radius] == ["listen.ts::listen"]


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        ("/v2/refunds/{id}", ((), "/v2/refunds/*")),
        ("post /x/:id/", (("POST",), "/x/*")),
        ("GET, PUT https://host/x/<int:id>?a=1", (("GET", "PUT"), "/x/*")),
        ("files/{name:path}", ((), "/files/**")),
    ],
)
def test_a_path_is_read_as_people_write_it(text, parsed):
    assert parse_path(text) == parsed


def test_a_name_covers_the_routes_below_it():
    route, outer = written("api", "exposes", "POST /v2/refunds/{id}/cancel"), written("api", "consumes", "/v2/refunds")
    assert is_below(route, outer)
    assert not serves(route, outer)
    assert not is_below(route, written("api", "consumes", "/v1/refunds"))
    assert not is_below(route, written("api", "consumes", "GET /v2/refunds"))
