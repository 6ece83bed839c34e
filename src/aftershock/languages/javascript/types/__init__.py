"""A checker for the part of TypeScript that tells which members a value has. It also reads plain JavaScript.

A type that it cannot work out in full is unknown, or is *open* to further members, and nothing is wrong with a use of
such a one. So it errs towards silence. Mapped and conditional types, overloads and global declarations are unknown,
and so are the type arguments that a call leaves out, but for those of the outside functions in `library.DECLARATIONS`.

- `values` has the types, and `scopes` finds what a name is bound to.
- `annotations` gives the type that is written, `inference` that of an expression, and `narrowing` doubts it.
- `demands` says what each use needs, and `terms` what each definition offers.
"""
