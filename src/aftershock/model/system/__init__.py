"""The values that cross repositories."""
