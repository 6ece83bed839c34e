"""Where tests go in some languages that we do not read, for a graph that comes from elsewhere."""

from typing import Final

from aftershock.languages.common.project.tooling import NEVER, Placing, Tooling

_IN_THE_SOURCE: Final = Tooling(placing=Placing(ruled=lambda source, own, example: own or source))
_IN_A_CLASS: Final = Tooling(placing=Placing(class_affixes=(NEVER, "Tests?|Spec")))

BY_SUFFIX: Final = {
    **dict.fromkeys((".rs", ".zig"), _IN_THE_SOURCE),
    **dict.fromkeys((".kt", ".scala", ".cs", ".php", ".swift"), _IN_A_CLASS),
}
OTHER: Final = Tooling()
