"""Lowers what a component's compiler makes of it: its markup, its options and its props."""
