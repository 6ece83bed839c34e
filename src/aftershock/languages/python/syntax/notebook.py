"""A Jupyter notebook as one Python file: its code cells in order, without what only IPython understands."""

import re
from collections.abc import Callable, Iterator
from typing import Final

from msgspec import DecodeError, Raw, Struct
from msgspec.json import decode

_KEY: Final = re.compile(rb'"source"\s*+:\s*+')
_STRING: Final = re.compile(rb'"(?:[^"\\]|\\.)*+"')
_MAGIC: Final = re.compile(
    r"""(?P<indent>\s*+) (?: %(?:time|timeit|prun)(?:\s++-\w\s*\d*)*+\s++(?P<code>.+)
    | (?P<target>[\w, ]++=\s*+)?(?:%%?[a-zA-Z]|!(?!=)).* | \?.* | [\w.*]++\?+
    | (?:cd|ls|pip|conda|pwd)(?:\s++[\w./~-].*)? )""",
    re.VERBOSE,
)
_RUNS_PYTHON: Final = ("%%time", "%%capture", "%%prun", "%%px")
_KERNEL: Final = b"from IPython import *\n"
"""A magic, another notebook or a cell that is gone may bind any name, so none is certainly undefined."""


class _Cell(Struct):
    cell_type: str = "code"
    source: Raw = Raw(b"[]")


class _Named(Struct):
    name: str = "python"
    language: str = "python"


class _Metadata(Struct):
    language_info: _Named | None = None
    kernelspec: _Named | None = None


class _Notebook(Struct):
    cells: list[_Cell] = []
    metadata: _Metadata | None = None


def code_of(text: bytes, is_valid: Callable[[bytes], bool]) -> tuple[bytes, list[int]]:
    """With the offset in it at which each line of the file starts. An invalid cell is a draft, and is left out."""
    try:
        cells = [*_cells(text)]
    except (DecodeError, UnicodeError, RecursionError):
        return b"?", [0]
    code, starts = bytearray(), [0]
    for cell in cells:
        # A line of a string or in brackets may look like a magic, so a cell is first tried as it is.
        for version in (cell, _without_magics(cell)):
            lines = [(number, f"{line}\n".encode(errors="replace")) for number, line in version]
            if is_valid(b"".join(line for _, line in lines)):
                for number, line in lines:
                    starts += [len(code)] * (number - len(starts))
                    code += line
                break
    return bytes(code) + (_KERNEL if code else b""), starts


def _cells(text: bytes) -> Iterator[list[tuple[int, str]]]:
    """The lines of each cell of Python, with the numbers that they have in the file."""
    notebook = decode(text, type=_Notebook) if text.strip() else _Notebook()
    about = notebook.metadata or _Metadata()
    language = about.language_info.name if about.language_info else (about.kernelspec or _Named()).language
    keys, at, number = _KEY.finditer(text), 0, 1
    for cell in notebook.cells if "python" in language.lower() else ():
        source, lines = bytes(cell.source), []
        start = next((key.end() for key in keys if text.startswith(source, key.end())), at)
        for piece in _STRING.finditer(text, start, start + len(source)) if cell.cell_type == "code" else ():
            at, number = piece.start(), number + text.count(b"\n", at, piece.start())
            lines += [(number, line) for line in re.split(r"\r?\n", decode(piece[0], type=str).removesuffix("\n"))]
        first = next((line for _, line in lines if line.strip()), "")
        if not first.startswith("%%") or first.startswith(_RUNS_PYTHON):
            yield lines


def _without_magics(cell: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Each becomes a string, so that an edit to it still shows."""
    is_continued = False
    for number, line in cell:
        magic = _MAGIC.fullmatch(line)
        if magic and not is_continued:
            yield number, magic["indent"] + (magic["code"] or f"{magic['target'] or ''}{line.strip()!r},")
        elif not is_continued:
            yield number, line
        is_continued = line.endswith("\\") and (is_continued or bool(magic and not magic["code"]))
