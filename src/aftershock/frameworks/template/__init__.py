"""What the tags, filters and attributes of templates name."""
