"""The layout of a Java project, its tests, and their runners."""
