"""A repository's latest surface in a store."""

from aftershock.review.snapshots.slots import SURFACE

put, get = SURFACE.put, SURFACE.get
