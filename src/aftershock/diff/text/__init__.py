"""What a search of text adds, in the files that the graph does not read."""
