"""The functions that import what a dotted path in a string names."""

from aftershock.frameworks.actions import Loads, arg
from aftershock.frameworks.rules import Models, call, method
from aftershock.languages.protocol import Effect

RULES = (
    call("import_string", Loads(arg(0)), package=("django.", "werkzeug.")),
    call("resolve_name", Loads(arg(0)), package=("pkgutil.",)),
    call("run", Loads(arg(0, "app")), package=("uvicorn.",)),
    call("setup", Loads(arg(None, "entry_points")), package=("setuptools.",)),
    method("from_object config_from_object", Loads(arg(0))),
    Models("django.utils.module_loading.import_string werkzeug.utils.import_string", Effect.LOAD),
)
