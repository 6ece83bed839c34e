"""What a name in a JavaScript file means."""
