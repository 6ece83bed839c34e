"""The figures on Django, and on ten copies of it."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import corpus
import product
import tree_sitter
import tree_sitter_python
from speed_timing import Run, check

SPEC = "pypi:django==5.2.7"
# Each edit adds a call that the function did not make before, so the graph really changes.
EDITS = [
    ("django/utils/text.py", "def slugify(value, allow_unicode=False):\n", "capfirst(value)"),
    ("django/utils/html.py", "def strip_tags(value):\n", "linebreaks(value)"),
    ("django/utils/http.py", "def int_to_base36(i):\n", "http_date(i)"),
    ("django/utils/dateparse.py", "def parse_time(value):\n", "parse_date(value)"),
    ("django/shortcuts.py", "def resolve_url(to, *args, **kwargs):\n", "_get_queryset(to)"),
]
COPIES = 10
MOST_GROWTH = 12


def ratios(work: Path, cold_limit: float, warm_limit: float, memory_limit: float) -> bool:
    repo = corpus.scratch(SPEC, work)
    before = floor(repo)
    cold, *warm = (check_after_edit(repo, *edit) for edit in EDITS)
    parse = min(before, floor(repo))
    seconds, memory = median(run.seconds for run in warm), max(run.memory for run in (cold, *warm))
    print(
        f"floor {parse:.1f} s; cold {cold.seconds:.1f} s = {cold.seconds / parse:.2f}x; "
        f"warm {seconds:.2f} s = {seconds / parse:.2f}x; largest process {memory:.0f} MB"
    )
    return cold.seconds / parse <= cold_limit and seconds / parse <= warm_limit and memory <= memory_limit


def branches(work: Path) -> bool:
    """Each timed run meets a base or a head that no run has seen."""
    repo = corpus.scratch(SPEC, work)
    parse = floor(repo)
    corpus.git(repo, "switch", "-q", "-c", "first")
    commit_edit(repo, *EDITS[0])
    check(repo, {EDITS[0][0]}, "main")

    corpus.git(repo, "switch", "-q", "-c", "second", "main")
    commit_edit(repo, *EDITS[1])
    switched = check(repo, {EDITS[1][0]}, "main").seconds

    corpus.git(repo, "switch", "-q", "main")
    for edit in EDITS[2:]:
        commit_edit(repo, *edit)
    corpus.git(repo, "rebase", "-q", "main", "first")
    moved = check(repo, {EDITS[0][0]}, "main").seconds
    print(
        f"floor {parse:.1f} s; another branch {switched:.2f} s = {switched / parse:.2f}x; "
        f"base moved by {len(EDITS[2:])} commits {moved:.2f} s = {moved / parse:.2f}x"
    )
    return True


def scale(work: Path) -> bool:
    costs = []
    for count in (1, COPIES):
        repo = copies(corpus.repository(SPEC), count, work / str(count))
        cold, *warm = (check_after_edit(repo, f"copy0/{path}", *rest) for path, *rest in EDITS)
        costs.append((cold.seconds, median(run.seconds for run in warm), max(run.memory for run in (cold, *warm))))
        print("{} x Django: cold {:.1f} s; warm {:.2f} s; largest process {:.0f} MB".format(count, *costs[-1]))
    growth = [large / small for small, large in zip(*costs, strict=True)]
    print("growth: cold {:.1f}x; warm {:.1f}x; memory {:.1f}x".format(*growth))
    return max(growth) <= MOST_GROWTH


def copies(original: Path, count: int, repo: Path) -> Path:
    """Side by side, as in a monorepo. A last comment makes each source file a blob of its own, to be parsed."""
    for path in corpus.git(original, "ls-files", "-z").split("\0")[:-1]:
        content = (original / path).read_bytes()
        comment = {".py": "#", ".js": "//"}.get(Path(path).suffix)
        for number in range(count):
            file = repo / f"copy{number}" / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content + f"\n{comment} copy {number}\n".encode() if comment else content)
    corpus.commit_all(repo)
    return repo


def floor(repo: Path, clock: Callable[[], float] = time.perf_counter) -> float:
    """The seconds that tree-sitter takes merely to parse the Python files, on one core."""
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
    sources = [file.read_bytes() for file in repo.rglob("*.py")]
    start = clock()
    for source in sources:
        parser.parse(source)
    return clock() - start


def check_after_edit(repo: Path, path: str, header: str, statement: str) -> Run:
    edit(repo / path, header, statement)
    run = check(repo, {path})
    corpus.git(repo, "checkout", "-q", "--", path)
    return run


def commit_edit(repo: Path, path: str, header: str, statement: str) -> None:
    edit(repo / path, header, statement)
    corpus.git(repo, "commit", "-q", "-a", "-m", "edit")


def edit(file: Path, header: str, statement: str) -> None:
    text = file.read_text(encoding="utf-8")
    if header not in text:
        raise product.ProductError(f"{file} has no {header.strip()}")
    file.write_text(text.replace(header, f"{header}    {statement}\n", 1), encoding="utf-8")
