"""The databases and services that keep memory and snapshots."""
