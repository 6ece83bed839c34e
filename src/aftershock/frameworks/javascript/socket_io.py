"""The events of Socket.IO, from the server to its clients and back, and NestJS's gateways.

Every emitter has `on` and `emit`, so a socket is known by its name, in a repository that uses the library. A listener
on anything else is only a reason for doubt. An event's members are the sides that listen, since both may use one name.
"""

import re

from aftershock.frameworks.rules import call, decorator, method, module
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression, Syntax
from aftershock.model.wiring import UNHEARD, Declared, Lookup, Namespace, Used
from aftershock.model.wiring.text import HOLE

_SIGN = "<socket.io>"
EVENT = Namespace("socket event", Lookup.EXACT, is_closed=False, is_remote=True, sign=_SIGN)

_LIBRARY = ("socket.io", "socket-io", "@nestjs/websockets")
_SERVER, _CLIENT = "server", "client"
_SIGNS = {
    _SERVER: ('"socket.io"', "'socket.io'", "@nestjs/websockets", ".broadcast", ".handshake", "io.to(", "io.emit("),
    _CLIENT: ("socket.io-client", "-socket-io", "this.$", "useEffect", "onMount", "defineProps", "@angular/"),
}
_BUILT_IN = re.compile(
    r"(dis|re|secure)?[cC]onnect(ion|ing|_\w+)?|error|close|open|ping|pong|upgrade|data|end|drain|finish|lookup|ready"
    r"|timeout|readable|listening|(new|remove)Listener"
)
"""Those of the library, and of the sockets of Node.js."""
_SOCKET = re.compile(r"\$?(\w*socket\w*|s?io|nsp|\w*namespace)", re.IGNORECASE)
_NEAR_LIBRARY = re.compile(r"\w*(client|server)\w*|wss?", re.IGNORECASE)
_TO_CLIENTS = frozenset({"to", "in", "of", "except", "broadcast", "local", "sockets"})
_PASSES_ON = _TO_CLIENTS | {"timeout", "compress", "volatile", "value", "current"}
_CALLBACK = re.compile(r"\w*[cC]allback|cb|ack|resolve")
_WRAPPER = re.compile(r"emit(?!WithAck)[A-Z]\w*|socketEmit")
_OTHER_EMITTER = re.compile(r"new (\w+\.)?(EventEmitter|WebSocket)|(new )?(net|tls|dgram)\.|mitt\(")


def _socket(site: Site) -> list[str]:
    """The names in a receiver such as `io.to(room)`; none unless it is a socket."""
    receiver, names = site.receiver, list[str]()
    while receiver.name in _PASSES_ON and receiver.receiver:
        receiver, names = receiver.receiver, [*names, receiver.name]
    if any(_OTHER_EMITTER.match(each.head) for each in receiver.assigned):
        return []
    is_made = any(each.name == "io" for each in receiver.assigned)
    is_near = _NEAR_LIBRARY.fullmatch(receiver.name) and any(map(site.file.mentions, _LIBRARY))
    return [*names, receiver.name] if is_made or is_near or _SOCKET.fullmatch(receiver.name) else []


def _side(site: Site) -> str:
    """Where a file runs; "" if it does not show that."""
    sides = [side for side, words in _SIGNS.items() if any(map(site.file.mentions, words))]
    return sides[0] if len(sides) == 1 else ""


def _events(site: Site, name: Expression) -> list[str]:
    """A constant of another file is known by its own name, in brackets."""
    events = site.strings(name)
    if events == [HOLE] and name.ref:
        return [f"[{name.name}]"]
    is_near = any(map(site.file.mentions, _LIBRARY))
    return [each for each in events if not _BUILT_IN.fullmatch(each) and (is_near or each != "message")]


def _listen(site: Site, side: str, handler: Expression, *, is_certain: bool = True) -> None:
    name = site.argument(0)
    for event in _events(site, name):
        if is_certain and (HOLE in event or event.startswith("[")):
            site.report(Declared(EVENT, HOLE, leads_to=name.code))
        if not is_certain:
            site.report(Declared(EVENT, event, is_certain=False))
        elif HOLE not in event:
            site.report(Declared(EVENT, event, handler=handler.ref))
            for each in [side] if side else _SIGNS:
                site.report(Declared(EVENT, each, holder=event, handler=handler.ref))


def _on(site: Site) -> None:
    if _socket(site):
        _listen(site, _side(site), site.argument(1))
    elif site.argument(0).literal:
        _listen(site, "", site.argument(1), is_certain=False)


def _awaits_answer(site: Site) -> bool:
    last = site.arguments[-1]
    is_function = any(each.syntax is Syntax.FUNCTION for each in (last, *last.assigned))
    is_named = last.syntax is Syntax.NAME and bool(_CALLBACK.fullmatch(last.name))
    return site.name == "emitWithAck" or (len(site.arguments) > 1 and (is_function or is_named))


def _emit(site: Site) -> None:
    if socket := _socket(site):
        is_server = not _TO_CLIENTS.isdisjoint(socket) or _side(site) == _SERVER
        side = (_CLIENT,) if is_server else (_SERVER,) if _side(site) else ()
        for event in _events(site, site.argument(0)):
            if HOLE not in event:
                doubt = "a listener spells the name in another way" if event.startswith("[") else ""
                if not doubt and not _awaits_answer(site):
                    site.report(Used(EVENT, (event, *side), is_optional=True))  # the edge is sure, though no loss is
                    doubt = UNHEARD
                site.report(Used(EVENT, (event, *side), doubt=doubt))


def _emit_through(site: Site) -> None:
    """A project's own function, such as `emitTo(peer, "name")`."""
    for name in [each for each in site.arguments[:2] if each.syntax is Syntax.STRING and each.literal][:1]:
        for event in _events(site, name):
            site.report(Used(EVENT, (event,), doubt=f"{site.name} sends it to no socket"))


RULES = (
    module(lambda site: site.report(Declared(EVENT, _SIGN, is_certain=False)), mentions=_LIBRARY),
    method("on once addListener fromEvent fromOneTimeEvent", _on, when=lambda site: site.arguments),
    method("onAny prependAny", lambda site: site.report(Declared(EVENT, HOLE))),
    decorator("SubscribeMessage", lambda site: _listen(site, _SERVER, site.argument(1))),
    method("emit emitWithAck", _emit, when=lambda site: site.arguments),
    call(lambda name: bool(_WRAPPER.fullmatch(name)), _emit_through),
)
