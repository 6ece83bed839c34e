"""`--timings`: the seconds of each stage that the analysis names to its `progress` callback."""

from time import perf_counter
from typing import Final

import click

from aftershock.interfaces.cli import streams

_OTHER: Final = "Other"


def _start(context: click.Context, _option: click.Parameter, is_wanted: bool) -> None:
    if is_wanted and not context.resilient_parsing:
        stopwatch = _Stopwatch()
        streams.watchers.append(stopwatch.mark)
        context.call_on_close(stopwatch.report)


option = click.option(
    "--timings", is_flag=True, expose_value=False, callback=_start, help="Print each stage's seconds on standard error."
)


class _Stopwatch:
    """A stage runs until it is done or another is named. When that other is done, it goes on."""

    def __init__(self) -> None:
        self._seconds: dict[str, float] = {}
        self._open: list[str] = []
        self._since = perf_counter()

    def mark(self, stage: str, done: int, total: int) -> None:
        self._charge()
        self._seconds.setdefault(stage, 0.0)
        if stage in self._open:
            del self._open[self._open.index(stage) :]
        if not 0 < total <= done:
            self._open.append(stage)

    def report(self) -> None:
        self._charge()
        streams.watchers.remove(self.mark)
        rows = sorted(self._seconds.items(), key=lambda row: row[0] == _OTHER)
        width = max(len(stage) for stage, _ in rows)
        for stage, seconds in (*rows, ("Total", sum(self._seconds.values()))):
            streams.tell(f"time: {stage:<{width}} {seconds:7.2f} s")

    def _charge(self) -> None:
        stage, now = self._open[-1] if self._open else _OTHER, perf_counter()
        self._seconds[stage] = self._seconds.get(stage, 0.0) + now - self._since
        self._since = now
