"""The namespaces that templates share with the code that renders them."""

from aftershock.model.wiring import Lookup, Namespace

TEMPLATE_FILE = Namespace(
    "template", Lookup.FILE, errors="TemplateDoesNotExist TemplateNotFound", folders=r"(templates|jinja2)/\Z"
)
LINK = Namespace("URL name", Lookup.EXACT, is_link=True, errors="NoReverseMatch BuildError NoMatchFound")
TAG = Namespace("template tag", Lookup.EXACT, is_closed=False, errors="TemplateSyntaxError")
FILTER = Namespace("template filter", Lookup.EXACT, is_closed=False, errors="TemplateSyntaxError")
FUNCTION = Namespace("template function", Lookup.EXACT, is_closed=False, errors="UndefinedError")
TAG_LIBRARY = Namespace("tag library", Lookup.FILE, is_closed=False, errors="TemplateSyntaxError")
