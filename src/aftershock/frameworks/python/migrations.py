"""The graphs of migrations: each of Django's and Alembic's names those that come before it."""

from aftershock.frameworks.actions import VALUE, Declares
from aftershock.frameworks.rules import variable
from aftershock.languages.common.sites import Site
from aftershock.model.wiring import Declared, Lookup, Namespace, Used

MIGRATION = Namespace("migration", Lookup.FILE, is_sequence=True)
REVISION = Namespace("revision", Lookup.EXACT, is_link=True, is_sequence=True)

_OWN_APPS = frozenset({"admin", "auth", "contenttypes", "sessions", "sites"})


def _migrations(site: Site) -> None:
    """A squashed migration stands in for those that it replaces."""
    for pair in site.expression.items:
        app, name, *_ = *(each.literal for each in pair.items), None, None
        if app and name and app not in _OWN_APPS and not name.startswith("__"):
            path = f"{app}/migrations/{name}.py"
            used = Used(MIGRATION, (path,), is_optional=site.name == "run_before")
            site.file.report(Declared(MIGRATION, path) if site.name == "replaces" else used, pair.line)


def _revisions(site: Site) -> None:
    for each in site.expression.items:
        if each.literal:
            site.report(Used(REVISION, (each.literal,), is_optional=site.name != "down_revision"))


RULES = (
    variable(
        "dependencies replaces run_before", _migrations, when=lambda site: site.build.owner.startswith("Migration.")
    ),
    variable("revision", Declares(REVISION, VALUE), mentions=("down_revision",)),
    variable("down_revision depends_on branch_labels", _revisions, mentions=("down_revision",)),
)
