"""What the names of files and definitions tell, where the map says no more. The guesses err towards too many."""

import re
from functools import lru_cache
from typing import Final

from aftershock.gate.reach.conventions import MIGRATIONS
from aftershock.languages import any_sign
from aftershock.model.change import ChangedFile
from aftershock.model.system.map import ContractKind

_SCHEMAS: Final[dict[str, tuple[ContractKind, ...]]] = {
    r"(^|[/._-])(openapi|swagger)([._-][^/]*|/.*)?\.(ya?ml|json)$": ("api", "schema"),
    r"(^|[/._-])asyncapi([._-][^/]*|/.*)?\.(ya?ml|json)$": ("event", "schema"),
    r"\.(proto|thrift)$": ("api", "event", "schema"),
    r"\.(avsc|avdl|avpr)$": ("event", "schema"),
    r"\.(graphqls?|gqls?)$": ("api", "schema"),
    rf"{MIGRATIONS}(?!(.*/)?(__init__|env)\.py$).*"
    r"\.(sql|py|rb|[cm]?[jt]s|go|java|php|xml|ya?ml)$": ("db_model", "schema"),
    r"(^|/)(schema\.(sql|prisma|rb)|structure\.sql|v\d[\d._]*__[^/]*\.sql)$": ("db_model", "schema"),
}
_NOT_SHIPPED: Final = re.compile(
    rf"(^|/)(\.(?!env)[^/]*|docs?/.*|CODEOWNERS|mkdocs\.ya?ml|Jenkinsfile|{any_sign(lambda it: it.not_shipped)})($|/)"
    r"|(^|/)system-map\.ya?ml$|\.(surface|evidence)$"
)
_WORD_BREAK: Final = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=[0-9])")
_ENDING: Final = re.compile(r"(?<=...)(ies|ing|ed|es|(?<![su])s|e|y)$")


def described_by(path: str) -> tuple[ContractKind, ...]:
    """The kinds of contract that a schema or a migration at this path can describe; none for any other file."""
    return next((kinds for pattern, kinds in _SCHEMAS.items() if re.search(pattern, path.lower())), ())


def is_schema(file: ChangedFile) -> bool:
    if file.role == "test" or file.category in ("prose", "ignored") or file.path.startswith("."):
        return False
    return bool(described_by(file.path) or described_by(file.old_path))


def is_opaque(file: ChangedFile) -> bool:
    """Whether a file is part of the product, and has no definitions that we could follow."""
    is_shipped = file.role == "production" and not _NOT_SHIPPED.search(file.path)
    return is_schema(file) or (is_shipped and file.category in ("data", "unread"))


def mentions(text: str, name: str) -> bool:
    """`refund` is in `RefundView` and `refunds/api.py`, but `fund` is not. Several words must stand together."""
    wanted = _stems(name)
    return bool(wanted.strip()) and wanted in _stems(text)


@lru_cache(maxsize=65536)
def _stems(text: str) -> str:
    return f" {' '.join(_ENDING.sub('', word.lower()) for word in _WORD_BREAK.split(text) if word)} "
