"""The edges that frameworks make by name."""
