"""Keep other people's text as data inside a block that a model reads.

Such text never starts a line and never holds an opening angle bracket, or anything that looks like one. So it can
write no tag, whatever letters it spells the tag with.
"""

import re
from typing import Final

from aftershock.render.escape import visible

_LOOK_ALIKES: Final = re.compile(
    r"[\xab\u02c2\u1438\u2039\u226a\u226e\u227a\u2329\u276c\u276e\u2770\u27e8\u27ea\u29fc\u3008\u300a\u304f\u31db"
    r"\ufe3f\ufe64\uff1c\U0001d236\u201c-\u201f\uff02"  # and of the double quote
    r"\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0e\U000e0100-\U000e01ef]"  # and more that cannot be seen
)
_PLAIN: Final = re.compile(r"[\w./@$#+\[\]-]+(?:::[\w.$#]+)?", re.ASCII)


def inert(text: str) -> str:
    """One line."""
    spelled = _LOOK_ALIKES.sub(lambda match: match[0].encode("unicode_escape").decode(), visible(text))
    return spelled.replace("<", "&lt;")


def quoted(text: str, most: int | None = None) -> str:
    """In quotes that it cannot end, and cut to `most` characters."""
    if most is not None and len(text) > most:
        text = f"{text[: most - 3]}..."
    return '"' + inert(text.replace("\\", "\\\\")).replace('"', '\\"') + '"'


def word(text: str) -> str:
    """A path or a name, quoted unless it could not pass for words of ours."""
    return text if _PLAIN.fullmatch(text) else quoted(text)


def margin(text: str) -> list[str]:
    """Many lines, each behind a bar."""
    return [f"| {inert(line.expandtabs(4))}".rstrip() for line in text.rstrip("\n").split("\n")]
