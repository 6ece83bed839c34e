"""Parses a Python file, and answers what its syntax alone can tell."""
