"""How much an edit has solved again. Each case also holds the answer to that of linking everything."""

import pytest

import aftershock
from aftershock.link import linker


@pytest.fixture
def waves(repo, monkeypatch):
    """Commits some files and edits others. Gives the files of each wave."""
    solved, solve = [], linker.solve

    def watched(context, units, cells):
        solved.append([unit.path for unit in units])
        solve(context, units, cells)

    def edit(files, edits):
        repo.commit(files)
        before = aftershock.export_graph(repo=repo.path)
        repo.write(edits)
        with monkeypatch.context() as patch:
            patch.setattr(linker, "solve", watched)
            warm = aftershock.export_graph(repo=repo.path)
        assert warm == aftershock.export_graph(repo=repo.path, cache=False) != before
        return [paths for paths in solved if paths]

    return edit


def test_a_new_member_concerns_only_those_who_spell_it(waves):
    files = {
        "cart.ts": "export class Cart { add() {} }",
        "adds.ts": "import { Cart } from './cart'\nexport const adds = (cart: Cart) => cart.add()",
        "drops.ts": "import { Cart } from './cart'\nexport const drops = (cart: Cart) => cart.drop()",
    }
    assert waves(files, {"cart.ts": "export class Cart { add() {} drop() {} }"}) == [["cart.ts", "drops.ts"]]


def test_a_class_that_becomes_a_protocol_concerns_all_who_name_it(waves):
    files = {
        "cart.py": "from typing import Protocol\nclass Cart:\n    def add(self): ...\n",
        "bag.py": "class Bag:\n    def add(self):\n        pass\n",
        "shop.py": "from cart import Cart\ndef fill(cart: Cart):\n    cart.add()\n",
    }
    assert waves(files, {"cart.py": files["cart.py"].replace("Cart", "Cart(Protocol)")}) == [["cart.py", "shop.py"]]


def test_a_value_that_is_passed_along_has_each_file_solved_once(waves):
    files = {f"m{at}.py": f"import m{at + 1}\ndef run(job):\n    m{at + 1}.run(job)\n" for at in range(1, 4)}
    files |= {"m4.py": "def run(job):\n    job()\n", "m0.py": "import m1\ndef ship():\n    pass\n"}
    assert waves(files, {"m0.py": files["m0.py"] + "m1.run(ship)\n"}) == [[f"m{at}.py"] for at in range(5)]


def test_a_value_that_comes_back_has_its_file_solved_again(waves):
    files = {
        "box.py": "class Box:\n    def put(self, job):\n        self.job = job\n",
        "shop.py": "from box import Box\ndef ship():\n    pass\ndef run():\n    Box().job()\n",
    }
    assert waves(files, {"shop.py": files["shop.py"] + "Box().put(ship)\n"}) == [["shop.py"], ["box.py"], ["shop.py"]]


@pytest.mark.parametrize(("bystander", "solved"), [(2, 61), (2000, 60)])
def test_all_is_linked_afresh_only_if_most_of_the_code_is_stale(waves, bystander, solved):
    files = {f"m{at}.py": "from tax import rate\ndef total():\n    rate()\n" for at in range(59)}
    files |= {"tax.py": "def rate():\n    pass\n"}
    files |= {"other.py": "".join(f"def f{at}():\n    pass\n" for at in range(bystander))}
    assert [*map(len, waves(files, {"tax.py": "def rate(region):\n    pass\ndef other():\n    pass\n"}))] == [solved]


BARREL = {
    "a.ts": "export function price() {}",
    "b.ts": "export function tax() {}",
    "c.ts": "export function price() {}",
    "index.ts": "export * from './a'",
    "page.ts": "import { price } from './index'\nexport const page = () => price()",
    "bill.ts": "import { tax } from './index'\nexport const bill = () => tax()",
    "all.ts": "import * as all from './index'\nexport const each = (name: string) => all[name]()",
}


@pytest.mark.parametrize("stars", ["./a ./b", "./c ./a", "./b", "./a elsewhere", "./a ./gone", ""])
def test_whoever_imports_from_a_barrel_follows_its_stars(waves, stars):
    text = "".join(f"export * from '{each}'\n" for each in stars.split()) + "export const version = 1"
    assert "index.ts" in waves(BARREL, {"index.ts": text})[0]


def test_a_head_is_kept_if_its_one_edited_file_is_much_of_the_code(repo, monkeypatch):
    app = "".join(f"def f{at}():\n    pass\n" for at in range(1000))
    repo.commit({f"m{at}.py": "" for at in range(60)} | {"app.py": app})
    repo.commit({"app.py": f"{app}f0()\n"})
    aftershock.check(repo=repo.path, base="HEAD^", head="HEAD")
    monkeypatch.delattr(linker, "link_revision")
    assert aftershock.graph_stats(repo=repo.path, rev="HEAD").health.files == 61


def test_a_file_is_solved_again_only_once_the_change_has_stopped_spreading(waves):
    files = {
        "shop.py": "import near\ndef ship():\n    pass\ndef take(job):\n    job()\n",
        "near.py": "import far, shop\ndef send(job):\n    shop.take(job)\n    far.send(job)\n",
        "far.py": "def send(job):\n    job()\n",
    }
    edited = {"shop.py": files["shop.py"] + "near.send(ship)\n"}
    assert waves(files, edited) == [["shop.py"], ["near.py"], ["far.py"], ["shop.py"]]


def test_a_new_star_does_not_concern_who_imports_another_name(waves):
    assert "page.ts" not in waves(BARREL, {"index.ts": "export * from './a'\nexport * from './b'"})[0]
