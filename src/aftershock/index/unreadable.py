"""Why an edited source file cannot be analysed.

Only edited files are asked whether their language refuses them. That takes a second parse, which for every file would
slow each cold run, and the facts of a file that is refused are still the best that we know of it.
"""

import re
from collections.abc import Sequence
from typing import Final

from aftershock.index.revision import Revision, suffix_of
from aftershock.languages import language_name, load
from aftershock.model.tree import MAX_SOURCE_BYTES

_CONFLICT: Final = re.compile(rb"^(<{7}|>{7}) \S", re.MULTILINE)


def problems_of(revision: Revision, paths: Sequence[str]) -> dict[str, str]:
    """For each file that has one, as words that can follow its path."""
    facts, found = revision.facts(paths), {}
    for path, source in revision.tree.read_many(paths, MAX_SOURCE_BYTES):
        if problem := facts[path].problem:
            if source and (marker := _CONFLICT.search(source)):
                line = source.count(b"\n", 0, marker.start()) + 1
                problem += f", and has a merge conflict's marker at line {line}"
            found[path] = problem
        elif refused := load(language_name(path) or "").refusal(suffix_of(path), source or b""):
            found[path] = f"has a syntax error at line {refused.line}: {refused.reason}"
    return found
