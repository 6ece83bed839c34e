"""`aftershock memory` and its commands."""

import sys
from pathlib import Path
from typing import Any

import click

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.model.words import count

_review = options.stacked(
    options.base,
    click.option("--head", metavar="REV", help="The commit that was reviewed, if not the working tree."),
    click.option("--pr", type=int, required=True, metavar="N", help="The number of the pull or merge request."),
    click.option("--author", metavar="NAME", help="Who wrote it: a login, or an address in .mailmap."),
)


@click.group()
def memory() -> None:
    """Remember reviews and their findings across pull requests."""


@memory.command()
@_review
@options.file("--findings", "SARIF or a JSON list; - reads standard input. Repeat it for more.", multiple=True)
@options.printed(aftershock.Recorded, to_file=False)
@options.config
@options.system_map
@options.repo_name
@options.analysis
def record(findings: tuple[Path, ...], **given: Any) -> aftershock.Recorded:
    """Record a push to a pull request, with its findings.

    This syncs and opens the review too. It stores all or nothing, and a retry adds nothing.
    """
    sources = [streams.standard_input() if file == Path("-") else file for file in findings]
    return aftershock.record_review(findings=sources, keep=True, strict=True, **given)


@memory.command("open")
@_review
@options.printed(aftershock.Recorded, to_file=False)
@options.config
@options.analysis
def open_review(**given: Any) -> aftershock.Recorded:
    """Record only a review's author and touched files."""
    return aftershock.open_review(**given)


@memory.command()
@options.rev
@options.config
@options.analysis
def sync(**given: Any) -> None:
    """Send the writes that a store missed, and bring memory's files and imports up to date."""
    files = aftershock.sync_memory(**given)
    streams.write(f"Memory has the imports of {count(files, 'source file')}.\n")


@memory.command()
@click.option("--rev", metavar="REV", help="Read the history up to this commit, not HEAD.")
@options.number("--last", 1, "How many commits.", default=2000)
@options.config
@options.analysis
def learn(**given: Any) -> None:
    """Learn from git which files change together, and which keep needing fixes."""
    read = aftershock.learn_history(**given)
    streams.write(f"Learnt from {count(read, 'commit')}. `aftershock memory show` lists the hot spots.\n")


@memory.command()
@click.option("--file", metavar="PATH", help="Its findings, usual partners, importers and history.")
@click.option("--rule", metavar="RULE", help="Its findings. Write SCANNER:RULE for one scanner's.")
@click.option("--author", metavar="NAME", help="The findings that their reviews brought in.")
@options.number("--limit", 1, "How many to list.", default=20)
@options.printed(aftershock.History)
@options.config
def show(**given: Any) -> aftershock.History:
    """Show the hot spots, or what is known of a file, a rule or an author."""
    return aftershock.show_memory(**given)


@memory.command()
@click.argument("finding")
@click.option("--reason", default="", metavar="TEXT", help="Why it is no problem.")
@click.option("--undo", is_flag=True, help="Take a dismissal back.")
def dismiss(finding: str, reason: str, undo: bool) -> None:
    """Keep a finding, by its id from `show`, from ever being advice again."""
    after = aftershock.dismiss_finding(finding, reason=reason, undo=undo)
    streams.write(f"{after.id} is {after.state}.\n")


@memory.command()
@click.option("--author", required=True, metavar="NAME", help="Who is to be forgotten.")
def forget(author: str) -> None:
    """Erase an author's name. Their reviews and findings stay, with no author."""
    known = aftershock.forget_author(author)
    streams.write("Forgot the author.\n" if known else "Memory knows no author of that name.\n")


@memory.command()
@click.option("--no-authors", is_flag=True, help="Leave out who wrote each pull request.")
@options.output
def export(no_authors: bool, output: Path | None) -> None:
    """Write all of memory as JSON Lines. Snapshots move with `snapshots export`."""
    streams.write(aftershock.export_memory(authors=not no_authors), None if output == Path("-") else output)


@memory.command("import")
@click.argument("file", type=options.FILE, default="-")
@click.option("--grippy", is_flag=True, help="FILE is Grippy's navi-graph.db.")
@options.config
def import_(file: Path, grippy: bool, config: Path | None) -> None:
    """Add an export to memory, from FILE or standard input."""
    if file != Path("-"):
        changed = aftershock.import_memory(file, grippy=grippy, config=config)
    elif grippy or not sys.stdin or sys.stdin.isatty():
        raise click.UsageError("Name the FILE to import.")
    else:
        changed = aftershock.import_memory(streams.standard_input(), config=config)
    streams.write(f"Imported {count(changed, 'new or changed item')}.\n")
