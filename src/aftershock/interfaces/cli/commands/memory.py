"""`aftershock memory` and its commands."""

import sys
from pathlib import Path

import click

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.model.words import count

_base = click.option("--base", metavar="REV", help="What the change is for: the CI's target, or the default branch.")
_head = click.option("--head", metavar="REV", help="The commit that was reviewed, if not the working tree.")
_pr = click.option("--pr", type=int, required=True, metavar="N", help="The number of the pull or merge request.")
_author = click.option("--author", metavar="NAME", help="Who wrote it: a login, or an address in .mailmap.")


@click.group()
def memory() -> None:
    """Remember reviews and their findings across pull requests."""


@memory.command()
@_base
@_head
@_pr
@_author
@click.option(
    "--findings",
    type=options.FILE,
    metavar="FILE",
    multiple=True,
    help="SARIF or a JSON list; - reads standard input. Repeat it for more.",
)
@options.format_of(aftershock.Recorded)
@options.config
@options.system_map
@options.repo_name
@options.no_cache
@options.directory
def record(
    base: str | None,
    head: str | None,
    pr: int,
    author: str | None,
    findings: tuple[Path, ...],
    format: str,
    config: Path | None,
    system_map: Path | None,
    repo_name: str | None,
    no_cache: bool,
) -> None:
    """Record a push to a pull request, with its findings.

    This syncs and opens the review too. It stores all or nothing, and a retry adds nothing.
    """
    answer = aftershock.record_review(
        pr=pr,
        author=author,
        findings=[_standard_input() if file == Path("-") else file for file in findings],
        keep=True,
        strict=True,
        system_map=system_map,
        repo_name=repo_name,
        base=base,
        head=head,
        config=config,
        cache=not no_cache,
        progress=streams.progress,
    )
    options.show(answer, format, None)


@memory.command("open")
@_base
@_head
@_pr
@_author
@options.format_of(aftershock.Recorded)
@options.config
@options.no_cache
@options.directory
def open_review(
    base: str | None, head: str | None, pr: int, author: str | None, format: str, config: Path | None, no_cache: bool
) -> None:
    """Record only a review's author and touched files."""
    answer = aftershock.open_review(
        pr=pr, author=author, base=base, head=head, config=config, cache=not no_cache, progress=streams.progress
    )
    options.show(answer, format, None)


@memory.command()
@options.rev
@options.config
@options.no_cache
@options.directory
def sync(rev: str | None, config: Path | None, no_cache: bool) -> None:
    """Send the writes that a store missed, and bring memory's files and imports up to date."""
    files = aftershock.sync_memory(rev=rev, config=config, cache=not no_cache, progress=streams.progress)
    streams.write(f"Memory has the imports of {count(files, 'source file')}.\n")


@memory.command()
@click.option("--rev", metavar="REV", help="Read the history up to this commit, not HEAD.")
@click.option("--last", type=click.IntRange(1), default=2000, show_default=True, metavar="N", help="How many commits.")
@options.config
@options.no_cache
@options.directory
def learn(rev: str | None, last: int, config: Path | None, no_cache: bool) -> None:
    """Learn from git which files change together, and which keep needing fixes."""
    read = aftershock.learn_history(rev=rev, last=last, config=config, cache=not no_cache, progress=streams.progress)
    streams.write(f"Learnt from {count(read, 'commit')}. `aftershock memory show` lists the hot spots.\n")


@memory.command()
@click.option("--file", metavar="PATH", help="Its findings, usual partners, importers and history.")
@click.option("--rule", metavar="RULE", help="Its findings. Write SCANNER:RULE for one scanner's.")
@click.option("--author", metavar="NAME", help="The findings that their reviews brought in.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, metavar="N", help="How many to list.")
@options.format_of(aftershock.History)
@options.output
@options.config
@options.directory
def show(
    file: str | None,
    rule: str | None,
    author: str | None,
    limit: int,
    format: str,
    output: Path | None,
    config: Path | None,
) -> None:
    """Show the hot spots, or what is known of a file, a rule or an author."""
    answer = aftershock.show_memory(file=file, rule=rule, author=author, limit=limit, config=config)
    options.show(answer, format, output)


@memory.command()
@click.argument("finding")
@click.option("--reason", default="", metavar="TEXT", help="Why it is no problem.")
@click.option("--undo", is_flag=True, help="Take a dismissal back.")
@options.directory
def dismiss(finding: str, reason: str, undo: bool) -> None:
    """Keep a finding, by its id from `show`, from ever being advice again."""
    after = aftershock.dismiss_finding(finding, reason=reason, undo=undo)
    streams.write(f"{after.id} is {after.state}.\n")


@memory.command()
@click.option("--author", required=True, metavar="NAME", help="Who is to be forgotten.")
@options.directory
def forget(author: str) -> None:
    """Erase an author's name. Their reviews and findings stay, with no author."""
    known = aftershock.forget_author(author)
    streams.write("Forgot the author.\n" if known else "Memory knows no author of that name.\n")


@memory.command()
@click.option("--no-authors", is_flag=True, help="Leave out who wrote each pull request.")
@options.output
@options.directory
def export(no_authors: bool, output: Path | None) -> None:
    """Write all of memory as JSON Lines. Snapshots move with `snapshots export`."""
    streams.write(aftershock.export_memory(authors=not no_authors), None if output == Path("-") else output)


@memory.command("import")
@click.argument("file", type=options.FILE, default="-")
@click.option("--grippy", is_flag=True, help="FILE is Grippy's navi-graph.db.")
@options.config
@options.directory
def import_(file: Path, grippy: bool, config: Path | None) -> None:
    """Add an export to memory, from FILE or standard input."""
    if file != Path("-"):
        changed = aftershock.import_memory(file, grippy=grippy, config=config)
    elif grippy or not sys.stdin or sys.stdin.isatty():
        raise click.UsageError("Name the FILE to import.")
    else:
        changed = aftershock.import_memory(_standard_input(), config=config)
    streams.write(f"Imported {count(changed, 'new or changed item')}.\n")


def _standard_input() -> bytes:
    return sys.stdin.buffer.read() if sys.stdin else b""
