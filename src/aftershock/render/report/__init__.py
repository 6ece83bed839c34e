"""The formats of a check's report, and of the answers that are made of its parts."""
