"""Name resolution: all that declarations tell before any value flows, with a record of what each answer read."""
