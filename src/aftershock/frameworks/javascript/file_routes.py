"""The routes that Next.js, Nuxt and SvelteKit take from the paths of files, and the settings that alter them."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product

from aftershock.frameworks.remote import keep_constant, only
from aftershock.frameworks.routing import Application, Place, Serves
from aftershock.frameworks.rules import Spells, key
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression, Strings
from aftershock.model.paths import ancestors, dirname, join
from aftershock.model.wiring import PAGE, Declared, FileRoute, Role
from aftershock.model.wiring.routes import ROOT, VERBS, Route
from aftershock.model.wiring.text import HOLE, Reference, Referent, Text

_SCRIPTS = (".js", ".ts", ".mjs", ".mts", ".cjs", ".jsx", ".tsx")
_SCRIPT = r"\.[cm]?[jt]sx?"
_NEXT = Application("next", tuple(f"next.config{suffix}" for suffix in _SCRIPTS))
_NUXT = Application("nuxt", tuple(f"nuxt.config{suffix}" for suffix in _SCRIPTS))
_KIT = Application("@sveltejs/kit", ("svelte.config.js", "svelte.config.ts"))

_WHOLE_FILE = ""
_NEXT_PAGE = ("default", "metadata", "generateMetadata", "generateViewport", "generateStaticParams")
_NEXT_OLD_PAGE = ("default", "getServerSideProps", "getStaticProps", "getStaticPaths")
_BASE_PATH = "<base-path>"
_UNSEEN = re.compile(r"\(.*\)|@.*")
"""A group or a slot, which is no part of the URL."""
_OPTIONAL = re.compile(r"\[\[[^.].*\]\]|\[(locale|lang|lng)\]")
"""Middleware supplies the language of an address that has none."""
_PARAMETER = re.compile(r"[:*(][^/]*")
_MAX_FORMS = 8


def _paths(written: str, rest: str = ":rest+") -> list[str]:
    """With and without each optional segment, as `Route.parse` reads them. `rest` is what `[...name]` means."""

    def forms(segment: str) -> Sequence[str]:
        if segment.startswith("[...") and not written.rstrip("/").endswith(segment):
            return [":name", ":name/:name"]  # a route can be open only at its end
        if segment.startswith(("[...", "[[...")):
            return [":rest?" if segment.startswith("[[") else rest]
        if _OPTIONAL.fullmatch(segment):
            return [":name", ""]
        return [":name" if "[" in segment else "" if _UNSEEN.fullmatch(segment) else segment.replace("%5F", "_")]

    return ["/" + "/".join(each) for each in islice(product(*map(forms, written.split("/"))), _MAX_FORMS)]


def _endpoint(place: Place, paths: Sequence[str], exports: dict[str, str]) -> Iterator[FileRoute | Declared]:
    """`exports` has the verb of each, or none for any."""
    base = Reference((f"{place.config}::{_BASE_PATH}",), Referent.OPTIONAL)
    for path in paths:
        for name, verb in exports.items():
            yield FileRoute(Route.parse(path, [verb], Text.of(base, path)), (name,), place.root)
        if (route := Route.parse(path)).is_open and not route.literals:  # as a proxy is
            yield Declared(PAGE, f"/{HOLE}", folder=place.root)


def _page(place: Place, paths: Sequence[str], exports: tuple[str, ...], layouts: tuple[str, ...]) -> list[FileRoute]:
    return [FileRoute(Route.parse(it, ["get"]), exports, place.root, is_page=True, layouts=layouts) for it in paths]


def _above(place: Place, *names: str) -> list[str]:
    """Each name in each folder from the top of the routes down to the file's."""
    top, folder = place.parts["top"], place.parts["route"].rstrip("/")
    return [join(top, each, name) for each in ancestors(folder) for name in names]


def _middleware(place: Place, *exports: str) -> Iterator[FileRoute | Declared]:
    yield FileRoute(ROOT, exports, place.root, Role.MIDDLEWARE, limited_by="config")
    yield from _forwarder(place)


def _forwarder(place: Place) -> Iterator[Declared]:
    """It may send any request anywhere. With its contents in the declaration, each edit is a new reason for doubt."""
    yield Declared(PAGE, HOLE, leads_to=place.blob(join(place.root, place.parts[0])), folder=place.root)


_BY_VERB = {verb.upper(): verb for verb in sorted(VERBS)}


def _next_app(place: Place) -> Iterator[FileRoute | Declared]:
    written = place.parts["route"]
    if re.search(r"(\A|/)(_|\(\.)", written):  # private, or shown only in place of another
        return
    if place.parts["kind"] == "route":
        yield from _endpoint(place, _paths(written), _BY_VERB)
    else:
        layouts = place.existing(_above(place, "layout", "template"), _SCRIPTS)
        yield from _page(place, _paths(written), _NEXT_PAGE, layouts)


def _next_pages(place: Place) -> Iterator[FileRoute | Declared]:
    top, written = place.parts["top"], re.sub(r"(\A|/)index\Z", "", place.parts["route"])
    if written.partition("/")[0] == "api":
        yield from _endpoint(place, _paths(written), {"default": ""})
    elif written not in ("_app", "_document", "_error"):
        layouts = place.existing([f"{top}/_app", f"{top}/_document"], _SCRIPTS)
        yield from _page(place, _paths(written), _NEXT_OLD_PAGE, layouts)


