"""The binder for languages of classes, in which subtyping is declared. Each gives it a `Dialect`.

`classes`, `members` and `overloads` answer questions about declarations. A `Checker` walks one file, and gives each
expression its static type by the rules of `names`, `calls` and `statements`, as a compiler would.
"""
