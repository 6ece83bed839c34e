"""Find, read and check the policy. What it asks of a change is applied by the gate."""

from aftershock.gate.policy.choice import Choice, for_change, for_tree, overridden, valid

__all__ = ["Choice", "for_change", "for_tree", "overridden", "valid"]
