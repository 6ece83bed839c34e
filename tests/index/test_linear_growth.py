"""Shapes that tempt a quadratic cost take linear work, and lose nothing by it. Work is counted in calls."""

import cProfile
import os
from itertools import product
from random import Random

import pytest
from pathspec import GitIgnoreSpec
from test_warm_equals_cold import assert_warm_equals_cold

import aftershock
from aftershock.link.resolve import memo
from aftershock.model.globs import matcher
from aftershock.model.graph.dispatch import MAX_OVERRIDES

CROWD = MAX_OVERRIDES + 1


def barrel(count):
    files = {"index.ts": "".join(f"export * from './m{n}'\n" for n in range(count))}
    files |= {f"m{n}.ts": f"export function f{n}() {{}}\n" for n in range(count)}
    return files | {f"u{n}.ts": f"import {{ f{n} }} from './index'\nf{n}()\n" for n in range(count)}


def star_chain(count):
    return {f"m{n}.py": f"from m{max(n - 1, 0)} import *\ndef f{n}():\n    f{n // 2}()\n" for n in range(count)}


def inheritance(count):
    each = "class C{0}(C{1}):\n    def step{0}(self):\n        return self.step{1}() + super().step0()\n"
    return {
        "shop.py": "class C0(Exception):\n    def step0(self): ...\n"
        + "".join(each.format(n + 1, n) for n in range(count))
    }


def go_interface(count):
    each = "type T# struct{}\nfunc (T#) Run() int { return leaf#() }\nfunc leaf#() int { return 0 }\n"
    each += "func use#(it Runner) int { return it.Run() }\n"
    types = "".join(each.replace("#", str(n)) for n in range(count))
    fake = "type fake struct{}\nfunc (fake) Run() int { return 0 }\n"
    tests = "func TestUse(t *testing.T) { use0(T7{}) }\nfunc TestFake(t *testing.T) { Runner(fake{}).Run() }\n"
    return {
        "go.mod": "module example.com/shop\n",
        "shop.go": f"package shop\ntype Runner interface {{ Run() int }}\n{types}",
        "shop_test.go": f'package shop\nimport "testing"\n{fake}{tests}',
    }


def java_interface(count):
    each = "class T# implements Runner { public int run() { return leaf#(); } int leaf#() { return 0; }\n"
    each += "int use#(Runner it) { return it.run(); } }\n"
    types = "".join(each.replace("#", str(n)) for n in range(count))
    test = "@org.junit.jupiter.api.Test void"
    return {
        "Runner.java": f"interface Runner {{ int run(); }}\n{types}",
        "src/test/java/UseTest.java": f"""
            class Fake implements Runner {{ public int run() {{ return 0; }} }}
            class UseTest {{
                {test} TestUse() {{ new T0().use0(new T7()); }}
                {test} TestFake() {{ Runner it = new Fake(); it.run(); }}
            }}""",
    }


def namesakes(count):
    each = "class C#:\n    def run(self): ...\ndef use#(it):\n    it.run()\n"
    return {"shop.py": "".join(each.replace("#", str(n)) for n in range(count))}


def routes(count):
    views = "".join(f"@app.get('/things{n}/<id>/edit')\ndef view{n}(id): ...\n" for n in range(count))
    tests = "".join(f"def test_{n}():\n    app.test_client().get('/things{n}/7/edit')\n" for n in range(count))
    return {"app.py": f"import flask\napp = flask.Flask('')\n{views}", "test_app.py": f"from app import app\n{tests}"}


def work(repo):
    """Of an export, but for parsing, which may be done by other processes."""
    with cProfile.Profile() as profile:
        aftershock.export_graph(repo=repo.path, cache=False)
    parts = tuple(f"{os.sep}{name}{os.sep}" for name in ("link", "resolve", "graph", "gate"))
    stats = ((getattr(it.code, "co_filename", ""), it.callcount) for it in profile.getstats())
    return sum(count for file, count in stats if any(part in file for part in parts))


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        (barrel, 40),
        (star_chain, 40),
        (inheritance, 40),
        (routes, 40),
        (go_interface, CROWD),
        (java_interface, CROWD),
        (namesakes, CROWD),
    ],
)
def test_twice_the_size_takes_twice_the_work(make_repo, shape, size):
    small, large = make_repo("small"), make_repo("large")
    small.commit(shape(size))
    large.commit(shape(2 * size))
    work(small)  # which imports what is needed
    assert work(large) < 2.2 * work(small)


@pytest.mark.parametrize(("shape", "path"), [(go_interface, "shop.go"), (java_interface, "Runner.java")])
def test_a_call_with_too_many_implementations_still_reaches_each(repo, shape, path):
    files = shape(CROWD)
    repo.commit(files)
    before, name, after = files[path].rpartition("leaf7()")
    repo.write({path: before + name + after.replace("return 0", "return 1", 1)})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert sum("use" in it.id for it in report.possible) == CROWD
    assert any("TestUse" in str(it) for it in report.tests)
    edges = aftershock.export_graph(repo=repo.path).edges
    assert any("TestFake" in it.source and "fake.run" in it.target.lower() for it in edges)


