"""Which other repositories a change affects. Nothing here is imported unless there is a system map.

`surveying` follows the change through the map and the surfaces that it is handed, and keeps what it found. That is an
input of the gate, from which `section` makes the report's part. Both go by `walk`.
"""
