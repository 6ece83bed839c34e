"""A branch's past: its commits, the changes that were merged into it, and which of those went wrong."""
