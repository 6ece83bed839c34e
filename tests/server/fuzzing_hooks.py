"""Loaded by Schemathesis. No random id fits its key, so without these few writes would get as far as the database."""

import schemathesis

from aftershock.review.stores.interface import ENDS, node_id

DATA = {"FINDING": {"scanner": "s", "rule": "r", "title": "t", "severity": "low"}, "RULE": {"name": "r"}}
KNOWN = [{"type": type, "key": "known", "data": DATA.get(type, {})} for type in ("FILE", "REVIEW", "FINDING", "RULE")]
KNOWN.append({"type": "AUTHOR", "key": "known", "data": {"name": "a"}})


@schemathesis.hook
def before_call(context, case, kwargs):
    if case.path != "/v1/graph/write" or not isinstance(case.body, dict):
        return

    def entries(field):
        listed = case.body.get(field)
        return [it for it in listed if isinstance(it, dict)] if isinstance(listed, list) else []

    for node in entries("ensure") + entries("put"):
        node.pop("id", None)
    for edge in entries("link"):
        if ends := ENDS.get(str(edge.get("relation"))):
            edge["source"], edge["target"] = (node_id(type, "known") for type in ends)
    for observation in entries("observe"):
        observation["node"] = node_id("FILE", "known")
    case.body = case.body | {"ensure": entries("ensure") + KNOWN}
