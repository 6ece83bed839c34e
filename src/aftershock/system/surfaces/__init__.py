"""Surfaces: all that other repositories need to know of one. Each is a graph, with what can be imported from it."""
