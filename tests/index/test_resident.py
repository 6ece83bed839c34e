"""A resident keeps a few graphs, and no more. `test_warm_equals_cold.py` shows that its answers are a cold run's."""

import gc
import shutil
from concurrent.futures import ThreadPoolExecutor

import aftershock
from aftershock.link import Program
from aftershock.model.graph import Graph

SHOP = {
    "tax.py": "def rate():\n    return 0\n",
    "cart.py": "from tax import rate\ndef total():\n    return rate()\n",
    "test_cart.py": "from cart import total\ndef test_total():\n    total()\n",
}


def test_what_it_holds_is_not_linked_or_parsed_again(repo):
    repo.commit(SHOP)
    stages = []
    with aftershock.Resident():
        aftershock.impact("rate", repo=repo.path)
        shutil.rmtree(repo.path / ".git/aftershock")
        impact = aftershock.impact("rate", repo=repo.path, progress=lambda stage, *_: stages.append(stage))
    assert ([it.id for it in impact.radius], stages) == (["cart.py::total"], [])


def test_it_holds_no_more_after_many_edits_than_after_a_few(repo):
    repo.commit(SHOP)
    gc.collect()
    others = sum(isinstance(it, Graph | Program) for it in gc.get_objects())
    with aftershock.Resident():
        for number in range(1, 20):
            repo.write({"tax.py": f"def rate():\n    return {number}\ndef added{number}():\n    pass\n"})
            assert f"tax.py::added{number}" in {it.id for it in aftershock.check(repo=repo.path, base="HEAD").changed}
        gc.collect()
        assert sum(isinstance(it, Graph | Program) for it in gc.get_objects()) - others <= 6


def test_threads_share_one_across_repositories(repo, make_repo):
    repo.commit(SHOP)
    other = make_repo("other")
    other.commit({**SHOP, "cart.py": "def total():\n    return 1\n"})
    resident = aftershock.Resident()

    def users(folder):
        with resident:
            return [it.id for it in aftershock.impact("rate", repo=folder).radius]

    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(users, [repo.path, other.path] * 3)] == [["cart.py::total"], []] * 3
