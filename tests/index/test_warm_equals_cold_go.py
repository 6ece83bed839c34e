"""After any edits to Go, an answer from the cache is the answer without it. `WARM_SEEDS` chooses the histories."""

from random import Random

import pytest
from test_warm_equals_cold import SEEDS, assert_warm_equals_cold

import aftershock

STEPS = 12
FOLDERS = ("a", "b", "c")
FILES = ("one.go", "two.go", "os_linux.go", "os_windows.go", "one_test.go")
MANIFESTS = ("module example.com/m\n",) * 5 + ("module example.com/other\n",)


class Module:
    """Random declarations over so few names that they often meet, hide and satisfy one another."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.manifest = MANIFESTS[0]
        self.places = {f"{folder}/{file}": [] for folder in FOLDERS for file in FILES}
        for path in self.places:
            self.places[path] = [self.declaration(path) for _ in range(4)]

    def declaration(self, path):
        pick = self.random.choice

        def name(*names):
            return pick(["", "", *(f"{each}." for each in FOLDERS if each < path[0])]) + pick(names)

        def kind():
            return pick(["", "*"]) + name("S", "T", "I", "J")

        def function():
            return name("F", "G")

        def body():
            steps = [f"x.{pick('MN')}()", f"{function()}(x).{pick('MN')}()", f"{name('V')}.Part.M()", "x.Run()"]
            steps += [f"_ = {name('S', 'T')}{{Run: {function()}}}", f"var _ {name('I', 'J')} = x"]
            return "; ".join(self.random.sample(steps, 3))

        return pick(
            [
                f"type {pick('ST')} struct {{ {pick(['', kind()])}\n Part {kind()}; Run func() }}",
                f"type {pick('IJ')} interface {{ {pick('MN')}(){pick(['', '; N()', ' int'])} }}",
                f"type {pick('TJ')} {pick(['', '='])} {name('S', 'I')}",
                f"func (x {pick(['', '*'])}{pick('ST')}) {pick('MN')}() {{ {body()} }}",
                f"func (x {pick('ST')}) {pick('MN')}() {{ {body()} }}",
                f"func {pick('FG')}(x {kind()}) {kind()} {{ {body()} }}",
                f"func {pick(['init', 'TestMain'])}() {{ {function()}(nil) }}",
                f"func Test{pick('AB')}(t *testing.T) {{ {function()}(nil).M() }}",
                f"var V = {function()}(nil)",
            ]
        )

    def edit(self):
        path, other = self.random.sample(sorted(self.places), 2)
        own, chance = self.places[path], self.random.random()
        if chance < 0.08:
            self.manifest = self.random.choice(MANIFESTS)
        elif chance < 0.2:
            own.clear()
        elif chance < 0.26:
            own.append("func (")
        elif chance < 0.45 and own:
            self.places[other].append(own.pop())
        else:
            own[: self.random.randrange(2)] = [self.declaration(path)]
        return f"{path} ({chance:.2f})"

    def write(self, repo):
        repo.write({"go.mod": self.manifest})
        for path, declarations in self.places.items():
            imports = [f'import "example.com/m/{each}"' for each in FOLDERS if each < path[0]]
            if declarations:
                repo.write({path: "\n".join([f"package {path[0]}", *imports, *declarations, ""]).encode()})
            else:
                (repo.path / path).unlink(missing_ok=True)


@pytest.mark.heavy
@pytest.mark.parametrize("seed", SEEDS)
def test_warm_equals_cold_after_each_edit(repo, seed):
    module, story = Module(seed), []
    module.write(repo)
    repo.commit()
    edges = aftershock.export_graph(repo=repo.path).edges
    assert any(edge.kind == "calls" and edge.source[0] != edge.target[0] for edge in edges)
    for step in range(STEPS):
        story.append(module.edit())
        module.write(repo)
        assert_warm_equals_cold(repo, "HEAD", story)
        if step % 3 == 2:
            repo.commit()
