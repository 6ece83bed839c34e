"""Random one-character edits to real code, judged by the interpreter's own parser."""

import ast
import random
import warnings
from pathlib import Path
from textwrap import dedent

from aftershock.languages import python


class WithoutProse(ast.NodeTransformer):
    def visit_Expr(self, node):
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Pass(self, node):
        return None

    def visit_arg(self, node):
        return ast.arg(node.arg)  # annotations are compared without their commas

    def visit_FunctionDef(self, node):
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node):
        node.annotation = ast.Constant(None)
        return self.generic_visit(node)


def meaning(text):
    with warnings.catch_warnings(action="ignore"):
        return ast.dump(WithoutProse().visit(ast.parse(text)))


def tokens(text):
    return [token for _, token in python.LANGUAGE.tokens(".py", text.encode())]


def functions():
    for file in sorted(Path(python.__file__).parent.glob("syntax/*.py")):
        lines = file.read_text(encoding="utf-8").splitlines(keepends=True)
        for node in ast.walk(ast.parse("".join(lines))):
            if isinstance(node, ast.FunctionDef) and node.end_lineno - node.lineno < 12:
                yield dedent("".join(lines[node.lineno - 1 : node.end_lineno]))


def test_an_edit_that_alters_the_meaning_alters_the_tokens():
    chance, judged = random.Random(1), 0
    for text in functions():
        before = meaning(text), tokens(text)
        for _ in range(20):
            place, insert = chance.randrange(len(text)), chance.choice(["", "", " ", ",", "\\", "*", "-", "not ", "0"])
            edited = text[:place] + insert + text[place + (not insert) :]
            try:
                differs = meaning(edited) != before[0]
            except SyntaxError:
                continue
            judged += differs
            assert not differs or tokens(edited) != before[1], edited
    assert judged > 200
