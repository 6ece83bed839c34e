"""The OpenAPI document, from the same types that decode the requests."""

from collections.abc import Sequence
from typing import Any, Final

import msgspec

from aftershock.interfaces.server.route import Route
from aftershock.review.memory.records import RECORDS
from aftershock.review.stores.graph import node_id
from aftershock.review.stores.remote import wire
from aftershock.review.stores.sql import MAX_NAME

_INTRODUCTION: Final = f"""\
What reviews have found, as one graph for each repository. Every request needs `Authorization: Bearer TOKEN`.
Later releases may add routes and fields below `/v1`, and will change none.

A node's id is its type, a colon, and the first 12 hex digits of the SHA-256 of `TYPE:key` in UTF-8.
So the file `shop/jobs.py` is `{node_id("FILE", "shop/jobs.py")}`.

| Node | Key |
|---|---|
| `FILE` | Its path from the repository's root, with `/` |
| `REVIEW` | The pull request's number |
| `FINDING` | Any text that is the same whenever you report the same finding |
| `RULE` | `scanner:rule`, with the rule in lower case |
| `AUTHOR` | The login, in lower case |

| Edge | From | To | Weight |
|---|---|---|---|
| `IMPORTS` | `FILE` | `FILE` | 0 |
| `FOUND_IN` | `FINDING` | `FILE` | 0 if the finding is not open, else 1 more than the number of its `reviews` |
| `VIOLATES` | `FINDING` | `RULE` | The same |
| `PRODUCED` | `REVIEW` | `FINDING` | 1 if that review brought the finding in, else 0 |
| `TOUCHED` | `REVIEW` | `FILE` | 1 if that review brought a finding into the file, else 0 |
| `AUTHORED` | `AUTHOR` | `REVIEW` | The pull request's number |

To get a file's open findings, see the example of `/v1/graph/follow`. To record a review, see that of
`/v1/graph/write`. To change a node, get it, edit its `data`, and `put` it with the `revision` that it came with.
"""
_FIELDS: Final = {
    "gone": "It was not there at the last sync.",
    "imports": "A digest of what it imports. Leave it as it is.",
    "commits": "How many recent commits changed it.",
    "fixes": "How many of those were fixes.",
    "authors": "How many people made them.",
    "partners": "The files that usually change with it, each with the number of commits that changed both.",
    "head": "The last commit that was recorded.",
    "verdict": "PASS, WARN or FAIL.",
    "pushes": "A digest of each push that was recorded, by which a retry is known.",
    "scanner": "Who reported it.",
    "paths": "Each name that its file has had, the latest last. Empty for a finding about no file.",
    "line": "0 for the whole file.",
    "definition": "The function or class around it, such as `Cart.total`.",
    "code": "A digest of the line's text. A writer may omit it.",
    "reason": "Why it was dismissed.",
    "reviews": "The pull requests in which it was reported.",
    "brought_by": "Those of them whose own change it came with.",
    "commit": "A commit in which its state held.",
    "seen": "A digest of the last push that reported it. A writer may omit it.",
}
_SNAPSHOT_FIELDS: Final = {
    "id": "The same for two runs that gave the same result.",
    "pr": "0 for none.",
    "commit": "The one that was checked, or that the uncommitted work lay on.",
    "uncommitted": "Empty, or what was checked in the commit's place, such as `working tree`.",
    "evidence": "As in the report.",
    "result": "The artifact with the report, the hypotheses and the facts.",
    "recording": "The artifact that is the evidence file, for `aftershock replay`.",
    "created": "Of the latest such run, in milliseconds since 1970.",
}
_REFUSALS: Final = {
    401: "`unauthorized`: the token is missing or unknown.",
    403: "`forbidden`: the token is for another repository, or lacks the right.",
    404: "`no_artifact`: it was never stored, or has been deleted.",
    409: "`conflict`: read again, and write anew. `collision`: an id belongs to another key.",
    413: "`too_large`: the body is over {limit} MiB.",
    422: "`invalid`: the request is malformed or over a limit. The message says where.",
    503: "`unavailable`: the store is down or busy. Send the same request again later.",
}
_REPOSITORY: Final = {
    "name": "repository",
    "in": "query",
    "required": True,
    "description": f"Its path on the forge, in any letter case and at most {MAX_NAME} bytes.",
    "schema": {"type": "string", "minLength": 1, "maxLength": MAX_NAME, "pattern": wire.NO_NUL},
    "example": "acme/shop",
}


def document(routes: Sequence[Route], max_body: int) -> dict[str, Any]:
    bodies = [kind for route in routes for kind in (route.takes, route.gives) if kind]
    kinds = list(dict.fromkeys([wire.Problem, *RECORDS.values(), *bodies]))
    references, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(kinds, references, strict=True))
    components["Node"]["properties"]["data"] = {"type": "object", "description": "Its fields depend on the type."}
    components["Node"]["oneOf"] = [
        {"properties": {"type": {"const": type}, "data": schemas[record]}} for type, record in RECORDS.items()
    ]
    for record in RECORDS.values():
        components[record.__name__]["additionalProperties"] = False
        _describe(components[record.__name__], _FIELDS)
    _describe(components["Snapshot"], _SNAPSHOT_FIELDS)
    return {
        "openapi": "3.1.0",
        "info": {"title": "aftershock", "version": "1", "description": _INTRODUCTION},
        "security": [{"token": []}],
        "paths": {route.path: {route.method.lower(): _operation(route, schemas, max_body)} for route in routes},
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _describe(schema: dict[str, Any], meanings: dict[str, str]) -> None:
    for name in schema["properties"].keys() & meanings:
        schema["properties"][name]["description"] = meanings[name]


def _operation(route: Route, schemas: dict[Any, dict[str, Any]], max_body: int) -> dict[str, Any]:
    def content(kind: Any, example: object = None) -> dict[str, Any]:
        if kind is bytes:
            return {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
        return {"application/json": {"schema": schemas[kind], **({} if example is None else {"example": example})}}

    summary, _, description = route.documentation.partition("\n\n")
    responses = {"200": {"description": "The answer.", "content": content(route.gives)}}
    applies = {404: route.gives is bytes, 409: route.writes}
    for status, meaning in _REFUSALS.items():
        if applies.get(status, True):
            said = meaning.format(limit=max_body >> 20)
            responses[str(status)] = {"description": said, "content": content(wire.Problem)}
    operation = {
        "operationId": route.answer.__name__,
        "summary": summary,
        "description": " ".join([*description.split(), f"It takes `{route.needs.name.lower()}`."]),
        "parameters": [_REPOSITORY] if route.has_repository else [],
        "responses": responses,
    }
    if route.takes:
        return operation | {"requestBody": {"required": True, "content": content(route.takes, route.example)}}
    return operation
