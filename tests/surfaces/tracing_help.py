"""A change in one real repository, traced into others."""

from aftershock import git
from aftershock.api.surfaces import load_surface, own_offers
from aftershock.api.workspace import opened
from aftershock.system.tracing import affected_by, trace


def affected(repo, name="lib"):
    """By what is uncommitted."""
    with opened(repo.path, None, True, None) as workspace:
        ends = git.compare(workspace.repo, base="HEAD", head=None, staged=False, patch=None)
        rules = workspace.revision("HEAD")[1]
        graph, change = workspace.compare(ends.base, ends.head, rules)
        return affected_by(name, graph, change, own_offers(workspace, ends.base, ends.head, rules, graph, change))


def traced(library, *consumers):
    """Into the last, through those before it."""
    known = [affected(library)]
    for each in consumers:
        found = trace(known, load_surface(each.path.name, checkout=each.path))
        known.append(found.onward)
    return found


def edit(repo, path, old, new):
    text = (repo.path / path).read_text()
    assert old in text
    (repo.path / path).write_text(text.replace(old, new, 1))


def contacts(found):
    return {each.id.partition("::")[2]: each.route.confidence for each in found.contacts}


def broken(found):
    return {each.id.partition("::")[2]: each.missing for each in found.broken}
