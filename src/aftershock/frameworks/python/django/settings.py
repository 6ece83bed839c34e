"""Django's settings: the names that code reads of them, and the applications and dotted paths that they load."""

from aftershock.frameworks.actions import VALUE, Declares, Loads, fixed
from aftershock.frameworks.python.django.files import FILES
from aftershock.frameworks.rules import Holds, call, decorator, variable
from aftershock.frameworks.templates import TAG_LIBRARY, TEMPLATE_FILE
from aftershock.languages.common.sites import Site
from aftershock.languages.protocol import NameHolder
from aftershock.model.wiring import START_UP, URL, Declared, Lookup, Namespace, Role
from aftershock.model.wiring.text import HOLE

SETTING = Namespace("setting", Lookup.EXACT)

_DEFAULTS = frozenset(
    """
    ABSOLUTE_URL_OVERRIDES ADMINS ALLOWED_HOSTS APPEND_SLASH AUTHENTICATION_BACKENDS AUTH_PASSWORD_VALIDATORS
    AUTH_USER_MODEL CACHES DATABASES DATABASE_ROUTERS DATETIME_FORMAT DATETIME_INPUT_FORMATS DATE_FORMAT
    DATE_INPUT_FORMATS DEBUG DEBUG_PROPAGATE_EXCEPTIONS DECIMAL_SEPARATOR DEFAULT_AUTO_FIELD DEFAULT_CHARSET
    DEFAULT_EXCEPTION_REPORTER DEFAULT_EXCEPTION_REPORTER_FILTER DEFAULT_FILE_STORAGE DEFAULT_FROM_EMAIL
    DEFAULT_INDEX_TABLESPACE DEFAULT_TABLESPACE DISALLOWED_USER_AGENTS EMAIL_BACKEND EMAIL_HOST EMAIL_HOST_PASSWORD
    EMAIL_HOST_USER EMAIL_PORT EMAIL_SSL_CERTFILE EMAIL_SSL_KEYFILE EMAIL_SUBJECT_PREFIX EMAIL_TIMEOUT
    EMAIL_USE_LOCALTIME EMAIL_USE_SSL EMAIL_USE_TLS FIRST_DAY_OF_WEEK FIXTURE_DIRS FORCE_SCRIPT_NAME FORMAT_MODULE_PATH
    FORMS_URLFIELD_ASSUME_HTTPS FORM_RENDERER IGNORABLE_404_URLS INSTALLED_APPS INTERNAL_IPS LANGUAGES LANGUAGES_BIDI
    LANGUAGE_CODE LOCALE_PATHS LOGGING LOGGING_CONFIG LOGIN_REDIRECT_URL LOGIN_URL LOGOUT_REDIRECT_URL MANAGERS
    MEDIA_ROOT MEDIA_URL MESSAGE_STORAGE MIDDLEWARE MIGRATION_MODULES MONTH_DAY_FORMAT NUMBER_GROUPING
    PASSWORD_HASHERS PASSWORD_RESET_TIMEOUT PREPEND_WWW SECRET_KEY SECRET_KEY_FALLBACKS SERVER_EMAIL SETTINGS_MODULE
    SHORT_DATETIME_FORMAT SHORT_DATE_FORMAT SIGNING_BACKEND SILENCED_SYSTEM_CHECKS STATICFILES_DIRS STATICFILES_FINDERS
    STATICFILES_STORAGE STATIC_ROOT STATIC_URL STORAGES TASKS TEMPLATES TEST_NON_SERIALIZED_APPS TEST_RUNNER
    THOUSAND_SEPARATOR TIME_FORMAT TIME_INPUT_FORMATS TIME_ZONE USE_I18N USE_L10N USE_THOUSAND_SEPARATOR USE_TZ
    USE_X_FORWARDED_HOST USE_X_FORWARDED_PORT WSGI_APPLICATION X_FRAME_OPTIONS YEAR_MONTH_FORMAT
    """.split()  # noqa: SIM905
)
_DEFAULT_GROUPS = (
    *("CACHE_MIDDLEWARE_", "CSRF_", "DATA_UPLOAD_", "FILE_UPLOAD_", "LANGUAGE_COOKIE_", "SECURE_", "SESSION_"),
    *("AVATAR_", "AXES_", "COMPRESS_", "IMAGEKIT_", "SELECT2_", "STATICI18N_"),  # applications that add their own
)
_ERROR_SETTINGS = "REST_FRAMEWORK CSRF_FAILURE_VIEW handler400 handler403 handler404 handler500"
_START_UP_SETTINGS = """
AUTHENTICATION_BACKENDS AUTH_PASSWORD_VALIDATORS PASSWORD_HASHERS DATABASE_ROUTERS STORAGES CACHES LOGGING
DEFAULT_FILE_STORAGE STATICFILES_STORAGE STATICFILES_FINDERS EMAIL_BACKEND MESSAGE_STORAGE FORM_RENDERER
FILE_UPLOAD_HANDLERS TEST_RUNNER
"""
_LOADED_SETTINGS = """
*_APPS *MIDDLEWARE TEMPLATES ROOT_URLCONF *SGI_APPLICATION *_BACKEND *_ADAPTER SESSION_ENGINE DEFAULT_AUTO_FIELD
ACCOUNT_FORMS SOCIAL_AUTH_PIPELINE default_app_config
"""
_TEMPLATE_FOLDERS = {
    "django.contrib.admin": ("admin", "registration"),
    "django.contrib.auth": ("auth", "registration"),
    "django.contrib.sitemaps": ("sitemap",),
}
"""Of the applications that do not name them after themselves."""


