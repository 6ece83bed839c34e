"""Links the facts of many files into one graph, by following values. It never asks which language it has."""
