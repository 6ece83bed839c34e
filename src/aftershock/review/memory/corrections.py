"""What people tell memory by hand: that a finding is no problem, and that an author is to be forgotten."""

from collections.abc import Callable

from msgspec.structs import replace

from aftershock.model.answers.memory import Finding
from aftershock.model.errors import AftershockError
from aftershock.review.memory import records
from aftershock.review.memory.records import FindingRecord, read
from aftershock.review.stores.graph import Batch, GraphStore, Observation, normalised, storable
from aftershock.review.stores.writing import atomically


def dismiss(store: GraphStore, typed: str, reason: str | None) -> Finding:
    """Without a reason, a dismissal is taken back."""
    id = "FINDING:" + storable(typed).strip().lower().removeprefix("finding:")

    def plan(batch: Batch) -> Finding:
        if not (node := store.get([id]).get(id)):
            raise AftershockError(f"Memory has no finding {typed!r}. `aftershock memory show --file PATH` lists ids.")
        before = after = read(node, FindingRecord)
        if reason is not None:
            after = replace(before, state="dismissed", reason=normalised(reason))
        elif before.state == "dismissed":
            after = replace(before, state="open", reason="")
        if after != before:
            batch.put.append(records.revised(node, after))
            batch.link += records.finding_edges(id, after)
            batch.observe.append(Observation(id, "person", "dismissal", after.reason, records.now()))
        return records.told(id, after)

    return atomically(store, plan)


def forget(store: GraphStore, is_named: Callable[[str], bool]) -> bool:
    """A name is stored in its AUTHOR node and nowhere else. The reviews stay, with no author."""
    known = [node.id for node in store.all("AUTHOR") if is_named(node.key)]
    store.write(Batch(delete=known))
    store.purge()  # in any case, since an earlier attempt may have got no further than this
    return bool(known)
