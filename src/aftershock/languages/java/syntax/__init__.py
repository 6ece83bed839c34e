"""Parses a Java file, and answers what its syntax alone can tell."""
