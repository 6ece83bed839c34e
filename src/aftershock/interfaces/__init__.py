"""The ways in: the command line, MCP, the server and the pytest plugin. None holds logic that the API lacks."""
