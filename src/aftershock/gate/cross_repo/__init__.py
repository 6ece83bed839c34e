"""Which other repositories a change affects. Nothing here is imported unless there is a system map.

`system.survey` reads their code, and hands the gate a `Survey`. From that and the policy alone, `section` makes the
report's part, so a replay needs no other repository. Both go from one repository to the next by `propagation`.
"""
