"""The writes that a store did not take, kept as files until it does."""
