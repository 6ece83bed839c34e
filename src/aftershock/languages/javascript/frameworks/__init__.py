"""What JavaScript's frameworks connect by convention: tables of rules, by the last name of a callee."""

from aftershock.languages.javascript.frameworks import express, react
from aftershock.languages.javascript.frameworks.sites import Rule

RULES: dict[str, Rule] = {**express.RULES, **react.RULES}
