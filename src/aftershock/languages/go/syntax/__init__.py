"""Parses a Go file, and answers what its syntax alone can tell."""
