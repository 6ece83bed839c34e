"""What a name in a Go file means."""
