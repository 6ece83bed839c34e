"""What a name in a file means."""
