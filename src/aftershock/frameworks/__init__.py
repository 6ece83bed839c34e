"""What frameworks wire up, as rules. Each framework is one module with `RULES`, and one name in the table here.

A rule says which calls, decorators, base classes or variables *declare* a name in a namespace, which *use* one, and
which functions the framework *calls*. `rules` has the ways to pick sites, `actions` what can be said of them, and
`matcher` applies them. Modules are imported when their language is first read, so a warm run loads none.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Final

from aftershock import languages

if TYPE_CHECKING:
    from aftershock.frameworks.matcher import RuleMatcher
    from aftershock.languages.protocol import Semantics

FRAMEWORKS: Final = {
    "python": [
        *(f"django.{part}" for part in ("urls", "settings", "apps", "models", "queries", "rest", "views")),
        *("flask", "fastapi", "web", "templates", "loaders", "orm", "sqlalchemy", "migrations"),
        *("click", "celery", "signals", "brokers", "http_clients", "test_clients"),
        *("bases", "pydantic", "fixtures", "schemas", "hooks"),
    ],
    "template": ["jinja", "thymeleaf", "go"],
    "javascript": [
        *("express", "nest", "injection", "react", "vue", "file_routes", "pages"),
        *("socket_io", "brokers", "http_clients", "test_clients", "prisma", "schemas"),
    ],
    "go": ["net_http", "gin", "chi", "echo", "gorilla", "brokers", "templates", "schemas"],
    "java": [
        *("spring", "beans", "spel", "repositories", "jpql", "views", "routes"),
        *("http_clients", "kafka", "mapstruct", "annotations", "schemas", "tables"),
    ],
}
"""By language, the modules in its folder here."""

LOADERS: Final = {"python": ["django.files"]}
"""Likewise, those with `FILES` that a framework loads by name. Every run reads these. See `loading`."""


@cache
def matcher_for(language: str) -> "RuleMatcher":
    from aftershock.frameworks.matcher import RuleMatcher

    modules = (import_module(f"{__name__}.{language}.{name}") for name in FRAMEWORKS.get(language, ()))
    return RuleMatcher([rule for module in modules for rule in module.RULES])


@cache
def semantics_of(language: str) -> "Semantics":
    """A language's, with what its frameworks add."""
    return matcher_for(language).extend(languages.load(language).semantics)
