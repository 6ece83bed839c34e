"""The layout of a JavaScript project, its tests, and their runners."""
