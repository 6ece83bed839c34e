"""An index that is edited from another holds what one that is built afresh does."""

from random import Random

import pytest

from aftershock.model.graph import CONFIDENCES, Definition, Edge, FileGraph, Graph, Guess, GuessKey, edges_where
from aftershock.model.graph.file_entry import digest_of, entry_of

PATHS = [f"m{number}.py" for number in range(12)]
NAMES = ["<module>", "a", "b", "c"]
IDS = [f"{path}::{name}" for path in PATHS for name in NAMES]


def random_file(random, path):
    file = FileGraph.empty(path, "python", "production")
    names = ["<module>", *random.sample(NAMES[1:], random.randint(0, 3))]
    file.definitions = [Definition(f"{path}::{name}", path, name, "function", 1, 1, "", 0) for name in names]
    for it in file.definitions:
        for target in random.sample(IDS, random.randint(0, 3)):
            kind, confidence = random.choice(["calls", "imports"]), random.choice(CONFIDENCES)
            file.edges.append(Edge(it.id, target, kind, confidence, random.randrange(1, 2**20), random.randrange(5)))
        file.guesses += [Guess(it.id, name, 1, random.random() < 0.5) for name in random.sample("xyz", 1)]
    return file


@pytest.mark.parametrize("seed", range(3))
def test_each_question_has_the_answer_that_the_files_give(seed):
    random = Random(seed)
    files = {path: random_file(random, path) for path in PATHS}
    index = Graph(files).indexed
    for _ in range(30):
        files = {**files, **{path: random_file(random, path) for path in random.sample(PATHS, 2)}}
        del files[random.choice([*files])]
        graph = Graph(files, {path: digest_of(entry_of(file)) for path, file in files.items()})
        graph.index_from(index)
        index = graph.indexed
        edges = sorted(edge for file in files.values() for edge in file.edges)
        assert sorted(edge for id in IDS for edge in graph.incoming(id)) == edges
        assert sorted(edge for id in IDS for edge in graph.outgoing(id)) == edges
        called = sorted(it for file in files.values() for it in file.guesses if it.called and it.name == "x")
        assert graph.guesses_for(GuessKey("python", "x", runs_when_read=False)) == called
        start = random.choice([*graph.definitions])
        users = graph.dependants([start], lambda edge: edge.is_sure)
        assert graph.all_users([start], edges_where(lambda edge: edge.is_sure)) == users.keys()
