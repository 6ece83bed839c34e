"""Why the replay of a database may be wrong about a name.

We understand only part of SQL. So the times that a script spells a name are counted against the steps that were read
from it, and any surplus is a doubt. This errs towards doubt, since a mere use of the name counts too.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from aftershock.diff.breaks.delta import Delta
from aftershock.diff.schemas.files import Series, document, is_undoing, order_of, series_of
from aftershock.languages.common.syntax.caveats import CERTAIN
from aftershock.languages.schema.document import Step
from aftershock.languages.schema.queries import last_part
from aftershock.model.wiring import Used


class Scripts:
    """The files of one series at the head. `steps` are by blob."""

    def __init__(self, delta: Delta, series: Series, steps: Mapping[str, Sequence[Step]]) -> None:
        self._head = head = delta.head
        paths = sorted(
            (it for it in head.linked.files if it.endswith(".sql") and series_of(it) == series), key=order_of
        )
        self._steps = {it: () if is_undoing(it) else steps[head.revision.blobs[it]] for it in paths}
        self._edited = [it for it in paths if it in delta.edited and not is_undoing(it)]
        self._is_ordered = series.is_ordered
        self._tables: dict[str, dict[str, bool]] = {}
        """By a table's name, each schema that it is spelled with, and whether it is made there."""
        for step in (step for own in self._steps.values() for step in own):
            schema, _, name = (step.to or step.table).rpartition(".")
            schemas = self._tables.setdefault(name, {})
            schemas[schema] = schemas.get(schema, False) or bool(step.to or (step.made_by and not step.column))

    def may_be_other_table(self, used: Used) -> bool:
        """A bare name is taken for the only such table that is made, as a search path would have it."""
        schemas = self._tables.get(used.path[0], {"": True})
        return schemas.keys() != {used.package} and (bool(used.package) or [*schemas.values()] != [True])

    def about_drop(self, name: tuple[str, ...]) -> str:
        """The doubt about a name that the change drops."""
        is_dropped = False
        for path in self._edited:
            steps, start = self._steps[path], 0
            drops = [index for index, it in enumerate(steps) if it.end and _name(it.table, it.column) == name]
            if drops and any(_made(it) == name for it in steps[: drops[-1]]):
                return f"the part of {path} that drops it is the way back"
            if drops:
                steps, start = steps[drops[-1] + 1 :], steps[drops[-1]].end
            is_dropped = bool(drops) or (is_dropped and self._is_ordered)
            tokens = document(self._head, path).tokens if is_dropped else ()
            if _has_surplus(name, " ".join(text for offset, text in tokens if offset >= start), steps):
                return f"{path} makes it again in a way that is not followed"
        return CERTAIN

    def about_absence(self, name: tuple[str, ...], user: str) -> str:
        """The doubt about a name that nothing is seen to make. All the text counts, as any of it may be misread."""
        for path, steps in self._steps.items():
            if path != user and _has_surplus(name, self._head.text(path).decode(errors="replace"), steps):
                return f"{path} makes it in a way that is not followed"
        return CERTAIN


def _name(table: str, column: str = "") -> tuple[str, ...]:
    return (last_part(table), column) if column else (last_part(table),)


def _made(step: Step) -> tuple[str, ...]:
    return _name(step.to or step.table, step.column) if step.to or step.made_by else ()


def _has_surplus(name: tuple[str, ...], text: str, steps: Iterable[Step]) -> bool:
    spelled = re.findall(rf"(?<!\w){re.escape(name[-1])}(?!\w)", text, re.IGNORECASE)
    return len(spelled) > sum(_name(it.table, it.column)[-1] == name[-1] for it in steps)
