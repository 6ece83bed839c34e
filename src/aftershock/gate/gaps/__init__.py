"""The functions in and around a change that no test reaches."""
