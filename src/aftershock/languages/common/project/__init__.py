"""The layout of a project, its tests, and their runners."""
