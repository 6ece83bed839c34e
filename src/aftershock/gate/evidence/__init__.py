"""The inputs of a verdict as canonical bytes: their digest, and the file that holds them. It touches no disk.

docs/reference/evidence.md describes the format. `inputs` is all that a plain `check` imports.
"""
