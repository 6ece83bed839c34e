"""A framework's name that is declared again in another way is no certain break. One that is merely lost is."""

import pytest

FLASK = {
    "app/__init__.py": """
        from flask import Flask
        from app.views import bp
        app = Flask(__name__)
        app.register_blueprint(bp)
        @app.template_filter()
        def money(value): ...
    """,
    "app/views.py": """
        from flask import Blueprint, render_template
        bp = Blueprint("main", __name__)
        @bp.get("/about")
        def about():
            return render_template("a.html")
    """,
    "app/templates/a.html": "{{ 1|money }}{{ url_for('main.about') }}",
}
CELERY = {
    "app/tasks.py": """
        from celery import Celery
        app = Celery("app")
        @app.task
        def sync(): ...
        app.conf.beat_schedule = {"a": {"task": "app.tasks.sync"}}
    """
}
DJANGO = {
    "shop/models.py": """
        from django.db import models
        class Order(models.Model):
            state = models.TextField()
            def lines(self):
                return self.items.all()
        class Item(models.Model):
            order = models.ForeignKey(Order, models.CASCADE, related_name="items")
            state = models.IntegerField()
    """,
    "shop/reads.py": """
        from shop.models import Item, Order
        def full():
            return Order.objects.filter(items__order_id=1), Order.objects.get(pk=1).lines().filter(state=1)
    """,
    "shop/migrations/0001_a.py": "class Migration:\n    dependencies = []\n",
    "shop/migrations/0002_b.py": "class Migration:\n    dependencies = [('shop', '0001_a')]\n",
}
PAGES = {
    "pages.py": "from django.urls import path\napp_name = 'pages'\nurlpatterns = [path('b', print, name='terms')]\n",
    "urls.py": "import pages\nfrom django.urls import path\nurlpatterns = [path('a', print, name='about')]\n",
    "links.py": "from django.urls import reverse\ndef link():\n    return reverse('about')\n",
}
FIXTURES = {
    "tests/conftest.py": "import pytest\n@pytest.fixture\ndef user(): ...\n",
    "tests/test_a.py": "def test_a(user): ...\n",
}
FILTER, RELATION = "@app.template_filter()\n", 'models.ForeignKey(Order, models.CASCADE, related_name="items")'

CASES = {
    "a filter in a table": (FLASK, "WARN", "app/__init__.py", FILTER, "app.jinja_env.filters['money'] = print\n"),
    "a filter without its decorator": (FLASK, "FAIL", "app/__init__.py", FILTER, ""),
    "a filter under another name": (FLASK, "FAIL", "app/__init__.py", "filter()", "filter('cash')"),
    "a blueprint from a factory": (
        FLASK,
        "WARN",
        "app/views.py",
        'Blueprint("main", __name__)',
        'Blueprint.make("main")',
    ),
    "a renamed blueprint": (FLASK, "FAIL", "app/views.py", '"main"', '"core"'),
    "a shared decorator for tasks": (CELERY, "WARN", "app/tasks.py", "@app.task", "eager = app.task(a=1)\n@eager"),
    "a renamed task": (CELERY, "FAIL", "app/tasks.py", "def sync", "def pull"),
    "a relation of its own class": (DJANGO, "PASS", "shop/models.py", "models.ForeignKey", "models.x.TenantField"),
    "a default name for relations": (
        DJANGO,
        "PASS",
        "shop/models.py",
        RELATION,
        "models.ForeignKey(Order, models.CASCADE)\n    class Meta:\n        default_related_name = 'items'",
    ),
    "a renamed relation": (DJANGO, "FAIL", "shop/models.py", '"items"', '"rows"'),
    "a field of the model that a query starts from": (
        DJANGO,
        "PASS",
        "shop/models.py",
        "state = models.T",
        "a = models.T",
    ),
    "a fixture from a factory": (
        FIXTURES,
        "WARN",
        "tests/conftest.py",
        "@pytest.fixture\ndef user(): ...",
        "user = pytest.make()",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_only_a_name_that_nothing_may_declare_is_broken(repo, case):
    files, verdict, path, old, new = CASES[case]
    repo.commit(files)
    text = (repo.path / path).read_text()
    assert old in text
    report = repo.write({path: text.replace(old, new)}).json("check", "--base", "HEAD")
    assert ("FAIL" if report["broken"] else "WARN" if report["doubtful"] else "PASS") == verdict


def test_routes_that_are_added_to_a_list_gain_no_namespace(check):
    moved = {
        "pages.py": PAGES["pages.py"].replace("'terms'", "'about'"),
        "urls.py": "import pages\nurlpatterns = [] + pages.urlpatterns\n",
    }
    assert check(PAGES, moved).broken == {}


def test_an_application_that_moves_may_keep_its_label(check):
    moved = {path.replace("shop/", "store/"): text for path, text in DJANGO.items() if "migrations" in path}
    answer = check(DJANGO, moved | {path: None for path in DJANGO if "migrations" in path})
    assert (answer.broken, len(answer.doubtful)) == ({}, 1)


def test_a_managers_own_filter_takes_its_own_keywords(check):
    manager = "\nclass Own(models.Manager):\n    def filter(self, *a, archived=False, **k): ...\n"
    head = {
        "shop/managers.py": f"from django.db import models{manager}",
        "shop/more.py": """
            from shop.models import Order
            A = Order.objects.filter(archived=1)
            B = Order.objects.filter(b=1)
        """,
    }
    assert [*check(DJANGO, head).broken] == ["shop/more.py::B"]
