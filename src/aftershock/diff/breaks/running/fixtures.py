"""The fixtures that a test still asks for, and no longer gets."""

import re
from collections.abc import Iterator

from aftershock.diff.breaks.delta import MANIFEST
from aftershock.diff.breaks.running.code import Code
from aftershock.diff.breaks.running.search import Search
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt
from aftershock.languages.protocol import EXTERNAL
from aftershock.model.change import Break
from aftershock.model.facts import MODULE, Passing, Trait
from aftershock.model.graph import Basis


def breaks(search: Search) -> Iterator[Break]:
    delta, before, after = search.delta, search.base.code, search.head.code
    for path in (it for it in delta.affected if after.linked.is_test(it) and after.reads(it)):
        was, now = delta.was(delta.old_path(path)), search.graph.files[path]
        reached = {(it.source, it.target) for it in now.edges}
        edges = (
            it
            for it in (was.edges if was else ())
            if it.basis == Basis.CALLBACK and (it.source, it.target) not in reached
        )
        if was and any(_words(before, it.target, "fixture") for it in edges):
            kept = after.evaluation(path).fixtures
            for (function, name), fixture in before.evaluation(was.path).fixtures.items():
                user = search.graph.definitions.get(f"{path}::{function}")
                is_unmet = user and (function, name) not in kept and name in _asked(after, user.id)
                if user and is_unmet and (doubt := _doubt(search, user.id, name, fixture)) is not None:
                    reason = (
                        f"asks for the fixture {name}, which {delta.base.linked.split(fixture)[0]} no longer gives it"
                    )
                    yield Break(user.id, fixture, user.start_line, reason, doubt=doubt)


def _asked(code: Code, id: str) -> set[str]:
    signature, path = code.linked.signature(id), code.linked.split(id)[0]
    parameters = signature.parameters if signature else ()
    asked = {it.name for it in parameters if not it.optional and it.passing != Passing.POSITION}
    around = (id, id.rpartition(".")[0], f"{path}::{MODULE}")
    return {*asked, *_words(code, id, "uses")} - {it for each in around for it in _words(code, each, "parameters")}


def _words(code: Code, id: str, topic: str) -> list[str]:
    path, name = code.linked.split(id)
    outline = code.linked.outline(path)
    return [word for it in (outline.notes.get(name, ()) if outline else ()) if it.topic == topic for word in it.words]


def _doubt(search: Search, user: str, name: str, fixture: str) -> Doubt:
    delta, before, after = search.delta, search.base.code, search.head.code
    tests = [it for it in search.graph.tests if user in it.entries and not it.skipped]
    # A fixture's own fixtures are those of the test that asks for it.
    if tests and all(
        any(name in _words(after, entry, "fixture") and entry != user for entry in it.entries) for it in tests
    ):
        return RULED_OUT
    manifests = after.manifests.lower().replace("_", "-")
    if any(
        name in names.split() and package in manifests for package, names in after.semantics.plugin_fixtures.items()
    ):
        return RULED_OUT
    old, new = before.function(delta.old_id(user)), after.function(user)
    if old and new and len(new.decorators) > len(old.decorators):
        return "a new decorator fills that parameter"
    if name in _asked(before, fixture) or name in _words(after, user, "fixture"):
        return "a plugin has the fixture that it overrode"
    heir = search.graph.definitions.get(fixture)
    if heir and (heir.kind == "variable" or heir.traits & Trait.DECORATED) and not _words(after, fixture, "fixture"):
        return f"{fixture} is made one in another way"
    old_files, new_files = (it.revision.tree.files for it in (delta.base, delta.head))
    if any(MANIFEST.search(path) for path, _ in old_files.items() ^ new_files.items()):
        return "a new plugin supplies it"
    spelled = re.compile(rb"""["'][\w, ]{0,200}\b%s\b""" % re.escape(name.encode()))
    for path in (it for it in search.paths if after.linked.is_test(it)):
        old_path = delta.old_path(path)
        was_read = before.reads(old_path)
        if (
            _plugins(after, path) - (_plugins(before, old_path) if was_read else set())
            and not search.graph.files[path].tests
        ):
            return f"a package that {path} now imports supplies it"
        if len(spelled.findall(after.side.text(path))) > len(spelled.findall(before.side.text(old_path))):
            return f"{path} supplies it by name"
    return CERTAIN if tests else "no test that is run needs it"


def _plugins(code: Code, path: str) -> set[str]:
    """The outside packages that a file loads."""
    targets = code.linked.files[path].targets.items()
    return {it for it, target in targets if target == EXTERNAL and not code.semantics.is_standard(it)}
