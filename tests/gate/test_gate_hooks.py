"""A method that its framework never calls selects the tests that may name it, and not all that use its class."""

import pytest

SHOP = {
    "manage.py": "from django.core.management import execute_from_command_line\nexecute_from_command_line()\n",
    "shop/__init__.py": "",
    "shop/models.py": """
        from django.db import models
        class Lines(models.QuerySet):
            def weight(self):
                return 7
        class Order(models.Model):
            def total(self):
                return 41
            def clean(self):
                return 3
        class Item(models.Model):
            objects = Lines.as_manager()
            order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    """,
    "tests/test_models.py": """
        from shop.models import Item, Order
        def test_total():
            Order().total()
        def test_weight():
            Item.objects.weight()
        def test_saving():
            Order().full_clean()
    """,
}
SHOWS = "from shop.show import show\ndef test_show(order):\n    show(order)\n"
RENDERS = "from django.shortcuts import render\ndef show(order):\n    return render(None, 'a.html', {'a': order})\n"
VISITS = "def test_show(admin_client):\n    admin_client.get('/admin/shop/order/')\n"
ADMIN = "from django.contrib import admin\nfrom shop.models import Order\n"


def chosen(report):
    return {test.id.rpartition("::")[2] for test in report.tests}


def test_only_a_hook_selects_every_test_of_its_class(change):
    assert chosen(change(SHOP, {"shop/models.py": ("41", "42")})) == {"test_total"}
    assert "test_saving" in chosen(change(SHOP, {"shop/models.py": ("3", "4")}))


@pytest.mark.parametrize(
    "files",
    [
        {"shop/show.py": "def show(order):\n    return order.total()\n"},
        {"shop/show.py": "def show(order):\n    return 'Total {it.total}'.format(it=order)\n"},
        {"shop/show.py": "from django.template import Template\ndef show(order):\n    Template('{{ a.total }}')\n"},
        {"shop/show.py": RENDERS, "shop/templates/a.html": "{{ a.total }}"},
        {"shop/show.py": RENDERS, "shop/templates/a.html": "{% regroup a by total as b %}"},
        {"shop/show.py": RENDERS, "shop/templates/a.html": "{{ a|map(attribute='total') }}"},
        {"shop/show.py": RENDERS, "shop/templates/a.html": "{{ a[0]['total'] }}"},
        {"shop/show.py": "FIELDS = ['id', 'total']\ndef show(order):\n    return print(order, FIELDS)\n"},
        {"shop/admin.py": f"{ADMIN}admin.site.register(Order, list_display=['total'])\n", "tests/test_show.py": VISITS},
        {
            "shop/admin.py": f"{ADMIN}class A(admin.ModelAdmin):\n    def get_fields(*_):\n        return ['total']",
            "tests/test_show.py": VISITS,
        },
    ],
    ids=lambda files: [*files.values()][-1][-30:] if "shop/admin.py" not in files else files["shop/admin.py"][-30:],
)
def test_each_way_to_name_a_method_selects_its_test(change, files):
    base = SHOP | {"tests/test_show.py": SHOWS} | files
    assert {"test_total", "test_show"} <= chosen(change(base, {"shop/models.py": ("41", "42")}))


def test_a_relation_has_the_methods_of_its_models_manager(change):
    base = SHOP | {"tests/test_show.py": "def test_show(order):\n    order.lines.weight()\n"}
    assert {"test_weight", "test_show"} <= chosen(change(base, {"shop/models.py": ("7", "8")}))


def test_an_override_runs_only_in_a_test_that_comes_to_its_class(change):
    base = {
        "shapes.py": """
            class Shape:
                def area(self): ...
            class Square(Shape):
                def area(self):
                    return 4
            class Disc(Shape):
                def area(self):
                    return 3
            def measure(shape: Shape):
                return shape.area()
        """,
        "test_shapes.py": """
            from shapes import Disc, Square, measure
            def test_square():
                measure(Square())
            def test_disc():
                measure(Disc())
        """,
    }
    assert chosen(change(base, {"shapes.py": ("4", "5")})) == {"test_square"}


def test_a_decorator_that_keeps_its_wrapper_lets_other_code_run_the_function(change):
    base = {
        "events.py": """
            HANDLERS = {}
            def on(function):
                def wrapper():
                    return function()
                HANDLERS[function.__name__] = wrapper
                return wrapper
            @on
            def paid():
                return 41
            def send(name):
                return HANDLERS[name]()
        """,
        "test_paid.py": "from events import paid\ndef test_paid():\n    paid()\n",
        "test_send.py": "from events import send\ndef test_send():\n    send('paid')\n",
    }
    assert chosen(change(base, {"events.py": ("41", "42")})) == {"test_paid", "test_send"}


def test_without_a_lock_file_a_package_that_is_not_known_may_build_on_a_common_one(change):
    names = ("httpx", "openai", "yaml")
    base = {"requirements.txt": "httpx==0.27\nopenai==1.40\npyyaml==6.0\n"}
    base |= {f"use_{it}.py": f"import {it}\ndef use():\n    return {it}.x\n" for it in names}
    base |= {f"test_{it}.py": f"from use_{it} import use\ndef test_{it}():\n    use()\n" for it in names}
    assert chosen(change(base, {"requirements.txt": ("0.27", "0.28")})) == {"test_httpx", "test_openai"}


def test_a_packages_description_uses_nothing(change):
    base = SHOP | {"PKG-INFO": "Name: shop\n\n    from shop.models import Order\n    Order().total()\n"}
    assert chosen(change(base, {"shop/models.py": ("41", "42")})) == {"test_total"}


def test_a_private_method_that_only_tests_name_may_be_called_by_generated_code(change):
    base = {
        "pages.py": "class Page:\n    def _body(self):\n        return 41\ndef render(page):\n    exec(page.code)\n",
        "test_body.py": "from pages import Page\ndef test_body():\n    Page()._body()\n",
        "test_render.py": "from pages import Page, render\ndef test_render():\n    render(Page())\n",
    }
    assert chosen(change(base, {"pages.py": ("41", "42")})) == {"test_body", "test_render"}
