"""Lowers a file to its facts."""
