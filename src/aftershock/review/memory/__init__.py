"""A graph of files, reviews, findings, rules and authors that lasts across pull requests.

It is told what happened and knows no git and no language. Nothing in it can move a verdict.
"""
