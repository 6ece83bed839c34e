"""Parses a file, and answers what its syntax alone can tell."""
