"""A repository's latest surface in a store."""

from aftershock.review.snapshots.slots import SURFACE

put, get, is_surface = SURFACE.put, SURFACE.get, SURFACE.holds
