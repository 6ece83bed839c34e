"""What may run a definition: the tests, or code that the graph cannot see. The gaps and the selection share this."""
