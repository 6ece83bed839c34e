"""The layout of a Python project, its tests, and their runners."""
