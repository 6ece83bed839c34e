"""Lowers a Python file to its facts."""
