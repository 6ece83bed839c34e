"""A context-insensitive, inclusion-based (Andersen-style) points-to analysis, run to a bounded fixpoint.

As in Go's `vta.go`, the call graph is built on the way: a call's targets are the functions that reach its callee.

- A *value* is a function, a class, a module, all instances of one class, or all collections from one allocation site.
- A *cell* is a set of values: a variable, a parameter, a result, a field of a class, or a collection's items.
- Each operation says that one set includes another. Within a block the analysis is flow-sensitive, since registers are
  assigned once. Between blocks it is not: all callers of a function meet in its parameters' cells.

`solver` runs the rounds, and `interpreter` has each operation's transfer function. The analysis is unsound by design:
it stops after `cells.ROUNDS` rounds, a cell that grows too large is widened to the unknown value, and code outside the
repository is only summarised. It errs towards extra edges, so a member of an unknown value is a guess by name.
"""
