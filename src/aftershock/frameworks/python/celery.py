"""Celery's tasks: run by `delay`, by a signature, by name or by a schedule, and as messages between programs."""

from aftershock.frameworks.actions import RECEIVER, Calls, Selector, Uses, arg
from aftershock.frameworks.remote import Publishes, Subscribes
from aftershock.frameworks.rules import call, decorator, method, string
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression
from aftershock.model.wiring import Declared, Lookup, Namespace

TASK = Namespace("task", Lookup.EXACT, is_closed=False, errors="NotRegistered")
"""Another program may have further ones."""

_KEYS = ('"task"', "'task'")


def _task(site: Site) -> None:
    name = site.argument(None, "name")
    for each in site.strings(name) if name else [site.subject.title]:
        site.report(Declared(TASK, each, follows_module=not name))


def _scheduled(site: Site) -> Expression:
    """The value under the key `"task"`."""
    around = next(iter(site.expression.enclosing), MISSING)
    return (
        around.parts[-1]
        if site.expression.code in _KEYS and around.head.startswith(_KEYS) and len(around.parts) == 2
        else MISSING
    )


def _is_started(site: Site) -> bool:
    """Names such as `s` and `delay` are common, so only a function's call on a top-level name counts."""
    return site.build.level == "function" and bool(site.receiver.ref)


RULES = (
    decorator("task shared_task", _task),
    call("send_task signature", Uses(TASK, arg(0, "name"))),
    string(Uses(TASK, Selector(_scheduled)), starts="|".join(_KEYS), mentions=("schedule",)),
    method("delay delay_on_commit apply_async s si", Calls(RECEIVER), when=_is_started),
    decorator("task shared_task", Subscribes(arg(None, "name"))),
    call("send_task", Publishes(arg(0, "name"))),
)
