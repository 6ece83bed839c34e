"""The parts of an SVG that need no font: marks are paths, and every text is stretched to a width that we choose."""

from collections.abc import Iterator, Mapping
from html import escape
from importlib.resources import files
from string import Template
from typing import Final, NamedTuple

from aftershock.render.diagram.boxes import shortened
from aftershock.render.diagram.nodes import Mark
from aftershock.render.escape import visible

WORDS: Final[dict[Mark, str]] = {
    "broken": "broken",
    "untested": "no test",
    "removed": "removed",
    "modified": "modified",
    "moved": "moved",
    "added": "added",
    "plain": "in the radius",
    "possible": "possible",
}
_OUTLINES: Final[dict[Mark, tuple[str, str]]] = {
    "broken": ("M-3-7h6l4 4v6l-4 4h-6l-4-4v-6z", "M-2.5-2.5l5 5m0-5l-5 5"),
    "untested": ("M0-7.5l8 14h-16z", "M0-2.5v3.5m0 3v.1"),
    "removed": ("M-6-6h12v12h-12z", "M-3 0h6"),
    "modified": ("M-6-6h12v12h-12z", "M-1.5 0a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0h3"),
    "moved": ("M-6-6h12v12h-12z", "M-3 0h6m-2.5-2.5l2.5 2.5l-2.5 2.5"),
    "added": ("M-6-6h12v12h-12z", "M-3 0h6m-3-3v6"),
    "plain": ("M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", ""),
    "possible": ("M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", ""),
}
_COLORS: Final = {  # light, dark
    "paper": ("#ffffff", "#11151c"),
    "band": ("#f5f7fa", "#171c25"),
    "card": ("#ffffff", "#1f2631"),
    "ink": ("#1b2230", "#e7ebf2"),
    "faint": ("#5b6577", "#9ca8ba"),
    "rule": ("#cdd4df", "#3a4557"),
    "wire": ("#94a0b3", "#66748a"),
    "red": ("#c4222f", "#ff7f86"),
    "red_tint": ("#fef1f1", "#371d23"),
    "amber": ("#9a5b00", "#f2b54c"),
    "amber_tint": ("#fff7e3", "#332915"),
    "blue": ("#1d5bd0", "#7fb0ff"),
    "blue_tint": ("#eff5ff", "#182842"),
    "green": ("#17753c", "#63d28e"),
    "green_tint": ("#edfaf1", "#152c20"),
}
NAME_SIZE: Final = 12
SMALL_SIZE: Final = 11
_BADGE_SIZE: Final = 10
BAND_PADDING: Final = 12
COLUMN_GAP: Final = 76
_FIRST_WIDE: Final = 0x2E80
"""From here on, nearly every character takes two cells."""


class Frame(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def middle(self) -> int:
        return self.y + self.height // 2


def asset(name: str) -> str:
    return files("aftershock.render").joinpath("assets", name).read_text(encoding="utf-8")


def themed(css: str) -> str:
    """Rules with `$colors`, once for light and once for dark. Many SVG viewers know no CSS variables."""
    light, dark = (Template(css).substitute({name: pair[at] for name, pair in _COLORS.items()}) for at in (0, 1))
    return f"{light}@media screen and (prefers-color-scheme: dark) {{\n{dark}}}\n"


def style() -> str:
    return asset("diagram.css") + themed(asset("diagram-colors.css"))


def icon(mark: Mark, x: int, y: int) -> str:
    outline, sign = _OUTLINES[mark]
    inner = f'<path class="sign" d="{sign}"/>' if sign else ""
    return f'<g class="icon is-{mark}" transform="translate({x} {y})"><path d="{outline}"/>{inner}</g>'


def rect(kind: str, frame: Frame, radius: int) -> str:
    x, y, wide, tall = frame
    return f'<rect class="{kind}" x="{x}" y="{y}" width="{wide}" height="{tall}" rx="{radius}"/>'


def band(column: Frame, top: int, bottom: int, heading: str) -> list[str]:
    """The background of the column that holds a frame."""
    area = Frame(column.x - BAND_PADDING, top, column.width + 2 * BAND_PADDING, bottom - top)
    return [rect("band", area, 10), text(heading, column.x, top + 24, 13, "strong")]


def badges(card: Frame, labels: Mapping[Mark, str]) -> Iterator[str]:
    """Words on a card's top edge, from the right, so that no mark rests on colour."""
    left = card.right - 4
    for mark, words in labels.items():
        wide = width(words, _BADGE_SIZE) + 12
        left -= wide + 4
        yield rect(f"badge is-{mark}", Frame(left, card.y - 7, wide, 14), 7)
        yield text(words, left + 6, card.y + 3, _BADGE_SIZE, "reversed")


def arrow(attributes: str, start: tuple[int, int], tip: tuple[int, int], bend: int | None = None) -> str:
    """It points left. `bend` is how far right it curves: by default, halfway."""
    (from_x, from_y), (x, y) = start, tip
    bend = (from_x + x + 6) // 2 if bend is None else bend
    curve = f"M{from_x} {from_y}C{bend} {from_y} {bend} {y} {x + 6} {y}"
    return f'<g {attributes}><path class="shaft" d="{curve}"/><path class="tip" d="M{x} {y}l8-4v8z"/></g>'


def fit(words: str, cells: int) -> str:
    words = visible(words)
    most = cells
    while _cells(shortened(words, most)) > cells:
        most -= 1
    return shortened(words, most)


def width(words: str, size: int) -> int:
    return (_cells(words) * size * 6 + 5) // 10


def text(words: str, x: int, y: int, size: int = SMALL_SIZE, kind: str = "faint") -> str:
    return (
        f'<text class="{kind}" x="{x}" y="{y}" font-size="{size}" textLength="{width(words, size)}" '
        f'lengthAdjust="spacingAndGlyphs">{markup(words)}</text>'
    )


def markup(words: str) -> str:
    return escape(visible(words))


def _cells(words: str) -> int:
    return sum(1 + (ord(character) >= _FIRST_WIDE) for character in words)
