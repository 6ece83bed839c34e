"""Lowers a Java file to its facts."""
