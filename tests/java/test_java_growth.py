"""What the binder remembers of a deep hierarchy."""

import aftershock
from aftershock.languages.common.resolve.nominal.classes import Classes


def test_a_class_name_is_not_asked_of_every_ancestor(repo, monkeypatch):
    depth, asked, ask = 60, [], Classes._member_class
    monkeypatch.setattr(Classes, "_member_class", lambda *args: asked.append(args) or ask(*args))
    root = "class C0 { static class Part { void run() { } } }\n"
    body = "void make{0}() {{ new C{0}(); new Part().run(); }}"
    heirs = "".join(f"class C{n} extends C{n - 1} {{ {body.format(n)} }}\n" for n in range(1, depth))
    repo.commit({"Root.java": root, "Heirs.java": heirs})
    repo.write({"Root.java": root.replace("run", "walk")})
    report = aftershock.check(repo=repo.path, base="HEAD", cache=False)
    assert len(report.broken) == depth - 1
    assert depth < len(asked) < 20 * depth
