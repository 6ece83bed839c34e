"""Inputs as an evidence file: the outcome, the inputs, and then a line for each file of the graph."""

from msgspec.structs import asdict

from aftershock.gate.evidence.envelope import sealed
from aftershock.gate.evidence.inputs import Inputs, canonical, stored
from aftershock.gate.evidence.sections import Outcome
from aftershock.model.answers.report import Report
from aftershock.model.graph.file_entry import encode, entry_of


def written(inputs: Inputs, report: Report, warn_exit_code: int, source_url: str, *, quickly: bool = False) -> bytes:
    """`quickly` packs it in less than half the time, and a third larger."""
    outcome = Outcome(report.evidence, report.verdict, asdict(report.fingerprints), warn_exit_code, source_url)
    files = (encode(entry_of(file)) for file in inputs.graph.files.values())
    return sealed(b"\n".join((canonical(outcome), canonical(stored(inputs)), *files, b"")), quickly=quickly)
