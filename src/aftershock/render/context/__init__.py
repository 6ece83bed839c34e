"""A reviewer's context, as text that a model can read safely."""
