"""Tells a team what a code change can break."""
