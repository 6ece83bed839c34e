"""The JSON Schema of the map's file, made from the model. `python -m aftershock.system.map.schema` rewrites it."""

import json
from pathlib import Path
from typing import Any, Final

import msgspec

from aftershock.model.system.map import SystemMap
from aftershock.system.map.reader import IGNORED_KEYS

FILE: Final = Path(__file__).parents[2] / "schemas/system-map.schema.json"

_NAME: Final = {"$ref": "#/$defs/Name"}
_DESCRIPTIONS: Final = {
    "repos": "Each repository, by its name.",
    "deployTier": "How much its failure costs. The default is normal.",
    "depends_on": "The repositories that it uses.",
    "dependents": "The repositories that use it.",
    "criticalPaths": "Work that must not break: a name, or a name with its paths or definitions.",
    "remote": "Its name on the forge, such as acme/ledger, or its URL.",
    "aliases": "Its other names.",
    "checkout": "The folder of a clone, from the map's folder.",
    "rev": "The revision to read in the checkout. The default is its HEAD.",
    "surface": "The file that `aftershock map export` wrote, from the map's folder; or `store`.",
    "paths": "Gitignore-style globs of the files that implement it.",
    "definitions": "Ids such as shop/tax.py::rate.",
}


def schema() -> dict[str, Any]:
    parts: dict[str, Any] = _with_names(msgspec.json.schema(SystemMap)["$defs"])
    for part in parts.values():
        part |= {"patternProperties": {IGNORED_KEYS: {}}, "additionalProperties": False}
        for key, field in part["properties"].items():
            field.pop("default", None)
            if key not in (*part["required"], "repos", "type"):
                field = part["properties"][key] = {"anyOf": [field, {"type": "null"}]}
            if key in _DESCRIPTIONS:
                field["description"] = _DESCRIPTIONS[key]
    parts["Repo"]["type"] = ["object", "null"]
    parts["CriticalFlow"] = {"anyOf": [_NAME, parts["CriticalFlow"]]}
    # An editor's YAML reader takes `007` for a number and `no` for false, where ours keeps the text.
    parts["Name"] = {"type": ["string", "number", "boolean"], "minLength": 1}
    root = parts.pop("SystemMap") | {"required": ["repos"]}
    root["properties"]["repos"]["minProperties"] = 1
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": dict(sorted(parts.items()))}


def _with_names(part: Any) -> Any:
    if part in ({"type": "string"}, {"type": "string", "default": ""}):
        return dict(_NAME)
    return {key: _with_names(value) for key, value in part.items()} if isinstance(part, dict) else part


if __name__ == "__main__":
    FILE.write_text(json.dumps(schema(), indent=2) + "\n", encoding="utf-8", newline="\n")
