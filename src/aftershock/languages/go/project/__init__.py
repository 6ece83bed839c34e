"""The layout of a Go project, its tests, and their runners."""