def _needs_declaring(name: str) -> bool:
    return name.isupper() and name not in _DEFAULTS and not name.startswith(_DEFAULT_GROUPS)


def _override(site: Site) -> None:
    for each in site.arguments:
        if each.keyword.isupper():
            site.report(Declared(SETTING, each.keyword, is_certain=False))


def _install(site: Site) -> None:
    """An outside application brings templates, most often in a folder of its own name, and tag libraries."""
    site.report(Declared(TEMPLATE_FILE, f"django/{HOLE}", package="django"))
    pending = [site.expression]
    for each in pending:
        pending += each.parts if each.literal is None else ()
        words = (each.literal or "").partition(".apps.")[0].split(".")
        if all(map(str.isidentifier, words)):
            site.build.spelled(words[0], (), site.line)
            own = (name for word in words for name in (word, word.removeprefix("django_")))
            for folder in _TEMPLATE_FOLDERS.get(".".join(words), dict.fromkeys(own)):
                site.report(Declared(TEMPLATE_FILE, folder + HOLE, package=words[0]))
            for namespace in (TEMPLATE_FILE, TAG_LIBRARY) if words[0] != "django" else ():
                site.report(Declared(namespace, HOLE, package=words[0]))


def _is_top_level(site: Site) -> bool:
    return site.build.level == "module"


RULES = (
    Holds(
        "django.conf.settings",
        NameHolder(SETTING, FILES.settings, (*FILES.names[1:], "SECRET_KEY"), str.isupper, _needs_declaring),
    ),
    *(kind("override_settings settings configure", _override) for kind in (call, decorator)),
    variable("*_APPS", _install, when=_is_top_level),
    variable("MIDDLEWARE", Declares(URL, role=Role.MIDDLEWARE), when=_is_top_level),
    variable(_ERROR_SETTINGS, Declares(URL, role=Role.FALLBACK), when=_is_top_level),
    variable(_START_UP_SETTINGS, Declares(START_UP, fixed("settings")), when=_is_top_level),
    variable(
        f"{_LOADED_SETTINGS} {_ERROR_SETTINGS} {_START_UP_SETTINGS.replace('LOGGING', '')}",
        Loads(VALUE),
        when=_is_top_level,
    ),
    variable("LOGGING", Loads(VALUE, ("class", "()")), when=_is_top_level),
    variable("DATABASES", Loads(VALUE, ("ENGINE",)), when=_is_top_level),
)
