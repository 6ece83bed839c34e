"""What a name in a Python file means."""
