"""Events by the name of their topic: KafkaJS, amqplib, Redis, NATS, SNS, and the clients of NestJS."""

from tree_sitter import Node

from aftershock.languages.common import contracts
from aftershock.languages.common.contracts import PUBLISHES, SUBSCRIBES
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.frameworks.addresses import option, spell
from aftershock.languages.javascript.frameworks.sites import Rule, Site
from aftershock.languages.javascript.lower.lowering import Lowering

_KEYS = ("topic", "topics", "TopicArn", "cmd")


def names_in(code: Lowering, node: Node) -> list[str]:
    """Of a name, a list of them, or options that hold either."""
    node = option(code, node, *_KEYS) or node
    return [text for item in (operands(node) if node.type == "array" else [node]) for text in spell(code, item)]


def _tell(site: Site, side: str, nodes: list[Node]) -> None:
    contracts.event(site.code.build, side, [name for node in nodes for name in names_in(site.code, node)], site.line)


def _keyed(site: Site, exchange: int) -> list[Node]:
    """AMQP's key, which follows the exchange. An exchange that fans out needs none, and is the topic itself."""
    nodes = site.arguments[exchange : exchange + 2]
    return nodes[:1] if nodes and site.code.source.literal(nodes[-1]) == "" else nodes[1:]


def _publish(site: Site) -> None:
    is_amqp = len(site.arguments) > 2 and site.arguments[2].type != "object"
    is_amqp |= len(site.arguments) > 2 and site.arguments[1].type == "string"
    _tell(site, PUBLISHES, _keyed(site, 0) if is_amqp else site.arguments[:1])


def _send(site: Site) -> None:
    code, first = site.code, site.arguments[0] if site.arguments else None
    if first is None or site.callee.type != "member_expression":
        return
    if first.type == "new_expression" and code.source.text.startswith(b"new PublishCommand", first.start_byte):
        _tell(site, PUBLISHES, operands(first.children[-1])[:1])
    elif (site.name == "send" and option(code, first, "topic")) or (
        len(site.arguments) == 2 and b"@nestjs/microservices" in code.source.text
    ):
        _tell(site, PUBLISHES, [first])


def _subscribe(site: Site) -> None:
    if site.callee.type == "member_expression":
        _tell(site, SUBSCRIBES, site.arguments[:1] + [node for node in site.arguments[1:] if node.type == "string"])


RULES: dict[str, Rule] = {
    **dict.fromkeys(("send", "emit"), _send),
    **dict.fromkeys(("subscribe", "psubscribe", "pSubscribe", "consume"), _subscribe),
    "publish": _publish,
    "sendToQueue": lambda site: _tell(site, PUBLISHES, site.arguments[:1]),
    "bindQueue": lambda site: _tell(site, SUBSCRIBES, _keyed(site, 1)),
}
