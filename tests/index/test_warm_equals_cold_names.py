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
