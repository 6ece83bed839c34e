"""The tests that can reach a change."""
