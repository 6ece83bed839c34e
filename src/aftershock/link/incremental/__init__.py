"""Linking only the files whose inputs differ from another revision's."""
