"""What the linker needs of Go. The binder is imported only when a file must be linked."""

from aftershock.languages.common.resolve.binding import Binder, Declarations
from aftershock.languages.common.sites import Matcher
from aftershock.languages.go.project.layout import is_standard
from aftershock.languages.protocol import Semantics


def _binder(declarations: Declarations, matcher: Matcher) -> Binder:
    from aftershock.languages.go.resolve.binder import GoBinder

    return GoBinder(declarations, matcher)


SEMANTICS = Semantics(is_standard=is_standard, binder=_binder)
