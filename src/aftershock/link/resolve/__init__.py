"""What names mean before any value flows."""
