"""Celery's tasks: run by `delay`, by a signature or by name, and as messages between programs."""

from aftershock.frameworks.actions import RECEIVER, TITLE, Calls, Declares, Uses, arg, literal
from aftershock.frameworks.remote import Publishes, Subscribes
from aftershock.frameworks.rules import call, decorator, method
from aftershock.languages.common.sites import Site
from aftershock.model.wiring import Namespace

TASK = Namespace("task")


def _is_started(site: Site) -> bool:
    """Names such as `s` and `delay` are common, so only a function's call on a top-level name counts."""
    return site.build.level == "function" and bool(site.receiver.ref)


RULES = (
    decorator("task shared_task", Declares(TASK, literal(None, "name") | TITLE)),
    call("send_task signature", Uses(TASK, arg(0, "name"))),
    method("delay delay_on_commit apply_async s si", Calls(RECEIVER), when=_is_started),
    decorator("task shared_task", Subscribes(arg(None, "name"))),
    call("send_task", Publishes(arg(0, "name"))),
)
