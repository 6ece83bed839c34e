"""What is sent by name within one program: Django's and Blinker's signals, and Celery's tasks."""

from tree_sitter import Node

from aftershock.languages.common import topics
from aftershock.languages.python.frameworks.sites import CallRule, DecoratorRule, Site, is_global, items
from aftershock.languages.python.frameworks.texts import assigned
from aftershock.model.facts import CallKind

_MODEL_SIGNALS = frozenset({"pre_save", "post_save", "pre_delete", "post_delete", "pre_init", "post_init"})
_SENT_BY_DJANGO = ("django.", "rest_framework.")


def _subscribe(site: Site, signal: Node, handlers: list[int]) -> None:
    code = site.code
    dotted = code.qualified(signal)
    name = dotted.rpartition(".")[2]
    if not name:
        return
    topics.register(code.build, topics.SIGNAL, name, handlers)
    sender = site.argument(1 if site.name == "connect" else None, "sender")
    model = (code.source.literal(sender) or code.qualified(sender)) if sender else ""
    if name in _MODEL_SIGNALS and model and not model.startswith(_SENT_BY_DJANGO) and not model.endswith("User"):
        topics.register(code.build, topics.MODEL, model.rpartition(".")[2].lower(), handlers)
    elif dotted.startswith(_SENT_BY_DJANGO):
        topics.register(code.build, topics.START_UP, name, handlers)


def _receiver(site: Site, title: str, handler: int) -> None:
    for signal in items(site.argument(0, "signal")):
        _subscribe(site, signal, [handler])


def _connected(site: Site, title: str, handler: int) -> None:
    if site.receiver is not None:
        _subscribe(site, site.receiver, [handler])


def _connect(site: Site) -> None:
    if site.receiver is not None and not site.is_decorator:
        _subscribe(site, site.receiver, site.handlers(0, "receiver"))


def _send(site: Site) -> None:
    code, signal = site.code, site.receiver
    if signal is None or not code.source.dotted(signal):
        return
    is_field = code.source.word(signal).startswith(("self.", "cls.")) and site.argument(None, "sender") is not None
    for each in (signal, *(assigned(code.source, signal) if is_field else ())):
        if name := code.qualified(each).rpartition(".")[2]:
            code.build.request(topics.SIGNAL, name, site.line)


def _task(site: Site, title: str, handler: int) -> None:
    topics.register(site.code.build, topics.TASK, (site.literal(None, "name") or title).replace(".", "/"), [handler])


def _send_task(site: Site) -> None:
    if name := site.literal(0, "name"):
        site.code.build.request(topics.TASK, name.replace(".", "/"), site.line)


def _delay(site: Site) -> None:
    """The arguments are serialised, so none of the repository's objects goes along."""
    names = site.code.source.dotted(site.receiver) if site.receiver else []
    build = site.code.build
    if is_global(site.code, names) and build.level == "function":
        build.call(site.named(site.receiver), (), site.line, (), CallKind.SPREAD)


CALLS: dict[str, CallRule] = {
    "connect": _connect,
    **dict.fromkeys(("send", "send_robust", "asend", "asend_robust", "send_async"), _send),
    **dict.fromkeys(("send_task", "signature"), _send_task),
    **dict.fromkeys(("delay", "delay_on_commit", "apply_async", "s", "si"), _delay),
}
DECORATORS: dict[str, DecoratorRule] = {
    "receiver": _receiver,
    **dict.fromkeys(("connect", "connect_via"), _connected),
    **dict.fromkeys(("task", "shared_task"), _task),
}
