"""The stores in SQL, written once for every database. A database brings only a way to run a list of statements.

A write is guarded without reading inside it: where a condition fails, an upsert sets a column to NULL, which every
database refuses, and so the whole transaction is undone.
"""
