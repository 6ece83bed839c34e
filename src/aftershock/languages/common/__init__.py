"""What the languages share, in the same stages as each of them."""
