"""Gitignore-style globs over paths from the repository's root."""

from collections.abc import Callable, Sequence


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test for the paths that a `.gitignore` of these lines would match. Raises ValueError for a bad pattern."""
    if not patterns:
        return lambda path: False

    from pathspec import GitIgnoreSpec  # most runs have no patterns, and need not pay for the import

    # Other backends are used when they happen to be installed, and the verdict must not depend on that.
    return GitIgnoreSpec.from_lines(patterns, backend="simple").match_file
