"""Which copy of the policy judges a change.

It is the one at the tip of the base, so that neither a change nor an old branch can loosen its own gate.
"""

from collections.abc import Sequence

import msgspec

from aftershock.gate.policy import source
from aftershock.gate.policy.source import Source
from aftershock.model.errors import AftershockError
from aftershock.model.policy import Policy
from aftershock.model.tree import Tree


class Choice(msgspec.Struct, frozen=True):
    policy: Policy
    source: str = ""
    """The file's name; "" for the defaults."""
    edited: bool = False
    error: str = ""
    """What is wrong with the file as the change leaves it."""
    notice: str = ""
    applied: bool = False
    """Whether the edited file itself judges, in place of the base's copy."""


def for_change(*, base: Tree, head: Tree, target: Tree, config: Source | None) -> Choice:
    """The policy for the change from `base` to `head`. `config` is a file that overrides it."""
    if config:
        edited = base.files.get(config.name) != head.files.get(config.name)
        return Choice(valid(config), config.name, edited, applied=edited)

    before, after = source.find(base), source.find(head)
    official = before if target is base else source.find(target)
    edited = not source.same(before, after)
    policy, mistake = _judge(official)
    if not mistake:
        return Choice(policy, official.name if official else "", edited, _judge(after)[1] if edited else "")

    # The repair must be able to merge, whether it mends the file or deletes it.
    stand_in, still_wrong = _judge(after)
    if still_wrong or not (after or edited):
        raise AftershockError(f"On the base branch, {mistake} Repair it in this change, or pass --config.")
    notice = f"On the base branch, {mistake} The change's own policy is used instead."
    return Choice(stand_in, after.name if after else "", edited, notice=notice, applied=edited)


def for_tree(tree: Tree, config: Source | None) -> Policy:
    """The policy for a question about one revision, where there is no gate to loosen."""
    return valid(config or source.find(tree))


def valid(found: Source | None) -> Policy:
    policy, mistake = _judge(found)
    if mistake:
        raise AftershockError(mistake)
    return policy


def overridden(policy: Policy, *, hops: int | None, edges: Sequence[str] | None) -> Policy:
    """The policy with the options of one run laid over it."""
    options: dict[str, object] = {}
    if hops is not None:
        options["hops"] = hops
    if edges is not None:
        options["edges"] = edges if isinstance(edges, str) else list(dict.fromkeys(edges))
    checked = valid(Source("An option", options) if options else None)
    return msgspec.structs.replace(policy, **{name: getattr(checked, name) for name in options})


def _judge(found: Source | None) -> tuple[Policy, str]:
    """The policy, or the defaults and a sentence on what is wrong."""
    if found is None:
        return Policy(), ""

    from aftershock.gate.policy.validate import InvalidPolicy, validated

    problem = found.problem
    if not problem:
        try:
            return validated(found.table), ""
        except InvalidPolicy as error:
            problem = str(error)
    return Policy(), f"{found.name} is invalid: {problem}{'' if problem.endswith('?') else '.'}"
