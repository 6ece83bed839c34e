"""Keep names from the repository as text, wherever they are shown."""

import re
from collections.abc import Iterable
from typing import Final

UNSAFE: Final = (
    # Spelled out, because `str.isprintable` follows each interpreter's own Unicode version.
    r"\x7f-\x9f"  # DEL and the C1 controls, which some terminals obey
    r"\xad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb"  # invisible, line breaks, bidi
    r"\ufffe\uffff"  # not allowed in XML
    r"\ud800-\udfff"  # bytes of a path that is not UTF-8
    r"\U000e0000-\U000e007f"  # invisible tags
)
"""The inside of a character class: what must not be shown as it is, besides the C0 controls."""

_HIDDEN: Final = re.compile(rf"[\x00-\x1f{UNSAFE}]")
_NAMED: Final = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
_NOT_IN_URL: Final = re.compile(r"[^A-Za-z0-9/._~-]")
_BACKTICKS: Final = re.compile("`+")
_PLAIN_WORD: Final = re.compile(r"\(?[A-Za-z0-9]+(?:[',-][A-Za-z0-9]+)*[.,:;?)]*")


def visible(text: str) -> str:
    """One line that can neither move the cursor nor hide or reorder what is around it."""
    return _HIDDEN.sub(_spell, text)


def visible_lines(lines: Iterable[str]) -> str:
    return "".join(f"{visible(line)}\n" for line in lines)


def code(text: str) -> str:
    """A Markdown code span, in which HTML, mentions, links and emphasis mean nothing."""
    text = visible(text) or " "
    fence = "`" * (1 + max(map(len, _BACKTICKS.findall(text)), default=0))
    pad = " " if text.strip(" ") and (text[0] in "` " or text[-1] in "` ") else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def prose(text: str) -> str:
    """A sentence for Markdown, with all but its plain words in code spans. No backslash stops a mention or a link."""
    return " ".join(_word(word) for word in visible(text).split(" ") if word)


def percent_encoded(path: str) -> str:
    """A path as part of a URL."""
    return _NOT_IN_URL.sub(lambda match: "".join(f"%{byte:02X}" for byte in _bytes(match[0])), path)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape" if "\udc80" <= text <= "\udcff" else "surrogatepass")


def _word(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    return f"{code(word[:-1])}," if word.endswith(",") else code(word)


def _spell(match: re.Match[str]) -> str:
    point = ord(match[0])
    if 0xDC80 <= point <= 0xDCFF:
        point -= 0xDC00  # the byte that the surrogate stands for
    if point < 0x100:
        return _NAMED.get(match[0], f"\\x{point:02x}")
    return f"\\u{point:04x}" if point < 0x10000 else f"\\U{point:08x}"
