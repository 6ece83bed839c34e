"""Flask's hooks and URL rules, and the resources of Flask-RESTful and Flask-RESTX. `web` has the routes."""

from aftershock.frameworks.actions import RECEIVER, Declares, MakesRouter, Mounts, arg, handlers_in, mount
from aftershock.frameworks.python.web import declare_view
from aftershock.frameworks.rules import BareViews, Models, call, decorator, method
from aftershock.frameworks.templates import LINK, TEMPLATE_FILE
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING
from aftershock.languages.protocol import Effect
from aftershock.model.wiring import URL, Declare, Declared, Nested, Role
from aftershock.model.wiring.routes import Route
from aftershock.model.wiring.text import HOLE

_REST = ("flask_restful.", "flask_restx.")

_AROUND_REQUESTS = "before_request after_request teardown_request"
_OWN_MIDDLEWARE = f"{_AROUND_REQUESTS} teardown_appcontext before_first_request url_value_preprocessor"
_OWN_FALLBACKS = """
errorhandler context_processor url_defaults template_filter template_global template_test
user_loader request_loader unauthorized_handler verify_password verify_token error_handler
"""
# With these a blueprint serves the whole application.
_GLOBAL_MIDDLEWARE = "before_app_request after_app_request teardown_app_request"
_GLOBAL_FALLBACKS = "app_errorhandler app_context_processor app_template_filter app_template_global app_template_test"


def _add_url_rule(site: Site) -> None:
    declare_view(site, site.argument(2, "view_func"), site.receiver.value(), site.argument(1).literal)


def _api(site: Site) -> int:
    """It goes on an application or a blueprint."""
    made = MakesRouter(arg(None, "prefix"), is_root=True)(site)
    if holder := site.argument(0, "app"):
        mount(site, MISSING, [made], holder.value())
    return made


def _name_blueprint(site: Site) -> None:
    for name in site.strings(site.argument(0, "name")) if site.build.level == "module" else ():
        site.report(Nested(LINK, f"{name}."))
    site.report(Declared(LINK, f"{HOLE}.static"))


def _name_application(site: Site) -> None:
    """An extension may add any endpoints and templates."""
    site.report(Declared(LINK, "static", is_certain=False))
    for namespace in (LINK, TEMPLATE_FILE) if site.name == "init_app" or site.file.mentions("flask_") else ():
        site.report(Declared(namespace, HOLE, package="an extension"))


def _add_resource(site: Site) -> None:
    site.report(Declared(LINK, HOLE + (site.argument(None, "endpoint").literal or site.argument(0).name.lower())))
    for path in site.arguments[1:]:
        if path.literal and not path.keyword:
            site.declare(Declare(URL, Route.parse(path.literal)), handlers_in(site.argument(0)), site.receiver.value())


RULES = (
    method("add_url_rule", _add_url_rule),
    decorator(_OWN_MIDDLEWARE, Declares(URL, on=RECEIVER, role=Role.MIDDLEWARE), receiver="."),
    decorator(_OWN_FALLBACKS, Declares(URL, on=RECEIVER, role=Role.FALLBACK), receiver="."),
    decorator(_GLOBAL_MIDDLEWARE, Declares(URL, role=Role.MIDDLEWARE), receiver="."),
    decorator(_GLOBAL_FALLBACKS, Declares(URL, role=Role.FALLBACK), receiver="."),
    method(f"{_AROUND_REQUESTS} teardown_appcontext", Declares(URL, handlers=arg(0), role=Role.MIDDLEWARE)),
    method("register_error_handler", Declares(URL, handlers=arg(1), role=Role.FALLBACK)),
    call("Api", _api, package=_REST),
    method("init_app", Mounts(RECEIVER, on=arg(0, "app")), receiver=r"api\Z"),
    call("Namespace", MakesRouter(arg(2, "path") | arg(0, "name")), package=_REST),
    call("Blueprint APIBlueprint", _name_blueprint),
    call("Flask Quart init_app", _name_application),
    call("add_resource", _add_resource),
    BareViews("View MethodView Resource"),
    Models("werkzeug.local.LocalProxy", Effect.PROXY),
)
