"""How code uses the names of schemas, as far as that is the same in every language."""
