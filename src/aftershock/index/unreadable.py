"""Why an edited source file cannot be analysed.

Only edited files are asked whether their language refuses them. That takes a second parse, which for every file would
slow each cold run, and the facts of a file that is refused are still the best that we know of it.
"""

import re
from typing import Final

from aftershock.index.files import read_sources
from aftershock.index.revision import Revision
from aftershock.languages import is_embedded, language_name, load, suffix_of

_CONFLICT: Final = re.compile(rb"^(<{7}|>{7}) \S", re.MULTILINE)


def stand_in_for_unreadable(before: Revision, after: Revision) -> dict[str, str]:
    """Give each edited file that cannot be analysed its earlier facts, so that nothing is falsely removed or broken.

    Returns the problem of each, as words that can follow its path.
    """
    edited = [path for path, blob in after.blobs.items() if before.blobs.get(path) != blob]
    facts, found = after.facts(edited), {}
    for path, source in read_sources(after.tree, edited):
        if problem := facts[path].problem:
            if source and (marker := _CONFLICT.search(source)):
                line = source.count(b"\n", 0, marker.start()) + 1
                problem += f", and has a merge conflict's marker at line {line}"
            found[path] = problem
        elif is_embedded(path):
            continue  # its scripts or cells have scopes of their own, and may `return` or `await`
        elif (refusal := load(language_name(path) or "").refusal) and (
            refused := refusal(suffix_of(path), source or b"")
        ):
            found[path] = f"has a syntax error at line {refused.line}: {refused.reason}"
    for path in found.keys() & before.blobs.keys():
        after.stand_in(path, before.tree)
    return found
