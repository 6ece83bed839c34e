"""A points-to analysis, run to a bounded fixpoint."""
