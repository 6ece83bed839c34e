"""Everything across repositories: the map, the surfaces, and tracing a change through them."""
