"""Lowers a Go file to its facts."""
