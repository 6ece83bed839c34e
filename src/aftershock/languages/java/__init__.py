"""Java 8 to 25, with Maven or Gradle, JUnit, Lombok and Spring.

`extraction` reduces a file to what it declares (`declared`) and what its bodies do (`code`). `binder` then gives
each expression its static type, as a compiler would, and so finds what each name means.
"""

from aftershock.languages.common.resolve.binding import Binder, Declarations
from aftershock.languages.common.resolve.typed import TypedLanguage
from aftershock.languages.java.lower.declared import CONSTRUCTOR
from aftershock.languages.java.project.layout import JavaProject, is_standard, requirements
from aftershock.languages.protocol import Semantics


def _binder(declarations: Declarations) -> Binder:
    from aftershock.languages.java.resolve.binder import JavaBinder

    return JavaBinder(declarations)


LANGUAGE = TypedLanguage(
    __name__,
    Semantics(
        constructors=(CONSTRUCTOR,),
        functions={},
        collection_methods={},
        globals=frozenset(),
        is_standard=is_standard,
        binder=_binder,
    ),
    JavaProject,
    requirements,
)
