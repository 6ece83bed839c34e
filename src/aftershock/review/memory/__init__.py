"""A graph of files, reviews, findings, rules and authors that lasts across pull requests.

It knows no language. Nothing in it can move a verdict.
"""
