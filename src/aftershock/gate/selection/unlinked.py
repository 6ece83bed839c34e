"""Who may use a top-level definition through an import that we could not follow. A namesake counts."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from aftershock.model.graph import LOADS, Definition, Graph, GuessKey, definition_id


class Unlinked:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def users(self, definition: Definition) -> Iterator[tuple[tuple[str, str], Iterable[str]]]:
        """In groups, each with a key that its namesakes share, so that a walk can take each group once."""
        graph, path, title = self._graph, definition.path, definition.title
        if definition.id != definition_id(path, title):
            return
        language = graph.files[path].language
        folder, name = posixpath.split(path)
        for module in (name.partition(".")[0], posixpath.basename(folder)):
            if users := self._through_aliases.get(key := (language, f"{module}.{title}")):
                yield key, users
        # Where modules are loaded by name, an unknown receiver may be one.
        if definition.kind != "variable" and graph.guesses_for(GuessKey(language, LOADS)):
            guesses = graph.guesses_for(GuessKey(language, title))
            yield (language, title), (guess.source for guess in guesses if guess.called)

    @cached_property
    def _through_aliases(self) -> dict[tuple[str, str], list[str]]:
        """By language and `tax.rate`, the users of `~lib/tax.rate`, which starts as no plain package's name does."""
        users = defaultdict(list)
        for file in self._graph.files.values():
            for source, name in file.outside:
                if "/" in name and not name[0].isalnum():
                    users[file.language, ".".join(name.rpartition("/")[2].split(".")[:2])].append(source)
        return users
