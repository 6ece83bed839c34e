"""Each check's whole result, kept in a store."""
