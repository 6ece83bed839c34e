"""The JSON Schema of each answer, made from the model. `python -m aftershock.render.schema` rewrites the files."""

import inspect
import json
from pathlib import Path
from typing import Any, Final

import msgspec

from aftershock.model.answers.calibration import Calibration
from aftershock.model.answers.context import ReviewContext
from aftershock.model.answers.footprints import FootprintsInfo
from aftershock.model.answers.maps import MapCheck, MapDraft, MapView
from aftershock.model.answers.memory import History, Recorded
from aftershock.model.answers.report import SCHEMA, Explanation, GraphExport, Impact, Report, Stats
from aftershock.model.answers.selection import Selection
from aftershock.model.answers.snapshots import Pruned, SavedCheck, Snapshot

FOLDER: Final = Path(__file__).parent.parent / "schemas"
FILES: Final[dict[str, Any]] = {
    "report.schema.json": Report,
    "tests.schema.json": Selection,
    "context.schema.json": ReviewContext,
    "impact.schema.json": Impact,
    "why.schema.json": Explanation,
    "stats.schema.json": Stats,
    "memory-show.schema.json": History,
    "memory-record.schema.json": Recorded,
    "graph.schema.json": GraphExport,
    "calibration.schema.json": Calibration,
    "map-check.schema.json": MapCheck,
    "map-show.schema.json": MapView,
    "map-suggest.schema.json": MapDraft,
    "footprints-show.schema.json": FootprintsInfo,
    "snapshots-list.schema.json": list[Snapshot],
    "snapshots-show.schema.json": SavedCheck,
    "snapshots-prune.schema.json": Pruned,
}


def schema_of(kind: Any) -> dict[str, Any]:
    """Unknown fields are allowed, because a later release may add some under the same version."""
    root = msgspec.json.schema(kind)
    parts: dict[str, Any] = root.pop("$defs")
    for part in parts.values():
        part["required"] = always_there(part)
        if "description" in part:
            part["description"] = inspect.cleandoc(part["description"])  # interpreters indent docstrings differently
        for field in part["properties"].values():
            field.pop("default", None)
    if "$ref" in root:
        root = parts.pop(kind.__name__)
    if "schema" in root.get("properties", ()):
        root["properties"]["schema"] = {"const": SCHEMA}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": dict(sorted(parts.items()))}


def always_there(struct: dict[str, Any]) -> list[str]:
    """The fields that the output never leaves out. Only one that may be unset is neither required nor has a default."""
    return [name for name, field in struct["properties"].items() if name in struct["required"] or "default" in field]


if __name__ == "__main__":
    for file, answer in FILES.items():
        (FOLDER / file).write_text(json.dumps(schema_of(answer), indent=2) + "\n", encoding="utf-8", newline="\n")
