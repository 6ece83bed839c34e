"""`aftershock check`."""

from pathlib import Path

import click

import aftershock
from aftershock.interfaces.cli import options, publishing, streams, verdicts


@click.command()
@click.option("--base", metavar="REV", help="What the change is for: the CI's target, or the default branch.")
@click.option("--head", metavar="REV", help="Check this commit, not the working tree.")
@click.option("--staged", is_flag=True, help="Check the index, not the working tree.")
@click.option("--diff", type=options.FILE, metavar="FILE", help="Check a patch; - reads standard input.")
@click.option("--graph", type=click.Choice(["native", "orbit"]), default="native", help="Parse, or ask GitLab Orbit.")
@click.option("--pinned", type=options.FILE, metavar="FILE", help="Evidence to use if Orbit cannot answer.")
@options.coverage
@options.coverage_rev
@options.format_of(aftershock.Report)
@options.output
@verdicts.also
@verdicts.source_url
@click.option("--record", type=options.FILE, metavar="FILE", help="Write the evidence to FILE, for `replay`.")
@publishing.offered
@options.hops
@options.edges
@options.config
@options.system_map
@options.repo_name
@verdicts.warn_exit_code("0")
@options.no_cache
@options.directory
def check(
    base: str | None,
    head: str | None,
    staged: bool,
    diff: Path | None,
    graph: str,
    pinned: Path | None,
    coverage: tuple[Path, ...],
    coverage_rev: str | None,
    format: str,
    output: Path | None,
    also: list[verdicts.Output],
    source_url: str | None,
    record: Path | None,
    publish: bool,
    mr: int | None,
    pr: int | None,
    dry_run: bool,
    hops: int | None,
    edges: list[str] | None,
    config: Path | None,
    system_map: Path | None,
    repo_name: str | None,
    warn_exit_code: int | None,
    no_cache: bool,
) -> None:
    """Tell what a change can break, and whether it may merge.

    Exits with 0 for PASS and WARN, 1 for FAIL, and 2 if there is no answer.
    """
    from aftershock.api.workspace import names_store

    if record == Path("-"):
        raise aftershock.AftershockError("The evidence is binary, and is not printed. Give --record a file.")
    outputs = [*also, verdicts.Output(format, output, "--output")]
    options.refuse_overwriting([diff, config, system_map, *coverage], [record, *(each.file for each in outputs)])
    options.refuse_overwriting([pinned], [each.file for each in outputs])  # --record may renew it
    if source_url is None and (record or names_store() or any(each.format == "html" for each in outputs)):
        source_url = verdicts.source_url_of_ci()
    publishing.refuse_misuse(publish=publish, mr=mr, pr=pr, dry_run=dry_run)
    if publish and (staged or diff):
        raise aftershock.AftershockError("--publish reports on a pushed commit. Leave out --staged and --diff.")
    request = aftershock.find_merge_request(mr=mr, pr=pr, base=base, head=head) if publish else None
    if request:
        coverage_rev = coverage_rev or (request.test_merge if coverage else None)
        base, head = request.base, request.head
    if request and names_store():
        publishing.share_the_wait()
    report = aftershock.check(
        base=base,
        head=head,
        staged=staged,
        diff=options.read_patch(diff),
        graph=graph,
        pinned=pinned,
        coverage=coverage,
        coverage_rev=coverage_rev,
        config=config,
        system_map=system_map,
        repo_name=repo_name,
        hops=hops,
        edges=edges,
        record=record,
        warn_exit_code=warn_exit_code or 0,
        source_url=source_url,
        pr=request.number if request else mr or pr,
        snapshot=not dry_run,
        cache=not no_cache,
        progress=streams.progress,
    )
    verdicts.show(report, outputs, source_url)
    if request:
        stdout_is_data = format != "text" and output in (None, Path("-"))
        published = publishing.post(report, request, dry_run=dry_run, stdout_is_data=stdout_is_data)
        if not dry_run and graph == "native":  # memory would keep the gaps of our own graph
            publishing.remember(report, request, published, config, not no_cache, repo_name)
    verdicts.exit_with(report, warn_exit_code or 0)
