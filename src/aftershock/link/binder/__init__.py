"""Linking by declared types."""
