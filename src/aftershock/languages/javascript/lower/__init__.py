"""Lowers a JavaScript file to its facts."""
