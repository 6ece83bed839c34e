"""Turn the files that coverage tools write into one value for the gate. Nothing here decides a verdict.

`formats.read` gives a file's records, and `mapping.mapped` lays them over the repository.
"""
