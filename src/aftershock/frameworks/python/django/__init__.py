"""Django and its REST framework."""

PACKAGES = ("django.", "rest_framework.")
