"""Django's applications: what every test starts, what their classes declare, and their management commands."""

from aftershock.frameworks.actions import Declares, Uses, fixed, literal
from aftershock.frameworks.python.hooks import members_spelled
from aftershock.frameworks.python.orm import MODEL, model_name
from aftershock.frameworks.rules import call, function, passed, subclass
from aftershock.languages.common.sites import Site
from aftershock.model.wiring import MANAGEMENT, START_UP, Introspected, Lookup, Namespace, Use, Used
from aftershock.model.wiring.routes import ANYWHERE
from aftershock.model.wiring.text import HOLE

COMMAND_FILE = Namespace("management command", Lookup.FILE, is_closed=False, errors="CommandError")

_MENTIONS = ("django", "rest_framework")
_OWN_COMMANDS = frozenset(
    """
    changepassword check clearsessions collectstatic compilemessages createcachetable createsuperuser dbshell dumpdata
    flush loaddata makemessages makemigrations migrate runserver shell showmigrations startapp test
    """.split()  # noqa: SIM905
)


def _start_test(site: Site) -> None:
    site.report(Use(START_UP, ANYWHERE))


def _subclass(site: Site) -> None:
    bases = " ".join(base.code for base in site.arguments)
    if "Test" in bases:
        _start_test(site)
    elif "Config" in bases and "def ready(" in site.expression.code:
        Declares(START_UP, fixed("ready"))(site)
    else:
        site.report(Introspected("Meta", members_spelled(" ".join(it.code for it in site.expression.entries))))
        if site.file.mentions("models"):
            site.report(Use(MODEL, MODEL.route(model_name(site.name))))


def _call_command(site: Site) -> None:
    for name in site.strings(site.argument(0)):
        site.report(Use(MANAGEMENT, ANYWHERE if HOLE in name else MANAGEMENT.route(name), method="handle"))
        if HOLE not in name and name not in _OWN_COMMANDS:
            site.report(Used(COMMAND_FILE, (f"management/commands/{name}.py",)))


RULES = (
    subclass("Command", Declares(MANAGEMENT, from_path=r"([^/.]*)[^/]*\Z")),
    *(kind("call_command", _call_command) for kind in (call, passed)),
    function("test*", _start_test, mentions=_MENTIONS, when=lambda site: site.build.level == "module"),
    subclass(lambda title: title != "Command", _subclass, mentions=_MENTIONS),
    call("get_model", Uses(MODEL, literal(1, "model_name") | literal(0), model_name)),
)
