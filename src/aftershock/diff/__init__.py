"""What changed between two revisions, and what that breaks. Nothing here reads the policy's limits."""
