"""A second writer that comes between two steps of a first."""

import pytest

from aftershock.review.stores.counted import Counted

EDIT = {"shop/tax.py": "RATE = 2\n"}


def before(monkeypatch, method, when, interlude):
    """`interlude` runs before each call that `when` picks, and is not interrupted itself. Gives its results."""
    original, results = getattr(Counted, method), []

    def interrupted(self, argument):
        if None not in results and when(argument, len(results)):
            results.append(None)
            results[-1] = interlude(len(results))
        return original(self, argument)

    monkeypatch.setattr(Counted, method, interrupted)
    return results


@pytest.mark.parametrize("path", ["shop/jobs.py", "shop/tax.py"])
def test_a_finding_that_another_has_just_stored_is_not_stored_again(project, monkeypatch, path):
    project.merged(1, {"README.md": "Shop\n"}, entries=[])
    project.branch("edit", EDIT)
    entries = [project.entry(path=path, line=1)]

    def looks_for_a_free_id(ids, times):
        return not times and any(id.startswith("FINDING:") for id in ids)

    others = before(monkeypatch, "get", looks_for_a_free_id, lambda _: project.record(3, entries=entries))
    project.record(2, entries=entries)
    assert (len(others), [it.reviews for it in project.show(file=path).findings]) == (1, [(2, 3)])


def test_branches_with_files_of_their_own_do_not_keep_a_writer_out(project, monkeypatch):
    heads = [project.branch(f"new{number}", {f"shop/new{number}.py": "NEW = 1\n"}) for number in range(5)]
    ours = project.branch("edit", EDIT)
    project.record(10, head=heads[0])
    others = before(monkeypatch, "write", lambda *_: True, lambda times: project.record(10 + times, head=heads[times]))
    assert (project.record(1, head=ours).stored, len(others)) == (True, 2)
