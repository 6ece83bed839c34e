"""JaCoCo's XML report. It names a file by its package, and leaves out the module's folder and the source root."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final
from xml.etree.ElementTree import Element

from aftershock.model.tree import MAX_SOURCE_BYTES, Tree
from aftershock.testing.coverage import paths
from aftershock.testing.coverage.data import Function, MalformedError, Record, lines_of
from aftershock.testing.coverage.formats.markup import parse

_PACKAGE: Final = re.compile(r"^\ufeff?[ \t]*package\s+([\w$.]+)[ \t]*(?:;|\r?$)", re.MULTILINE)


def read(content: bytes) -> list[Record]:
    if content.startswith(b"\x01"):
        raise MalformedError("it is the agent's own data, not the XML of `jacoco:report` or `jacocoTestReport`")
    report = parse(content)
    try:
        return [
            record
            for group in (report, *report.iter("group"))
            for package in group.iterfind("package")
            for record in _records(package, group.get("name", ""))
        ]
    except KeyError as error:
        raise MalformedError(f"an element lacks its {error}") from error
    except ValueError as error:
        raise MalformedError("a line or a count is no number") from error


def _records(package: Element, module: str) -> Iterator[Record]:
    functions: dict[str | None, list[Function]] = defaultdict(list)
    for element in package.iterfind("class"):
        functions[element.get("sourcefilename")] += _functions(element)
    for file in package.iterfind("sourcefile"):
        name = file.attrib["name"]
        counts = [(int(line.attrib["nr"]), int(line.get("ci", 0))) for line in file.iterfind("line")]
        hit = lines_of(number for number, covered in counts if covered > 0)
        missed = lines_of(number for number, _ in counts) & ~hit
        path = posixpath.join(package.attrib["name"], name)
        yield Record(path, module=module, hit=hit, missed=missed, functions=functions[name], is_compiled=True)


def _functions(element: Element) -> Iterator[Function]:
    owner = posixpath.basename(element.attrib["name"]).replace("$", ".")
    for method in element.iterfind("method"):
        # A constructor's line may be that of a field's initialiser, or of the class if nobody wrote the constructor.
        if "line" in method.attrib and not (name := method.attrib["name"]).startswith("<"):
            ran = any(int(counter.get("covered", 0)) for counter in method.iterfind("counter"))
            yield Function(int(method.attrib["line"]), f"{owner}.{name}", ran)


def locate(records: Sequence[Record], tree: Tree, home: str) -> list[list[str]]:
    """Where several modules have a file of that package and name, the rest of the report tells which is meant."""
    declared = _by_package(tree, {posixpath.basename(record.path) for record in records})
    found = [declared.get(record.path, []) for record in records]
    roots = defaultdict(set)
    for record, files in zip(records, found, strict=True):
        if len(files) == 1:
            roots[record.module].add(files[0].removesuffix(record.path))

    def narrowed(record: Record, files: list[str]) -> list[str]:
        files = [file for file in files if file.removesuffix(record.path) in roots[record.module]] or files
        files = [file for file in files if record.module in file.removesuffix(record.path).split("/")] or files
        return paths.nearest(files, home)

    return [narrowed(record, files) for record, files in zip(records, found, strict=True)]


def _by_package(tree: Tree, names: set[str]) -> dict[str, list[str]]:
    """The declaration decides, since a folder need not be named after its package, and `a/b` also ends `x/a/b`."""
    declared = defaultdict(list)
    for path, content in tree.read_many(
        sorted(it for it in tree.files if posixpath.basename(it) in names), MAX_SOURCE_BYTES
    ):
        for package in set(_PACKAGE.findall((content or b"").decode(errors="replace"))) or {""}:
            declared[posixpath.join(package.replace(".", "/"), posixpath.basename(path))].append(path)
    return declared
