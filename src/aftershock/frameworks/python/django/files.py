"""Django finds settings, URLconfs, app configurations, admin sites, migrations and template tags by name."""

from aftershock.frameworks.loading import LoadedFiles

FILES = LoadedFiles(
    name="Django",
    package="django",
    start_up=r"(.*/)?(apps|migrations/[^/]+)\.py",
    settings=r"(.*/)?([^/]*settings[^/]*|settings/[^/]+)\.py",
    pages=r"(.*/)?admin(/[^/]+)?\.py",
    tags=r"(.*/)?templatetags/[^/]+\.py",
    names=("urlpatterns", "INSTALLED_APPS", "ROOT_URLCONF", "DATABASES", "MIDDLEWARE"),
    page_package="django.contrib.admin",
    early=("__init__", "check", "get_urls", "urls"),
    site_file="manage.py",
)
