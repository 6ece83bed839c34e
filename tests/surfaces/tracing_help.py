"""A change in one real repository, traced into others."""

from aftershock import git
from aftershock.api.workspace import opened
from aftershock.system.surfaces.api_change import api_change
from aftershock.system.surfaces.sources import from_checkout
from aftershock.system.tracing import affected_by, trace


def affected(repo, name="lib"):
    """By what is uncommitted."""
    with opened(repo.path, None, True, None) as workspace:
        ends = git.compare(workspace.repo, base="HEAD", head=None, staged=False, patch=None)
        rules = workspace.revision("HEAD")[1]
        graph, change = workspace.compare(ends.base, ends.head, rules)
        return affected_by(name, graph, change, api_change(workspace.index(rules), ends.base, ends.head, graph, change))


def traced(library, *consumers):
    """Into the last, through those before it."""
    known = [affected(library)]
    for each in consumers:
        found = trace(known, from_checkout(each.path.name, each.path))
        known.append(found.onward)
    return found


def edit(repo, path, old, new):
    text = (repo.path / path).read_text()
    assert old in text
    (repo.path / path).write_text(text.replace(old, new, 1))


def contacts(found):
    return {each.id.partition("::")[2]: each.chain.confidence for each in found.contacts}


def broken(found):
    return {each.id.partition("::")[2]: each.missing for each in found.broken}
