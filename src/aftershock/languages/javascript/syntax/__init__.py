"""Parses a JavaScript file, and answers what its syntax alone can tell."""
