"""The signals of Django and Blinker, each known by the last name of its variable."""

from collections.abc import Sequence

from aftershock.frameworks.actions import handlers_in
from aftershock.frameworks.python.django import PACKAGES
from aftershock.frameworks.python.orm import MODEL, model_name
from aftershock.frameworks.rules import decorator, method
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression
from aftershock.model.wiring import START_UP, Declare, Namespace, Use

SIGNAL = Namespace("signal")

_MODEL_SIGNALS = frozenset({"pre_save", "post_save", "pre_delete", "post_delete", "pre_init", "post_init"})


def _connect(site: Site, signal: Expression, receivers: Sequence[int]) -> None:
    """What Django itself sends is no use of the signal that we can see, so a model or the start stands for it."""
    name = signal.qualified.rpartition(".")[2]
    if not name:
        return
    site.declare(Declare(SIGNAL, SIGNAL.route(name)), receivers)
    sender = site.argument(1 if site.name == "connect" else None, "sender")
    model = sender.literal or sender.qualified
    if name in _MODEL_SIGNALS and model and not model.startswith(PACKAGES) and not model.endswith("User"):
        site.declare(Declare(MODEL, MODEL.route(model_name(model))), receivers)
    elif signal.qualified.startswith(PACKAGES):
        site.declare(Declare(START_UP, START_UP.route(name)), receivers)


def _receiver(site: Site) -> None:
    for signal in site.argument(0, "signal").items:
        _connect(site, signal, [site.subject.register])


def _send(site: Site) -> None:
    signal = site.receiver
    is_field = signal.head.startswith(("self.", "cls.")) and site.argument(None, "sender")
    for each in (signal, *(signal.assigned if is_field else ())):
        if name := each.qualified.rpartition(".")[2]:
            site.report(Use(SIGNAL, SIGNAL.route(name)))


RULES = (
    decorator("receiver", _receiver),
    decorator("connect connect_via", lambda site: _connect(site, site.receiver, [site.subject.register])),
    method("connect", lambda site: _connect(site, site.receiver, handlers_in(site.argument(0, "receiver")))),
    method("send send_robust asend asend_robust send_async", _send),
)
