"""The files that Django loads by convention, known by their paths and top-level names. We err towards too many."""

import re
from functools import cached_property
from typing import Final

from aftershock.languages.common.project.tooling import Framework
from aftershock.model.graph import FileGraph, definition_id, request_name

_STARTS: Final = re.compile(r"(.*/)?(apps|migrations/[^/]+)\.py")
_TAGS: Final = re.compile(r"(.*/)?templatetags/[^/]+\.py")
_ADMIN: Final = re.compile(r"(.*/)?admin(/[^/]+)?\.py")
_SETTINGS: Final = re.compile(r"(.*/)?([^/]*settings[^/]*|settings/[^/]+)\.py")
_RENDERS: Final = ("django.template.", "django.shortcuts.render")
_NAMES: Final = ("urlpatterns", "INSTALLED_APPS", "ROOT_URLCONF", "DATABASES", "MIDDLEWARE")


class Django(Framework):
    """Django finds settings, URLconfs, app configurations, admin sites, migrations and template tags by name."""

    name = "Django"

    def imports(self, path: str) -> bool:
        ids = (definition_id(path, name) for name in _NAMES)
        defines = any(id in self._graph.definitions or id in self._removed for id in ids)
        named = (kind.fullmatch(path) for kind in (_STARTS, _TAGS, _ADMIN, _SETTINGS))
        return (defines or any(named)) and self.is_used

    def starts(self, path: str) -> bool:
        """Whether it runs the file's functions before any test: at start-up, or to build the database."""
        return bool(_STARTS.fullmatch(path)) and self.is_used

    def may_configure(self, path: str) -> bool:
        return bool(_SETTINGS.fullmatch(path))

    def holds_tags(self, path: str) -> bool:
        return bool(_TAGS.fullmatch(path)) and self.is_used

    def drivers_of(self, path: str) -> list[str]:
        """The definitions that may make it run the functions of an admin site or of template tags.

        All the site's tests would be too many: over the functions of django-waffle 5.0.0, they give a mean share
        selected of 0.60, against 0.43 with these.
        """
        if self.holds_tags(path):
            return self._unrouted + self._renderers
        return self._unrouted if _ADMIN.fullmatch(path) and self.is_used else []

    def site_of(self, path: str) -> str:
        """The nearest `manage.py` above a file; "" if there is none."""
        while path:
            path = path.rpartition("/")[0]
            if (script := f"{path}/manage.py".lstrip("/")) in self._graph.files:
                return script
        return ""

    def tests_of(self, site: str) -> list[FileGraph]:
        """Every Python test file that is not another site's. An application outside any site may serve them all."""
        files = (file for file in self._graph.files.values() if file.tests and file.path.endswith(".py"))
        return [file for file in files if not site or self.site_of(file.path) in (site, "")]

    @cached_property
    def is_used(self) -> bool:
        files = self._graph.files.values()
        return any(name.partition(".")[0] == "django" for file in files for _, name in file.outside)

    @cached_property
    def _unrouted(self) -> list[str]:
        """Those that request a URL for which no view of the repository's is known."""
        sources = (guess.source for guess in self._graph.guesses_named(request_name("url")) if not guess.called)
        return [source for source in sources if self._graph.definitions[source].path.endswith(".py")]

    @cached_property
    def _renderers(self) -> list[str]:
        files = (file for path, file in self._graph.files.items() if not _TAGS.fullmatch(path))
        return [source for file in files for source, name in file.outside if name.startswith(_RENDERS)]
