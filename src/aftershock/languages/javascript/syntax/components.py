"""The script blocks of a Vue or Svelte component."""

import re

_OPENING = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<script(?=[\s>])((?:"[^"]{0,500}"|'[^']{0,500}'|[^<>"']){0,500}+)>""", re.DOTALL
)
_LANGUAGE = re.compile(rb"""\blang=["']?(tsx?|typescript)\b""")
_DATA = re.compile(rb"""\btype=["']?[\w/+-]*(json|template|html|importmap)""")
_BLANK = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def scripts_of(text: bytes) -> tuple[str, bytes]:
    """The suffix of their dialect, and the text with all else blank, so that each line and offset is kept."""
    suffix, shown, at = ".js", bytearray(text.translate(_BLANK)), 0
    while tag := _OPENING.search(text, at):
        at, attributes = tag.end(), tag[1]
        if attributes is None or attributes.endswith(b"/"):
            continue
        end = text.find(b"</script", at)
        end = len(text) if end < 0 else end
        if not _DATA.search(attributes):
            shown[at:end] = text[at:end]
            if language := _LANGUAGE.search(attributes):
                suffix = ".tsx" if b"tsx" in language[1] or suffix == ".tsx" else ".ts"
        at = end
    return suffix, bytes(shown)
