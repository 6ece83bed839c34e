"""From selected tests to the commands of each project's own test runner. Only `launch` starts anything."""
