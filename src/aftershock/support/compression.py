"""Gzip for bytes that others may have written, with a bound that stops a decompression bomb. It touches no file."""

import zlib
from typing import Final, NamedTuple

_GZIP: Final = 16 + zlib.MAX_WBITS
_MOST_RATIO: Final = 64
"""Real graphs unpack to 8 or 10 times their size, and a decompression bomb to 1,000 times."""


class GzipError(ValueError):
    """The bytes cannot be unpacked."""


class TruncatedError(GzipError):
    pass


class TooLargeError(GzipError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"unpacks to more than {limit:,} bytes")


class BoundedGzip(NamedTuple):
    always_allowed: int
    """Content up to this many bytes is unpacked however well it was compressed."""
    most_bytes: int

    def compress(self, content: bytes, level: int) -> bytes:
        """Content that compresses so well that it would be taken for a bomb is stored as it is."""
        packed = zlib.compress(content, level, _GZIP)
        return packed if len(content) <= self._limit(packed) else zlib.compress(content, 0, _GZIP)

    def decompress(self, packed: bytes, *, allow_trailing: bool = True) -> bytes:
        inflater, limit = zlib.decompressobj(_GZIP), self._limit(packed)
        try:
            content = inflater.decompress(packed, limit + 1)
        except zlib.error as error:
            raise GzipError from error
        if len(content) > limit:
            raise TooLargeError(limit)
        if not inflater.eof:
            raise TruncatedError
        if inflater.unused_data and not allow_trailing:
            raise GzipError
        return content

    def _limit(self, packed: bytes) -> int:
        return min(self.most_bytes, max(self.always_allowed, _MOST_RATIO * len(packed)))
