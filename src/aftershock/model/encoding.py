"""Text files as editors and shells save them."""

import codecs
import json


def as_utf8(content: bytes) -> bytes:
    """Without a byte order mark, and converted if the mark says UTF-16 or UTF-32, as PowerShell's `>` writes.

    Content without a mark is returned as it is, so it may still be binary or invalid.
    """
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return content.decode(json.detect_encoding(content), "replace").encode()
    return content.removeprefix(codecs.BOM_UTF8)
