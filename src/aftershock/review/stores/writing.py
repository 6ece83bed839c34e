"""Change a store that others may be changing too."""

import random
import time
from collections.abc import Callable
from typing import Final, TypeVar

from aftershock.model.answers.memory import Outage
from aftershock.review.stores.graph import Batch, Conflict, GraphStore

_T = TypeVar("_T")
_ATTEMPTS: Final = 50
_LONGEST_PAUSE: Final = 1.0


def atomically(store: GraphStore, plan: Callable[[Batch], _T]) -> _T:
    """Have `plan` read the store and fill a batch, and write that. If another writer came between, start again."""
    for attempt in range(_ATTEMPTS):
        try:
            result = plan(batch := Batch())
            store.write(batch)
        except Conflict:
            time.sleep(random.uniform(0, min(0.01 * 2**attempt, _LONGEST_PAUSE)))
        else:
            return result
    raise Outage(f"Other writers got to memory first {_ATTEMPTS} times, and nothing was stored. Try again.")
