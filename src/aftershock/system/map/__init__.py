"""The system map: reading one, judging it, and finding our place in it."""
