"""A project's own tests: the commands that run them, and the coverage that they leave."""
