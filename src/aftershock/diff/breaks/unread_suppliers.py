"""What may declare a missing name though no rule reads it: a file of the kinds that its namespace lists, or a library.

For a name that the base declared, only what the change touches counts.
"""

import posixpath
import re

from aftershock.diff.breaks.delta import MANIFEST, Delta
from aftershock.model.tree import MAX_SOURCE_BYTES
from aftershock.model.wiring import Lookup, Used


def unread_supplier(delta: Delta, used: Used, *, is_new: bool) -> str:
    """As the words of a doubt; "" for none."""
    namespace, name, tree = used.namespace, used.path[0], delta.head.revision.tree
    if not namespace.elsewhere:
        return ""
    touched = sorted(path for path, _ in tree.files.items() - delta.base.revision.tree.files.items())
    paths = [path for path in (sorted(tree.files) if is_new else touched) if re.search(namespace.elsewhere, path)]
    if namespace.lookup is Lookup.FILE:  # whose suffix the use does not spell
        stem = f"/{posixpath.splitext(name)[0]}"
        return next((f"{it} is meant" for it in paths if f"/{posixpath.splitext(it)[0]}".endswith(stem)), "")
    word = re.compile(rb"\b%b\b" % re.escape(name.encode(errors="replace")), re.IGNORECASE)
    for path, text in tree.read_many(paths, MAX_SOURCE_BYTES, if_stored=True):
        if text and word.search(text):
            return f"{path} declares it"
    manifests = () if namespace.is_closed else filter(MANIFEST.search, touched)
    return next((f"a library that {path} brings in declares it" for path in manifests), "")
