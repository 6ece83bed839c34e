"""An edit is reported as broken exactly when the real framework fails after it."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.heavy

DJANGO = {
    "run.py": """
        import os, django
        os.environ["DJANGO_SETTINGS_MODULE"] = "cellar.settings"
        django.setup()
        from django.core.management import call_command
        from django.test import Client
        call_command("migrate", run_syncdb=True)
        call_command("stock")
        assert Client().get("/casks/1990/").status_code == 200
        """,
    "cellar/__init__.py": "",
    "cellar/settings.py": """
        SECRET_KEY = "x"
        ALLOWED_HOSTS = ["*"]
        INSTALLED_APPS = ["cellar", "ledger"]
        ROOT_URLCONF = "cellar.urls"
        MIDDLEWARE = ["cellar.middleware.audit"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
        TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
        PAGE_SIZE = 10
        USE_TZ = True
        """,
    "cellar/middleware.py": "def audit(respond):\n    return respond\n",
    "cellar/models.py": """
        from django.db import models

        class Cask(models.Model):
            year = models.IntegerField()

        class Bottle(models.Model):
            litres = models.IntegerField(default=1)
            label = models.TextField(default="")
            cask = models.ForeignKey(Cask, models.CASCADE, related_name="bottles")
        """,
    "cellar/urls.py": """
        from django.urls import converters, include, path, register_converter

        register_converter(converters.IntConverter, "yyyy")
        urlpatterns = [path("casks/", include("cellar.routes"))]
        """,
    "cellar/routes.py": """
        from django.urls import path
        from cellar import views

        app_name = "casks"
        urlpatterns = [path("<yyyy:year>/", views.casks, name="year"), path("", views.casks, name="all")]
        """,
    "cellar/views.py": """
        from django.conf import settings
        from django.db.models import Q
        from django.shortcuts import render
        from cellar.models import Bottle, Cask

        def casks(request, year):
            bottles = Bottle.objects.filter(Q(cask__year__lt=year)).order_by("-litres")[: settings.PAGE_SIZE]
            count = Cask.objects.first().bottles.all().count()
            return render(request, "casks.html", {"bottles": list(bottles), "count": count, "zoned": settings.USE_TZ})
        """,
    "cellar/management/commands/stock.py": """
        from django.core.management import BaseCommand
        from cellar import models

        class Command(BaseCommand):
            def handle(self, **options):
                models.Cask.objects.create(year=1980)
        """,
    "cellar/templatetags/units.py": """
        from django import template

        register = template.Library()

        @register.filter
        def gallons(litres):
            return litres / 4.5
        """,
    "cellar/templates/casks.html": """
        {% load units %}{% include "parts/head.html" %}{{ count|gallons }} <a href="{% url 'casks:all' %}">All</a>
        """,
    "cellar/templates/parts/head.html": "<h1>Casks</h1>",
    "ledger/__init__.py": "",
    "ledger/migrations/__init__.py": "",
    **{
        f"ledger/migrations/{name}.py": "from django.db import migrations\n"
        f"class Migration(migrations.Migration):\n    dependencies = {before}\n"
        for name, before in (("0001_a", []), ("0002_b", [("ledger", "0001_a")]), ("0003_c", [("ledger", "0002_b")]))
    },
}

FLASK = {
    "run.py": """
        from alembic.script import ScriptDirectory
        from sqlalchemy import create_engine, orm
        import app, models, worker
        models.Base.metadata.create_all(engine := create_engine("sqlite://"))
        models.named(orm.Session(engine))
        assert app.app.test_client().get("/auth/").status_code == 200
        assert all(entry["task"] in worker.app.tasks for entry in worker.app.conf.beat_schedule.values())
        ScriptDirectory("db").get_current_head()
        """,
    "app.py": """
        from flask import Blueprint, Flask, render_template

        app = Flask(__name__)
        pages = Blueprint("auth", __name__, url_prefix="/auth")

        @pages.route("/")
        def login():
            return render_template("login.html")

        @pages.app_template_filter("shout")
        def upper(text):
            return text.upper()

        app.register_blueprint(pages)
        """,
    "templates/login.html": """<a href="{{ url_for('auth.login') }}">{{ "in"|shout }}</a>""",
    "models.py": """
        from sqlalchemy import Column, ForeignKey, Integer, String
        from sqlalchemy.orm import declarative_base, relationship

        Base = declarative_base()

        class User(Base):
            __tablename__ = "users"
            id = Column(Integer, primary_key=True)
            name = Column(String)
            bio = Column(String)
            orders = relationship("Order", back_populates="user")

        class Order(Base):
            __tablename__ = "orders"
            id = Column(ForeignKey("users.id"), primary_key=True)
            user = relationship("User", back_populates="orders")

        def named(session):
            return session.query(User).filter_by(name="a").all()
        """,
    "worker.py": """
        from celery import Celery

        app = Celery()
        app.conf.beat_schedule = {"morning": {"task": "worker.water", "schedule": 60}}

        @app.task
        def water(): ...
        """,
    **{
        f"db/versions/{name}.py": f'revision = "{name}"\ndown_revision = {before}\n'
        for name, before in (("a1", None), ("b2", '"a1"'), ("c3", '"b2"'))
    },
}

BREAKS = [
    (DJANGO, "cellar/settings.py", "PAGE_SIZE", "PER_PAGE"),
    (DJANGO, "cellar/middleware.py", "audit", "watch"),
    (DJANGO, "cellar/settings.py", "cellar.urls", "cellar.url"),
    (DJANGO, "cellar/models.py", "year", "vintage"),
    (DJANGO, "cellar/models.py", "litres", "size"),
    (DJANGO, "cellar/models.py", '"bottles"', '"flasks"'),
    (DJANGO, "cellar/views.py", "cask__year", "cask__yaer"),
    (DJANGO, "cellar/urls.py", "yyyy", "year"),
    (DJANGO, "cellar/routes.py", '"all"', '"every"'),
    (DJANGO, "cellar/routes.py", '"casks"', '"barrels"'),
    (DJANGO, "cellar/templatetags/units.py", "def gallons", "def imperial"),
    (DJANGO, "cellar/templates/casks.html", "casks:all", "casks:al"),
    (DJANGO, "cellar/templates/parts/head.html", "", None),
    (DJANGO, "cellar/management/commands/stock.py", "", None),
    (DJANGO, "ledger/migrations/0002_b.py", "", None),
    (DJANGO, "ledger/migrations/0003_c.py", "0002_b", "0001_a"),
    (FLASK, "app.py", '"auth"', '"accounts"'),
    (FLASK, "app.py", "def login", "def enter"),
    (FLASK, "app.py", "shout", "loud"),
    (FLASK, "templates/login.html", "", None),
    (FLASK, "models.py", "name = Column", "title = Column"),
    (FLASK, "models.py", "orders = relationship", "purchases = relationship"),
    (FLASK, "models.py", '"users"', '"people"'),
    (FLASK, "worker.py", "def water", "def irrigate"),
    (FLASK, "db/versions/b2.py", "", None),
    (FLASK, "db/versions/c3.py", '"b2"', '"a1"'),
]
HARMLESS = [
    (DJANGO, "cellar/settings.py", "USE_TZ = True", ""),
    (DJANGO, "cellar/models.py", "label", "caption"),
    (DJANGO, "cellar/routes.py", 'name="year"', 'name="vintage"'),
    (DJANGO, "cellar/templatetags/units.py", "filter\ndef gallons", 'filter("gallons")\ndef imperial'),
    (DJANGO, "ledger/migrations/0003_c.py", "", None),
    (FLASK, "app.py", '"/")\ndef login', '"/", endpoint="login")\ndef enter'),
    (FLASK, "app.py", "def upper", "def loud"),
    (FLASK, "models.py", "bio", "about"),
    (FLASK, "worker.py", "task\ndef water", 'task(name="worker.water")\ndef irrigate'),
]


@pytest.mark.parametrize(
    ("files", "path", "old", "new", "breaks"),
    [pytest.param(*it, it in BREAKS, id=f"{it[1]}: {it[2] or 'deleted'}") for it in BREAKS + HARMLESS],
)
def test_a_break_is_what_the_framework_fails_at(repo, files, path, old, new, breaks):
    repo.commit(files)
    text = (repo.path / path).read_text(encoding="utf-8")
    assert old in text
    repo.write({path: None if new is None else text.replace(old, new, 1)})

    report = repo.json("check", "--base", "HEAD")
    run = subprocess.run([sys.executable, "-B", "run.py"], cwd=repo.path, capture_output=True, text=True, check=False)
    assert (bool(run.returncode), bool(report["broken"])) == (breaks, breaks), run.stderr[-500:]
    assert breaks or not report["doubtful"]
