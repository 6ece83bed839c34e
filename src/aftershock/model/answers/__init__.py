"""The answers, as they are published. Each value is also its own JSON."""
