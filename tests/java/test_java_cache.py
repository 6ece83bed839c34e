"""After any edits to Java, an answer from the cache is the answer without it. `WARM_SEEDS=50` tries more histories."""

import os
from random import Random

import pytest

import aftershock

SEEDS = range(*map(int, os.getenv("WARM_SEEDS", "2").split(":")))
NAMES = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Oak"]
METHODS = ["grow", "fall", "shade"]
MODULES = ["core", "web"]


def random_class(random, name):
    """It seldom compiles, which asks more of the binder than code that does."""
    pick = random.choice

    def kind():
        return pick([*NAMES, *NAMES, f"{pick(NAMES)}.Knot", f"List<{pick(NAMES)}>", "Knot", "int"])

    def use():
        call = f"{pick(METHODS)}({pick(['', '', '1', 'it'])})"
        return pick(
            [
                f"it.{call}.{pick(METHODS)}();",
                f"{call};",
                f"new {pick(NAMES)}().next.{call};",
                f"it.forEach(each -> each.{call});",
                f"new {pick(NAMES)}() {{ public void {pick(METHODS)}() {{ }} }};",
                f"web.get().uri({pick(NAMES)}.PATH);",
            ]
        )

    marks = ["", "", "@Override", "@Bean", "@Test", f"@GetMapping({pick(NAMES)}.PATH)"]
    members = [
        f"{pick(marks)} public {kind()} {each}({pick(['', f'{kind()} it'])}) {{ {use()} {use()} }}"
        for each in random.sample(METHODS, random.randint(0, 3))
    ]
    members += [f"{pick(['', '@Autowired'])} {kind()} next;", f'static final String PATH = "/{pick(METHODS)}";']
    members += [pick(["", "", f"public static class Knot extends {pick(NAMES)} {{ }}"])]
    imports = pick(["", "import a.*;", "import b.*;", f"import b.{pick(NAMES)};", f"import static a.{pick(NAMES)}.*;"])
    header = f"{pick(['', '', '@Service', '@SpringBootApplication', '@lombok.Data'])} public class {name}"
    parent = pick(["", f"extends {pick(NAMES)}", f"extends {pick(NAMES)}"])
    return f"import java.util.*; {imports}\n{header} {parent} {{\n" + "\n".join(members) + "\n}\n"


def random_file(random):
    module, name, package = random.choice(MODULES), random.choice(NAMES), random.choice("aab")
    if random.random() < 0.08:
        needs = f"<dependency><artifactId>{random.choice([*MODULES, 'other'])}</artifactId></dependency>"
        return f"{module}/pom.xml", f"<project><artifactId>{module}</artifactId>{needs}</project>"
    path = f"{module}/src/{random.choice(['main', 'main', 'test'])}/java/{package}/{name}.java"
    return path, f"package {package};\n{random_class(random, name)}"


@pytest.mark.heavy
@pytest.mark.parametrize("seed", SEEDS)
def test_warm_equals_cold_after_each_java_edit(repo, seed, tmp_path, monkeypatch):
    random = Random(seed)
    files = dict(random_file(random) for _ in range(16))
    repo.commit(files)
    for step in range(12):
        path, text = random_file(random)
        is_removed = path in files and random.random() < 0.3
        repo.write({path: None if is_removed else text})
        files.pop(path) if is_removed else files.update({path: text})

        def answers():
            report = aftershock.check(repo=repo.path, base="HEAD")
            return aftershock.dumps(report), aftershock.dumps(aftershock.export_graph(repo=repo.path))

        warm = answers()
        with monkeypatch.context() as patch:
            # An export into an empty cache links in full, where `check` would link the head from the base.
            patch.setenv("AFTERSHOCK_CACHE_DIR", str(tmp_path / f"cold-{step}"))
            aftershock.export_graph(repo=repo.path)
            assert warm == answers(), f"step {step}: {path}"
        if random.random() < 0.4:
            repo.commit()


FAR = {
    "Top.java": "class Top { Fruit fruit; Fruit pick() { return null; } }",
    "Mid.java": "class Mid extends Top { }",
    "Low.java": "class Low extends Mid { }",
    "Fruit.java": "class Fruit { void eat() { } }",
    "Nut.java": "class Nut { void eat() { } }",
} | {
    f"{name}.java": f"""class {name} {{
        @Autowired Low low;
        void run() {{ low.pick().eat(); }}
        void read() {{ low.fruit.eat(); }} }}"""
    for name in ("First", "Second")
}
FAR_EDITS = {
    "a result's type": ("Top.java", FAR["Top.java"].replace("Fruit pick", "Nut pick")),
    "a field's type": ("Top.java", FAR["Top.java"].replace("Fruit fruit", "Nut fruit")),
    "a parent": ("Mid.java", "class Mid { }"),
    "an override above": ("Mid.java", "class Mid extends Top { Fruit pick() { return null; } }"),
    "an override below": ("New.java", "class New extends Low { Fruit pick() { return null; } }"),
    "a component": ("New.java", "@Service class New extends Low { }"),
}


@pytest.mark.parametrize("name", FAR_EDITS)
def test_an_edit_reaches_each_file_that_shared_an_answer(repo, name, tmp_path, monkeypatch):
    """The users never name what is edited, and the second is given what was worked out for the first."""
    repo.commit(FAR)
    before = aftershock.export_graph(repo=repo.path)
    repo.write(dict([FAR_EDITS[name]]))
    warm = aftershock.export_graph(repo=repo.path)
    monkeypatch.setenv("AFTERSHOCK_CACHE_DIR", str(tmp_path / "cold"))
    assert warm == aftershock.export_graph(repo=repo.path)
    second = [[each for each in graph.edges if each.source.startswith("Second")] for graph in (before, warm)]
    assert second[0] != second[1]
