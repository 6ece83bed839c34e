"""`aftershock tests`."""

import gc
import re
import select
import sys
from pathlib import Path
from typing import Any, Final

import click

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.model.answers.selection import Selection
from aftershock.model.errors import AftershockError
from aftershock.render import formats
from aftershock.testing import runners

_BROKEN_PIPE: Final = 141  # as a shell reports SIGPIPE


class _SplitAtDashes(click.Command):
    """Takes the runner's arguments only after `--`, so that a mistyped option of ours is not passed on."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta["extra"] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[--run [-- RUNNER_ARGUMENT...]]"]


def _seconds(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?(ms|s|m|min|h)?", text.strip())):
        raise AftershockError(f"{text!r} is no length of time. Give --budget one such as 60s, 5m or 1h.")
    return float(match[1]) * {"ms": 0.001, "m": 60, "min": 60, "h": 3600}.get(match[2], 1)


def _shard(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch("([0-9]{1,9})/([0-9]{1,9})", text.strip())):
        raise AftershockError(f"{text!r} is no shard. Give its number and how many there are, as in --shard 1/4.")
    return int(match[1]), int(match[2])


@click.command("tests", cls=_SplitAtDashes)
@options.change("Select for")
@options.coverage
@click.option("--run", is_flag=True, help="Run the tests, record their footprints, and exit with the runner's code.")
@click.option("--watch", is_flag=True, help="With --run, go on to run the tests that each save affects.")
@click.option("--all", "whole", is_flag=True, help="Take the whole suite, whatever has changed.")
@click.option(
    "--budget", metavar="TIME", callback=_seconds, help="Take only the likeliest tests that fit, as in 60s or 5m."
)
@click.option("--shard", metavar="I/N", callback=_shard, help="Take one of N parts of about equal duration.")
@click.option("--runner", type=click.Choice(runners.names()), help="Use this runner, and leave out the others' tests.")
@click.option(
    "--format",
    type=click.Choice(formats(Selection)),
    help="The runner's arguments (the default), whole commands, the reasons, or everything.",
)
@click.option("--why", is_flag=True, help="Tell why each test is selected: --format why.")
@options.output
@options.config
@options.analysis
def selection(
    diff: Path | None, run: bool, watch: bool, format: str | None, why: bool, output: Path | None, **given: Any
) -> None:
    """Print or run the tests that a change can affect.

    \b
    pytest $(aftershock tests)
    aftershock tests --run -- -x
    aftershock tests --all --run
    aftershock tests --run --watch
    """
    from aftershock.render.selection import notes

    extra = click.get_current_context().meta["extra"]
    if extra and not run:
        raise AftershockError("The arguments after `--` are for the runner, and none is started. Add --run.")
    if watch and not run:
        raise AftershockError("--watch runs tests after each save. Add --run.")
    fixed = {"--diff": diff, **{f"--{name}": given[name] for name in ("head", "staged", "coverage", "shard")}}
    if watch and (option := next(filter(fixed.get, fixed), None)):
        raise AftershockError(f"--watch follows the files on disk, and {option} does not. Leave one of them out.")
    if why and format not in (None, "why"):
        raise AftershockError("--why is a format of its own. Give it or --format, not both.")
    shown = "why" if why else format or (None if run and not output else "args")

    def show(answer: Selection) -> None:
        if shown:
            options.show(answer, shown, output)
        for note in notes(answer, as_arguments=shown == "args" and not run) if shown != "json" or run else ():
            streams.tell(note)

    if not run:
        return show(aftershock.select_tests(diff=options.read_patch(diff), **given))
    from aftershock.api.selection import run_tests, watch_tests

    if watch:
        gc.enable()  # the command line turns it off, for commands that soon end
        watch_tests(extra, show, streams.tell, **given)
    raise click.exceptions.Exit(_judged(*run_tests(extra, show, streams.tell, diff=options.read_patch(diff), **given)))


def _judged(answer: Selection, code: int) -> int:
    if code and _is_cut_off():
        return _BROKEN_PIPE
    if not code and (paths := [file.path for file in answer.left_out if file.reason == "no_runner"]):
        raise AftershockError(f"No runner is known for {paths[0]!r}, so it was not run. Choose one with --runner.")
    return code


def _is_cut_off() -> bool:
    """Whether the reader of our output has left, as `head` does. A runner dies of that with a failed test's code."""
    if sys.platform == "win32":
        return False
    poll = select.poll()
    for descriptor in (1, 2):
        poll.register(descriptor, select.POLLERR)
    return any(event & (select.POLLERR | select.POLLHUP) for _, event in poll.poll(0))
