"""Which methods outside code calls by itself, and which classes it finds by itself.

Where all the outside bases of a class are known, a method that none of them calls is *unhooked*: it runs only where
code spells its name. That may be on a value which came out of outside code, such as a query's result, so each such use
is a guess. We err towards hooks.
"""

from collections.abc import Iterator

from aftershock.languages.protocol import Semantics
from aftershock.link.resolve.members import Ids, Members
from aftershock.model.facts import Trait


def unhooked(members: Members, semantics: Semantics, ids: Ids) -> Ids:
    """Those among some definitions."""
    return Ids(id for id in ids if _is_unhooked(members, semantics, id)) if semantics.base_hooks else Ids()


def _is_unhooked(members: Members, semantics: Semantics, id: str) -> bool:
    holder, _, title = id.rpartition(".")
    signature = members.names.signature(id)
    if signature is None or "::" not in holder or semantics.is_special(title) or members.world.is_in_tests(id):
        return False
    titles = (title, "@property") if signature.traits & Trait.PROPERTY else (title,)
    is_plain = not signature.traits & Trait.DECORATED and bool(members.view(holder).opaque)
    is_private = signature.traits & Trait.PRIVATE
    return is_plain and bool(is_private or not any(may_call(members, semantics, holder, it) for it in titles))


def may_call(members: Members, semantics: Semantics, holder: str, title: str) -> bool:
    """Whether an outside base of a class may call a method of some name."""
    known, builtin = semantics.base_hooks, semantics.builtin_bases
    is_builtin = title in semantics.collection_methods or title in semantics.builtin_methods
    opaque = members.view(holder).opaque
    if builtin.issuperset(opaque):
        return bool(opaque)
    return any(is_builtin if base in builtin else base not in known or known[base](title) for base in opaque)


def inherited_hooks(members: Members, semantics: Semantics, holder: str) -> Iterator[str]:
    """The methods that are unhooked in the classes above one, and that a further base of its own may call."""
    for owner in members.unlike_ancestors(holder) if semantics.base_hooks else ():
        public = (it for it in members.names.member_names(owner) if not it.startswith("_"))
        titles = (it for it in public if may_call(members, semantics, holder, it))
        yield from sorted(unhooked(members, semantics, Ids(f"{owner}.{title}" for title in titles)))


def is_made_by_name(members: Members, semantics: Semantics, holder: str) -> bool:
    """Whether no outside base may put a class where other code finds it, as an ORM does with its models."""
    plain = (semantics.base_hooks.keys() - semantics.registering_bases) if semantics.base_hooks else None
    opaque = members.view(holder).opaque
    return plain is not None and all(base in plain or semantics.is_standard(base) for base in opaque)
