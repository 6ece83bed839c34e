"""`aftershock check` and `aftershock replay`: the commands that give a verdict."""

from pathlib import Path
from typing import Any

import click

import aftershock
from aftershock.interfaces.cli import merge_request, options, verdicts


@click.command()
@options.change("Check")
@click.option("--graph", type=click.Choice(["native", "orbit"]), default="native", help="Parse, or ask GitLab Orbit.")
@options.file("--pinned", "Evidence to use if Orbit cannot answer.")
@options.coverage
@verdicts.outputs
@options.file("--record", "Write the evidence to FILE, for `replay`.")
@merge_request.flags
@options.hops
@options.edges
@options.config
@options.system_map
@options.repo_name
@verdicts.warn_exit_code("0")
@options.analysis
def check(
    diff: Path | None,
    format: str,
    output: Path | None,
    also: list[verdicts.Output],
    source_url: str | None,
    record: Path | None,
    publish: bool,
    mr: int | None,
    pr: int | None,
    dry_run: bool,
    warn_exit_code: int | None,
    **given: Any,
) -> None:
    """Tell what a change can break, and whether it may merge.

    Exits with 0 for PASS and WARN, 1 for FAIL, and 2 if there is no answer.
    """
    from aftershock.api.workspace import names_store
    from aftershock.support import environment

    if record == Path("-"):
        raise aftershock.AftershockError("The evidence is binary, and is not printed. Give --record a file.")
    outputs = [*also, verdicts.Output(format, output, "--output")]
    written = [each.file for each in outputs]
    options.refuse_overwriting([diff, given["config"], given["system_map"], *given["coverage"]], [record, *written])
    options.refuse_overwriting([given["pinned"]], written)  # --record may renew it
    if source_url is None and (record or names_store() or any(each.format == "html" for each in outputs)):
        source_url = verdicts.source_url_of_ci()
    merge_request.refuse_misuse(publish=publish, mr=mr, pr=pr, dry_run=dry_run)
    if publish and (given["staged"] or diff):
        raise aftershock.AftershockError("--publish reports on a pushed commit. Leave out --staged and --diff.")
    request = aftershock.find_merge_request(mr=mr, pr=pr, base=given["base"], head=given["head"]) if publish else None
    if request:
        given |= {"base": request.base, "head": request.head}
        # On a reused runner, the git folder may hold what another request's job has left there.
        given["footprints"] &= bool(environment.setting("AFTERSHOCK_FOOTPRINTS_DIR"))
        if given["coverage"] and not given["coverage_rev"]:
            given["coverage_rev"] = request.test_merge
        if names_store():
            merge_request.share_the_wait()
    report = aftershock.check(
        diff=options.read_patch(diff),
        record=record,
        warn_exit_code=warn_exit_code or 0,
        source_url=source_url,
        pr=request.number if request else mr or pr,
        snapshot=not dry_run,
        **given,
    )
    verdicts.show(report, outputs, source_url)
    if request:
        stdout_is_data = format != "text" and output in (None, Path("-"))
        published = merge_request.post(report, request, dry_run=dry_run, stdout_is_data=stdout_is_data)
        if not dry_run and given["graph"] == "native":  # memory would keep the gaps of our own graph
            settings = {name: given[name] for name in ("config", "cache", "repo_name")}
            merge_request.remember(report, request, published, **settings)
    verdicts.exit_with(report, warn_exit_code or 0)


@click.command()
@click.argument("file", type=options.FILE, metavar="FILE|SHA")
@click.option("--expect", metavar="SHA", help="Refuse a file that does not hold this evidence.")
@click.option("--verify", is_flag=True, help="Refuse a file that does not match this repository.")
@options.file("--config", "Judge by this policy, not the recorded one.")
@verdicts.outputs
@verdicts.warn_exit_code("as recorded")
@options.analysis
def replay(
    file: Path,
    format: str,
    output: Path | None,
    also: list[verdicts.Output],
    source_url: str | None,
    warn_exit_code: int | None,
    **given: Any,
) -> None:
    """Compute a recorded verdict again.

    FILE is what `check --record` wrote.
    With a store, SHA is the evidence or the commit of a check that was saved there.
    A file needs no repository. It prints and exits as `check` did.
    """
    from aftershock.api.replay import replayed

    outputs = [*also, verdicts.Output(format, output, "--output")]
    options.refuse_overwriting([file, given["config"]], [each.file for each in outputs])
    report, recorded_code, recorded_url = replayed(file, **given)
    verdicts.show(report, outputs, recorded_url if source_url is None else source_url)
    verdicts.exit_with(report, recorded_code if warn_exit_code is None else warn_exit_code)
