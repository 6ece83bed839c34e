"""Where a checkout can take a bug of each kind. A bug is a slip in one line, such as an operator turned round.

The graph supplies only the lines of each definition. Python's functions are sorted into kinds by their decorators and
by where their names are called, so a function of the kind `import` or `fixture` may run at other times too.
"""

import ast
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import corpus
import product

KINDS = ("body", "constant", "template", "data", "import", "cache", "fixture", "subprocess")
TURNED = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">": "<=", "&&": "||", "||": "&&", "+": "-"}
LOGIC = [(rf"^([^\"'`#/]*) {re.escape(old)} ", rf"\1 {new} ") for old, new in TURNED.items()]
PYTHON = [(r"^(\s*(?:el)?if) (.+):$", r"\1 not (\2):"), (r"^(\s*return) (?!None$).*[^(\[{,]$", r"\1 None")]
BRACES = [(r"\bif \((.+)\) \{$", r"if (!(\1)) {"), (r'^(\s*return ")', r"\1x")]
VALUES = [(r"(?<![\w.])(\d+)(?![\w.])", r"1\1"), (r"""(["'])(?=[\w/][^"']*\1(?!:))""", r"\1x"), (r"\bTrue\b", "False")]
MARKUP = [(r"""(\{% (?:url|extends|include) ["'])""", r"\1x"), (r"(\{\{ ?|[$*]\{)(?=[a-z])", r"\1x")]
DATA = [*VALUES, (r"^(\w[\w.]*\s*=)", r"x\1")]
TEMPLATE_FILE = re.compile(r".*\.(html|j2|jinja2?|tmpl)|.*templates/.*\.(txt|json)")
DATA_FILE = re.compile(r".+/.*\.(json|ya?ml|csv|sql|properties|txt)|.*testdata/.*")
ASIDE = re.compile(r"(^|/)(\.|(docs?|examples?|migrations|alembic|scripts|static|k8s)/)|\.config\.")
COMMENT = re.compile(r"\s*(#|//|/?\*|--|\"\"\")")
SHARED = re.compile(r"scope=.(session|package|module|class)|setUp(Class|TestData|Module)")


class Bug(NamedTuple):
    kind: str
    path: str
    line: int
    text: str
    """What the line becomes."""


@contextmanager
def seeded(root: Path, bug: Bug) -> Iterator[None]:
    file = root / bug.path
    original = file.read_bytes()
    lines = original.split(b"\n")
    lines[bug.line - 1] = bug.text.encode()
    try:
        file.write_bytes(b"\n".join(lines))
        yield
    finally:
        file.write_bytes(original)


def drawn(places: list[list[Bug]], seed: int) -> dict[str, Iterator[Bug]]:
    """By kind, in a random order that comes back to no definition or file before it has been to all."""
    chance = random.Random(seed)
    shuffled = [chance.sample(bugs, len(bugs)) for bugs in chance.sample(places, len(places))]
    bugs = [bug for each in zip_longest(*shuffled) for bug in each if bug]
    return {kind: iter([bug for bug in bugs if bug.kind == kind]) for kind in {bug.kind for bug in bugs}}


def places(root: Path) -> list[list[Bug]]:
    """The possible bugs of each definition, template and data file."""
    paths = [it for it in corpus.git(root, "ls-files", "-z").split("\0") if (root / it).is_file()]
    texts = {it: (root / it).read_bytes().decode(errors="replace") for it in paths if not ASIDE.search(it)}
    lines = {path: text.split("\n") for path, text in texts.items() if "\ufffd" not in text}
    kinds = python_kinds({path: text for path, text in texts.items() if path.endswith(".py")})

    def bugs(kind: str, path: str, slips: list[tuple[str, str]], start: int = 1, end: int | None = None) -> list[Bug]:
        return [
            Bug(kind, path, number, re.sub(old, new, line, count=1))
            for number, line in enumerate(lines[path][start - 1 : end], start)
            for old, new in slips
            if not COMMENT.match(line) and re.search(old, line)
        ]

    found = [bugs("template", path, MARKUP) for path in lines if TEMPLATE_FILE.fullmatch(path)]
    found += [bugs("data", it, DATA) for it in lines if DATA_FILE.fullmatch(it) and not TEMPLATE_FILE.fullmatch(it)]
    for it in product.answer(root, "graph", "export")["definitions"]:
        path, span, name = it["path"], (it["start_line"], it["end_line"]), re.split(r"::|\.", it["id"])[-1]
        if it["test"] or path not in lines or TEMPLATE_FILE.fullmatch(path) or DATA_FILE.fullmatch(path):
            continue
        if it["kind"] == "variable":
            found.append(bugs("constant", path, VALUES, *span))
        elif it["kind"] in ("function", "method"):
            slips = LOGIC + (PYTHON if path.endswith(".py") else BRACES)
            found.append(bugs(kinds.get((path, name), "body"), path, slips, *span))
    return [*filter(None, found)]


def python_kinds(sources: dict[str, str]) -> dict[tuple[str, str], str]:
    """By path and name, the functions that can serve a test without running in it."""
    trees = {path: ast.parse(text) for path, text in sources.items() if compiles(path, text)}
    defined = (ast.FunctionDef, ast.AsyncFunctionDef)
    functions = [(path, it) for path, tree in trees.items() for it in ast.walk(tree) if isinstance(it, defined)]
    starters = "".join(text for path, text in sources.items() if "test" in path and "subprocess" in text)
    names = {kind: set[str]() for kind in ("cache", "import", "fixture")}
    for tree in trees.values():
        names["import"].update(
            *(called(it) for it in tree.body if isinstance(it, (ast.Assign, ast.AnnAssign, ast.Expr)))
        )
    for _, it in functions:
        header = " ".join(map(ast.unparse, it.decorator_list))
        if re.search(r"\b(lru_cache|cache|cached_property)\b", header):
            names["cache"] |= {it.name, *called(it)}
        if SHARED.search(f"{header} {it.name}"):
            names["fixture"] |= called(it)
    homes = [it.name for _, it in functions]
    kinds = {}
    for path, it in functions:
        if "__main__" in sources[path] and re.search(rf"\b{re.escape(Path(path).stem)}\b", starters):
            kinds[path, it.name] = "subprocess"
        elif (kind := next((kind for kind in names if it.name in names[kind]), None)) and homes.count(it.name) == 1:
            kinds[path, it.name] = kind
    return kinds


def called(node: ast.AST) -> set[str]:
    return {ast.unparse(it.func).rpartition(".")[2] for it in ast.walk(node) if isinstance(it, ast.Call)}


def compiles(path: str, text: str) -> bool:
    """For other languages, the suite's own build tells."""
    try:
        return not path.endswith(".py") or bool(ast.parse(text))
    except SyntaxError:
        return False
