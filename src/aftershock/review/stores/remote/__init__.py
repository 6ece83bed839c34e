"""The client of `aftershock serve`."""
