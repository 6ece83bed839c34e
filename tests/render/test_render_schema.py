"""The published JSON Schemas say what the model says, and real output fits them."""

import json

import pytest
from jsonschema import Draft202012Validator

from aftershock.render.schema import FILES, FOLDER, schema_of

COMMANDS = {
    "memory-record.schema.json": ("memory", "record", "--base", "HEAD", "--pr", "1"),
    "memory-show.schema.json": ("memory", "show"),
    "report.schema.json": ("check", "--base", "HEAD", "--coverage", "lcov.info"),
    "tests.schema.json": ("tests", "--base", "HEAD"),
    "context.schema.json": ("context", "--base", "HEAD", "--guidance", "--snippets"),
    "impact.schema.json": ("impact", "bell.py"),
    "why.schema.json": ("why", "chime", "ring"),
    "stats.schema.json": ("graph", "stats"),
    "graph.schema.json": ("graph", "export"),
    "calibration.schema.json": ("calibrate",),
    "footprints-show.schema.json": ("footprints", "show"),
    "map-check.schema.json": ("map", "check", "maps/town.yaml"),
    "map-show.schema.json": ("map", "show", "maps/town.yaml"),
    "map-suggest.schema.json": ("map", "suggest", "--system-map", "maps/town.yaml"),
}


def published(name):
    return json.loads((FOLDER / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", FILES)
def test_the_schema_matches_the_model(name):
    Draft202012Validator.check_schema(published(name))
    assert published(name) == schema_of(FILES[name]), "run: python -m aftershock.render.schema"


@pytest.fixture
def eventful(repo):
    """A change that fills every list of the report."""
    bell = "def ring():\n    return 1\nclass Rope:\n    def tug(self):\n        return ring()\n"
    repo.commit(
        {
            ".aftershock.toml": '[[waivers]]\nid = "tower.py::chime"\nreason = "old"',
            "bell.py": bell + "def muffle():\n    return 0\n",
            "tower.py": """
                import bell
                def chime():
                    return bell.ring()
                def hush(rope):
                    return bell.muffle(), rope.tug()
                def haul(rope):
                    return rope.tug()
            """,
            "maps/town.yaml": """
                repos:
                  bell: {checkout: .., depends_on: [rope], contracts: [{kind: api, name: /a, role: exposes}]}
            """,
            "pyproject.toml": '[project]\nname = "bell"\n[project.scripts]\nmuffle = "bell:muffle"\n',
            "Procfile": "web: gunicorn bell:muffle",
            "requirements.txt": "rope==1",
            "web/a.js": 'import "./gone.js";\n',
            "tests/test_bell.py": "from bell import ring\ndef test_ring():\n    ring()\n",
        }
    )
    coverage = "SF:bell.py\nDA:1,1\nDA:2,0\nend_of_record\n"
    edits = {"bell.py": bell.replace("1", "2"), "clock.f90": "end\n", "requirements.txt": "rope==2"}
    return repo.write(edits | {"lcov.info": coverage})


@pytest.mark.parametrize("name", [name for name in FILES if not name.startswith("snapshots-")])
def test_real_output_fits_the_schema(eventful, name):
    output, validator = eventful.json(*COMMANDS[name]), Draft202012Validator(published(name))
    validator.validate(output)
    assert not validator.is_valid(output | {"schema": 2})
    if name == "report.schema.json":
        assert [key for key, value in output.items() if value == []] == []
        assert not validator.is_valid(output | {"verdict": "MAYBE"})


@pytest.mark.parametrize("command", [("list",), ("show", "HEAD"), ("prune", "--keep", "0")], ids=lambda it: it[0])
def test_what_is_said_of_snapshots_fits_its_schema(eventful, use_store, command):
    use_store("sqlite")
    eventful.run("check", "--base", "HEAD")
    output = eventful.json("snapshots", *command)
    validator = Draft202012Validator(published(f"snapshots-{command[0]}.schema.json"))
    validator.validate(output)
    assert not validator.is_valid(json.loads(json.dumps(output).replace('"FAIL"', '"MAYBE"')))
