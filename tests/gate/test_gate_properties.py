"""What must hold for any graph, checked on seeded random ones against slow and plain reference answers."""

import itertools
import random
from collections import defaultdict
from dataclasses import replace
from functools import reduce
from operator import or_

import pytest

from aftershock import gate
from aftershock.gate.gaps.set_cover import cover
from aftershock.gate.risk import Factors, risk_of
from aftershock.model import graph as model
from aftershock.model.answers.report import Context
from aftershock.model.change import Change, ChangedDefinition, ChangedFile
from aftershock.model.policy import Policy

BANDS = {"PASS": (0, 3.9), "WARN": (4, 6.9), "FAIL": (7, 10)}
COUNTS = ("broken", "gaps", "radius", "fan_in", "changed", "unread", "orphans")


def union(masks):
    return reduce(or_, masks, 0)


def random_problem(rng, sets, elements, size):
    masks = [union(1 << bit for bit in rng.sample(range(elements), rng.randint(1, size))) for _ in range(sets)]
    return masks, [rng.random() < 0.4 for _ in masks]


def test_a_small_cover_is_the_best_one():
    for seed in range(400):
        masks, private = random_problem(random.Random(seed), sets=9, elements=8, size=4)
        chosen, exact = cover(masks, private)
        best = min(
            (size, sum(private[index] for index in pick))
            for size in range(1, len(masks) + 1)
            for pick in itertools.combinations(range(len(masks)), size)
            if union(masks[index] for index in pick) == union(masks)
        )
        assert exact, seed
        assert union(masks[index] for index in chosen) == union(masks), seed
        assert (len(chosen), sum(private[index] for index in chosen)) == best, seed


def test_a_large_cover_is_complete_has_nothing_spare_and_says_that_it_is_greedy():
    for seed in range(3):
        masks, private = random_problem(random.Random(seed), sets=400, elements=90, size=6)
        chosen, exact = cover(masks, private)
        assert not exact
        assert union(masks[index] for index in chosen) == union(masks)
        assert all(union(masks[index] for index in chosen if index != spare) != union(masks) for spare in chosen)


def test_the_score_stays_in_its_band_and_never_falls_as_a_count_rises():
    rng = random.Random(0)
    for _ in range(2000):
        verdict, raised = rng.choice(list(BANDS)), rng.choice(COUNTS)
        factors = Factors(**{name: rng.choice([0, 1, 3, 40, 10**9]) for name in COUNTS})
        risk = risk_of(verdict, factors)
        higher = risk_of(verdict, replace(factors, **{raised: getattr(factors, raised) + rng.randint(1, 50)}))
        low, high = BANDS[verdict]
        assert low <= risk.score <= higher.score <= high
        assert len(risk.drivers) == sum(getattr(factors, name) > 0 for name in COUNTS)


@pytest.mark.parametrize("name", COUNTS)
def test_each_count_can_raise_the_score(name):
    assert risk_of("WARN", Factors(**{name: 50})).score > risk_of("WARN", Factors()).score == 4


def graph_of(kinds, edges, tested=()):
    """One production file with these definitions and edges, and one test for each of `tested`."""

    def file(path, role, kinds, edges, tests):
        module = model.module_id(path)
        definitions = [model.Definition(module, path, "<module>", "module", 1, 1, "", 0)]
        definitions += (model.Definition(id, path, id.split("::")[1], kind, 1, 1, module, 0) for id, kind in kinds)
        given = {"path": path, "language": "python", "role": role, "problem": "", "calls": 0, "resolved_calls": 0}
        given |= {"definitions": definitions, "edges": edges, "tests": tests}
        return model.FileGraph(**{name: given.get(name, []) for name in model.FileGraph.__struct_fields__})

    tests = {f"test_a.py::test_{number}": id for number, id in enumerate(tested)}
    files = [
        file("a.py", "production", kinds.items(), [model.Edge(*edge, "calls", "exact", 1) for edge in edges], []),
        file(
            "test_a.py",
            "test",
            [(id, "function") for id in tests],
            [model.Edge(*edge, "calls", "exact", 1) for edge in tests.items()],
            [model.Test(id, "test_a.py", (id,)) for id in tests],
        ),
    ]
    return model.Graph({file.path: file for file in files})