def _nuxt_server(place: Place) -> Iterator[FileRoute | Declared]:
    written = re.sub(r"\Aroutes/|/index\Z", "/", place.parts["route"])
    paths = _paths(written.replace("[...]", "[[...]]"))
    return _endpoint(place, paths, {"default": place.parts["verb"] or ""})


def _nuxt_page(place: Place) -> list[FileRoute]:
    """A page with the name of a folder holds the pages in it."""
    source, written = place.parts["source"], place.parts["route"]
    parents = [f"pages/{folder}" for folder in ancestors(dirname(written)) if folder]
    layouts = place.existing((source + stem for stem in ("app", "layouts/default", *parents)), [".vue"])
    written = re.sub(r"(?<![^/])_(?=\w)", "[", re.sub(r"(\A|/)index\Z", "", written))  # `_id` is the old `[id]`
    return _page(place, _paths(written, ":rest?"), ("default", _WHOLE_FILE), layouts)


def _kit(place: Place) -> Iterator[FileRoute | Declared]:
    paths = _paths(place.parts["route"], ":rest?")
    if place.parts["kind"] == "server":
        yield from _endpoint(place, paths, _BY_VERB | {"fallback": ""})
        return
    layouts = place.existing(_above(place, "+layout", "+layout.server"), (".svelte", *_SCRIPTS))
    yield from _page(place, paths, ("default", "load", _WHOLE_FILE), layouts)
    yield from (FileRoute(Route.parse(it, ["post"]), ("actions",), place.root, is_page=True) for it in paths)


def below_root(site: Site, url: Text) -> Text:
    """Without SvelteKit's `base` before it, which is where the application's routes start."""
    is_based = url.leading_reference == Reference(("base",)) and site.file.mentions("$app/paths")
    return Text(url.parts[1:]) if is_based else url


def _resolved(call: Expression, strings: Strings) -> list[Text] | None:
    """SvelteKit's `resolve` puts that base before a path, and fills the parameters of a route."""
    if not call.callee.qualified.startswith("$app/paths."):
        return None
    paths = (re.sub(r"/\([^/]*\)", "", str(each)) for each in strings.of(call.argument(0)))
    return [Text.of(re.sub(r"\[[^/]*\]", HOLE, path) or "/") for path in paths]


def _rewrite(site: Site) -> None:
    """One for every path is most often for another host, if it has a condition."""
    entry = site.expression.enclosing[0]
    if entry.option("destination") and (re.match(r"./\w", site.expression.head) or not entry.option("has", "missing")):
        _forward(site, site.expression)


def _route_rules(site: Site) -> None:
    for entry in site.expression.entries:
        if entry.option("redirect", "proxy"):
            site.report(Declared(PAGE, _PARAMETER.sub(HOLE, entry.keyword), is_certain=False))


def _forward(site: Site, paths: Expression) -> None:
    for path in (path for each in paths.items for path in site.strings(each) if path.strip(f"/{HOLE}")):
        site.report(Declared(PAGE, _PARAMETER.sub(HOLE, path), is_certain=False))


def _base_path(site: Site) -> None:
    """One that the environment gives is taken to be empty."""
    if HOLE not in str(path := only(site.texts(site.expression))):
        keep_constant(site, _BASE_PATH, path)


_FOLDERS = r"(?P<route>(?:[^/]+/)*)"
_VERB = "|".join(sorted(VERBS))

RULES = (
    Serves(_NEXT, rf"(?P<top>(?:src/)?app)/{_FOLDERS}(?P<kind>route|page)(?:\.page|\.api)?\.\w+", _next_app),
    Serves(_NEXT, r"(?P<top>(?:src/)?pages)/(?P<route>.+?)(?:\.page|\.api)?\.\w+", _next_pages),
    Serves(
        _NEXT, rf"(?:src/)?(?:middleware|proxy){_SCRIPT}", lambda it: _middleware(it, "middleware", "proxy", "default")
    ),
    Serves(_NEXT, rf"next\.config{_SCRIPT}", _forwarder),
    Serves(
        _NUXT,
        rf"(?:src/)?server/(?P<route>(?:api|routes)/.+?)(?:\.(?P<verb>{_VERB}))?(?:\.dev|\.prod)?{_SCRIPT}",
        _nuxt_server,
    ),
    Serves(_NUXT, r"(?P<source>(?:src/|app/)?)pages/(?P<route>.+?)(?:\.client|\.server)?\.(?:vue|[jt]sx)", _nuxt_page),
    Serves(_NUXT, rf"(?:src/)?server/middleware/.+{_SCRIPT}", lambda it: _middleware(it, "default")),
    Serves(_NUXT, rf"(?:src/|app/)?(?:nuxt\.config|router\.options|middleware/.+\.global){_SCRIPT}", _forwarder),
    Serves(_KIT, rf"(?P<top>src/routes)/{_FOLDERS}\+(?P<kind>server|page)(?:@[^/.]*|\.server)?\.\w+", _kit),
    Serves(_KIT, rf"src/hooks(?:\.server)?{_SCRIPT}", lambda it: _middleware(it, "handle", "reroute")),
    Serves(_KIT, rf"svelte\.config{_SCRIPT}", _forwarder),
    Spells("resolve resolveRoute", _resolved),
    key("source", _rewrite, mentions=("destination",)),
    key("routeRules", _route_rules),
    key("path alias", lambda site: _forward(site, site.expression), mentions=("definePageMeta", "pages:extend")),
    key("basePath", _base_path),
)
