"""The names of frameworks are joined again only where an edit bears on them, with the result of joining them all."""

import os
import random

import pytest
from test_running_frameworks import BREAKS, DJANGO, FLASK, HARMLESS

import aftershock


@pytest.mark.parametrize("seed", range(int(os.environ.get("WARM_SEEDS", "2"))))
def test_a_history_of_edits_and_their_reverts(repo, seed):
    chance, files = random.Random(seed), (DJANGO, FLASK)[seed % 2]
    edits = [edit[1:] for edit in BREAKS + HARMLESS if edit[0] is files]
    repo.commit(files)
    for path, old, new in chance.choices(edits, k=10):
        file = repo.path / path
        text = file.read_text(encoding="utf-8") if file.exists() else None
        if text is None or old not in text:
            repo.commit({path: files[path]})
        else:
            repo.commit({path: None if new is None else "\n" * chance.randrange(2) + text.replace(old, new, 1)})
        assert aftershock.export_graph(repo=repo.path) == aftershock.export_graph(repo=repo.path, cache=False)


SITE = {
    "models.py": "from django.db import models\nclass Pet(models.Model):\n    name = models.TextField()\n",
    "queries.py": "from models import Pet\ndef old():\n    Pet.objects.filter(age=9)\n",
    "views.py": "from django.shortcuts import render\ndef page(request):\n    render(request, 'pets/page.html')\n",
    "pets.py": "from django.urls import path\nimport views\nurlpatterns = [path('', views.page, name='page')]\n",
    "urls.py": "from django.urls import include, path\nurlpatterns = []\n",
    "templates/menu.html": "{% url 'zoo:page' %}\n",
}
EDITS = {
    "models.py": SITE["models.py"] + "    age = models.IntegerField()\n",
    "templates/pets/page.html": "{{ pet }}\n",
    "urls.py": SITE["urls.py"].replace("[]", "[path('', include('pets', namespace='zoo'))]"),
}


@pytest.mark.parametrize("path", EDITS)
def test_a_name_that_comes_or_goes_reaches_the_files_that_were_not_edited(repo, path):
    repo.commit(SITE)
    before = aftershock.export_graph(repo=repo.path)
    repo.commit({path: EDITS[path]})
    after = aftershock.export_graph(repo=repo.path)
    assert after == aftershock.export_graph(repo=repo.path, cache=False)
    assert {it for it in {*after.edges} - {*before.edges} if not it.source.startswith(path)}
    repo.commit({path: SITE.get(path), "other.py": ""})
    assert aftershock.export_graph(repo=repo.path).edges == before.edges