def review(graph, ids, **policy):
    changed = tuple(ChangedDefinition(graph.definitions[id], "modified", "production") for id in sorted(ids))
    change = Change((ChangedFile("a.py", "modified", "source", "production"),), changed)
    return gate.review(gate.Inputs(graph, change, Policy(**policy), Context("base", "head")))


def random_graph(rng):
    kinds = {f"a.py::n{number}": rng.choice(["function"] * 3 + ["variable"]) for number in range(16)}
    edges = sorted({tuple(rng.choices(list(kinds), k=2)) for _ in range(rng.randint(8, 30))})
    functions = [id for id, kind in kinds.items() if kind == "function"]
    return kinds, edges, rng.sample(list(kinds), 2), rng.sample(functions, 2)


def reach(edges, start):
    found = {start}
    while more := {target for source, target in edges if source in found} - found:
        found |= more
    return found


def test_the_radius_has_the_fewest_hops_and_each_chain_is_a_real_path():
    for seed in range(300):
        kinds, edges, tested, changed = random_graph(random.Random(seed))
        hops = defaultdict(lambda: 99, dict.fromkeys(changed, 0))
        for _ in kinds:
            for source, target in edges:
                hops[source] = min(hops[source], hops[target] + (kinds[target] != "variable"))

        radius = review(graph_of(kinds, edges, tested), changed).radius

        assert {it.id: it.hops for it in radius} == {id: number for id, number in hops.items() if 0 < number <= 3}
        for it in radius:
            assert (it.chain[0], it.chain[-1] in changed) == (it.id, True)
            assert set(itertools.pairwise(it.chain)) <= set(edges)
            assert sum(kinds[id] != "variable" for id in it.chain[1:]) == it.hops


def test_writing_the_exit_path_closes_every_gap_and_the_required_steps_lift_the_fail():
    verdicts = set()
    for seed in range(300):
        kinds, edges, tested, changed = random_graph(random.Random(seed))
        report = review(graph_of(kinds, edges, tested), changed)
        verdicts.add(report.verdict)
        steps = report.exit_path

        assert sorted(id for step in steps for id in step.closes) == sorted(gap.id for gap in report.uncovered)
        assert all(set(step.closes) <= reach(edges, step.call) for step in steps)
        assert not review(graph_of(kinds, edges, tested + [step.call for step in steps]), changed).uncovered
        required = [step.call for step in steps if step.required]
        assert bool(required) == (report.verdict == "FAIL")
        assert review(graph_of(kinds, edges, tested + required), changed).verdict != "FAIL"
    assert verdicts == set(BANDS)


def test_the_order_of_edges_does_not_show_in_the_report():
    for seed in range(100):
        rng = random.Random(seed)
        kinds, edges, tested, changed = random_graph(rng)
        first, second = (review(graph_of(kinds, order, tested), changed) for order in (edges, edges[::-1]))
        assert (first.radius, first.uncovered, first.files) == (second.radius, second.uncovered, second.files)
        assert {test.id for test in first.tests} == {test.id for test in second.tests}


def test_a_very_deep_chain_needs_no_recursion():
    ids = [f"a.py::f{number}" for number in range(5000)]
    kinds, edges = dict.fromkeys(ids, "function"), list(itertools.pairwise(ids))

    assert [step.call for step in review(graph_of(kinds, edges), ids).exit_path] == [ids[0]]
    assert len(review(graph_of(kinds, edges, [ids[0]]), [ids[-1]]).tests) == 1
    assert len(gate.why(graph_of(kinds, edges), ids[0], ids[-1], Policy()).chain) == 4999


def test_a_walk_keeps_to_its_filter_and_its_limit_and_each_parent_is_one_hop_nearer():
    for seed in range(100):
        kinds, edges, _, starts = random_graph(random.Random(seed))
        graph, barred = graph_of(kinds, edges), "a.py::n0"
        hops = dict.fromkeys(starts, 0)
        for hop in (1, 2):
            hops = {source: hop for source, target in edges if target in hops and source != barred} | hops

        found = graph.dependants(starts, lambda edge, barred=barred: edge.source != barred, limit=2)

        assert [hops[id] for id in found] == sorted(hops.values())
        assert all((id, via) in edges and hops[via] == hops[id] - 1 for id, via in found.items() if id not in starts)
