"""Go, with modules and `go test`."""

from aftershock.languages.common.resolve.binding import Binder, Declarations
from aftershock.languages.common.resolve.typed import TypedLanguage
from aftershock.languages.go.project.layout import GoProject, is_standard, requirements
from aftershock.languages.protocol import Semantics


def _binder(declarations: Declarations) -> Binder:
    from aftershock.languages.go.resolve.binder import GoBinder

    return GoBinder(declarations)


LANGUAGE = TypedLanguage(
    __name__,
    Semantics(
        constructors=(),
        functions={},
        collection_methods={},
        globals=frozenset(),
        is_standard=is_standard,
        binder=_binder,
    ),
    GoProject,
    requirements,
)
