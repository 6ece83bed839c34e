"""What the linker needs of Java. The binder is imported only when a file must be linked."""

from aftershock.languages.common.lower.classes import CONSTRUCTOR
from aftershock.languages.common.resolve.binding import Binder, Declarations
from aftershock.languages.common.sites import Matcher
from aftershock.languages.java.project.layout import is_standard
from aftershock.languages.protocol import Semantics


def _binder(declarations: Declarations, matcher: Matcher) -> Binder:
    from aftershock.languages.java.resolve.binder import JavaBinder

    return JavaBinder(declarations, matcher)


SEMANTICS = Semantics(constructors=(CONSTRUCTOR,), is_standard=is_standard, binder=_binder)