def test_many_overloads_are_not_many_implementations(repo):
    kinds = [f"K{n}" for n in range(CROWD)]
    methods = "".join(f"void visit({kind} it) {{}}\n" for kind in kinds)
    classes = "".join(f"class {kind} {{ void accept(Visitor it) {{ it.visit(this); }} }}\n" for kind in kinds)
    repo.commit(
        {"Visitor.java": f"class Visitor {{ {methods} }} class Printer extends Visitor {{ {methods} }} {classes}"}
    )
    edges = [it for it in aftershock.export_graph(repo=repo.path).edges if "::Printer.visit" in it.target]
    assert [it.confidence for it in edges] == ["inferred"] * CROWD


def test_the_export_lists_each_side_of_a_crowded_name_once(repo):
    repo.commit(namesakes(CROWD))
    graph = aftershock.export_graph(repo=repo.path)
    [guess] = graph.guesses
    assert {(it.id, it.line) for it in guess.sources} == {(f"shop.py::use{n}", 4 * n + 4) for n in range(CROWD)}
    assert {*guess.targets} == {f"shop.py::C{n}.run" for n in range(CROWD)}
    assert not graph.edges
    assert aftershock.dumps(graph, format="dot").count(" -> ") == 2 * CROWD
    assert aftershock.graph_stats(repo=repo.path).confidence == {"possible": CROWD * CROWD}


def test_a_name_that_is_not_crowded_is_spelled_out(repo):
    repo.commit(namesakes(3))
    graph = repo.json("graph", "export")
    assert (len(graph["edges"]), "guesses" in graph) == (9, False)


def test_members_are_found_up_and_down_a_long_lineage(repo):
    below = "class Mixin:\n    def step3(self): ...\nclass Last(Mixin, C30):\n    def step4(self): ...\n"
    repo.commit({"shop.py": inheritance(30)["shop.py"] + below + "def use(it: C25):\n    it.step3(), it.step4()\n"})
    edges = aftershock.export_graph(repo=repo.path).edges
    called = {it.target.removeprefix("shop.py::") for it in edges if it.source == "shop.py::use" and it.kind == "calls"}
    assert called == {"C3.step3", "Mixin.step3", "C4.step4", "Last.step4"}


def starry_module(chance):
    stars = [f"from m{n} import *" for n in chance.sample(range(8), chance.choice([0, 1, 1, 2]))]
    own = [f"def {name}(): ..." for name in "abcd" if chance.random() < 0.15]
    public = [f"__all__ = {chance.sample('abcd', 2)}"] * (chance.random() < 0.2)
    return "\n".join([*stars, *own, *public, ""])


@pytest.mark.parametrize("seed", range(int(os.getenv("WARM_SEEDS", "1"))))
@pytest.mark.parametrize("longest_ticket", [4096, 8])
def test_an_edit_behind_star_imports_reaches_their_users(repo, monkeypatch, seed, longest_ticket):
    monkeypatch.setattr(memo, "_LONG", longest_ticket)
    chance = Random(seed)
    users = {f"{name}{n}.py": f"from m{n} import {name}\n{name}()\n" for name, n in product("abcd", range(3))}
    repo.commit(users | {f"m{n}.py": starry_module(chance) for n in range(7)})
    for _ in range(5):
        path = f"m{chance.randrange(8)}.py"
        is_removed = chance.random() < 0.2 and (repo.path / path).exists()
        repo.write({path: None if is_removed else starry_module(chance)})
        assert_warm_equals_cold(repo, "HEAD", [path])
        repo.commit()


def test_a_glob_with_many_stars_comes_to_an_end():
    fits = matcher(["*a" * 30 + "*b", "**/a/" * 30 + "b"])
    assert [fits("a" * 200 + end) for end in "bc"] == [fits("a/" * 200 + end) for end in "bc"] == [True, False]


def test_globs_match_what_pathspec_matches():
    chance = Random(0)
    for _ in range(int(os.getenv("GLOB_CASES", "500"))):
        words = ("a", "b", "*", "*", "?", "[ab]", "/", "/", "/**/", "**/", "/**", "\\*")
        globs = [chance.choice(["", "", "!"]) + "".join(chance.choices(words, k=chance.randint(1, 8))) for _ in "123"]
        paths = ["/".join(chance.choices(["a", "b", "ab", "aba", "*"], k=chance.randint(1, 6))) for _ in range(20)]
        theirs = GitIgnoreSpec.from_lines(globs, backend="simple").match_file
        assert [*map(matcher(globs), paths)] == [*map(theirs, paths)], globs


def test_a_property_of_an_interface_is_found_far_above(repo):
    chain = "".join(f"interface I{n + 1} extends I{n} {{ p{n + 1}: number }}\n" for n in range(80))
    files = {"use.ts": "import { I80 } from './types'\nfunction use(it: I80) { return it.p3 + it.size }\n"}
    repo.commit(
        files
        | {"types.ts": f"import {{ I0 }} from './root'\n{chain}export {{ I80 }}\n", "root.ts": "export interface I0 {}"}
    )
    aftershock.export_graph(repo=repo.path)
    repo.commit({"root.ts": "export interface I0 { size: number }"})
    used = {it.target for it in aftershock.export_graph(repo=repo.path).edges if it.source == "use.ts::use"}
    assert used == {"types.ts::I80", "types.ts::I3.p3", "root.ts::I0.size"}
