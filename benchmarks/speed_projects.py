"""The figures on real projects that the user can choose: a history, and a large TypeScript code base."""

import itertools
import json
import re
from pathlib import Path
from random import Random
from statistics import median

import corpus
import product
from speed_timing import timed

TYPESCRIPT = "npm:effect@3.18.4"
_HEADER = re.compile(r"^(export )?(async )?function \w+.*\) *(: [^{]+)? \{\n", re.MULTILINE)
_EDITS = 5


def history(work: Path, source: str, commits: int) -> bool:
    """Check each commit against its parent, oldest first, with one cache and with none."""
    repo = _clone(source, work)
    line = corpus.git(repo, "rev-list", "--first-parent", f"--max-count={commits + 1}", "HEAD").split()[::-1]
    if len(line) <= commits:
        raise product.ProductError(f"{source} has {len(line)} commits, and {commits + 1} are needed")
    timed(repo, "graph", "stats", "--rev", line[0])
    seconds, differing, with_code = [], 0, 0
    for parent, commit in itertools.pairwise(line):
        corpus.git(repo, "checkout", "-q", "--detach", commit)
        for command in (("check", "--base", parent), ("graph", "export")):
            warm, cold = (timed(repo, *command, "--format", "json", *flags) for flags in ((), ("--no-cache",)))
            if warm.output != cold.output:
                differing += 1
                print(f"{commit}: `{' '.join(command)}` differs with the cache")
            if command[0] == "check":
                seconds.append((warm.seconds, cold.seconds))
                with_code += bool(json.loads(cold.output)["changed"])
    medians = (median(each) for each in zip(*seconds, strict=True))
    print(
        f"{source} at {line[-1][:10]}: {commits} commits, {with_code} of which change definitions; "
        f"{differing} of {2 * commits} answers differ; "
        "median check {:.2f} s warm, {:.2f} s cold".format(*medians)
    )
    return not differing


def typescript(work: Path, source: str) -> bool:
    """A cold check, then warm ones, each after a statement is added to one function that a seed picks."""
    repo = _clone(source, work)
    paths = corpus.git(repo, "ls-files", "-z", "*.ts", "*.tsx").split("\0")[:-1]
    texts = {path: (repo / path).read_text(encoding="utf-8", errors="replace") for path in paths}
    stats = json.loads(timed(repo, "graph", "stats", "--no-cache", "--format", "json").output)
    skipped = {each.get("path") for each in stats["limitations"]}
    editable = [path for path, text in texts.items() if _HEADER.search(text) and "/test" not in f"/{path}"]
    editable = [path for path in editable if path not in skipped]
    if len(editable) < _EDITS:
        raise product.ProductError(f"{source} has fewer than {_EDITS} TypeScript files with a function to edit")
    runs = []
    for path in Random(0).sample(editable, _EDITS):
        (repo / path).write_text(_HEADER.sub(r"\g<0>  console.count();\n", texts[path], count=1), encoding="utf-8")
        runs.append(timed(repo, "check", "--base", "HEAD", "--format", "json"))
        if {each["path"] for each in json.loads(runs[-1].output)["changed"]} != {path}:
            raise product.ProductError(f"the edit in {path} was not analysed")
        corpus.git(repo, "checkout", "-q", "--", path)
    lines = sum(text.count("\n") for text in texts.values())
    print(
        f"{source}: {len(paths):,} files, {lines:,} lines; cold {runs[0].seconds:.1f} s; "
        f"warm {median(run.seconds for run in runs[1:]):.2f} s; "
        f"largest process {max(run.memory for run in runs):.0f} MB"
    )
    return True


def _clone(source: str, work: Path) -> Path:
    """Of a package such as `npm:name@version`, or of a repository's path. The original is never touched."""
    if source.startswith(("npm:", "pypi:")):
        return corpus.scratch(source, work)
    if not Path(source).is_dir():
        raise product.ProductError(f"{source} is no folder: give the path of a git repository")
    corpus.git(work, "clone", "-q", "--", str(Path(source).absolute()), "repo")
    return work / "repo"
