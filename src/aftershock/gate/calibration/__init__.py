"""Fit the policy's limits to a project's history."""
