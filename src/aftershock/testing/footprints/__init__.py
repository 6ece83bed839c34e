"""Footprints: what each test really did in a recorded run.

`traces` turns a run into `Tables`, which `codec` stores and `folder` keeps. `drift` finds what has changed since a
recording, and `observation` answers for one change.
"""
