"""JaCoCo's XML report. It names a file by its package, and leaves out the module's folder and the source root."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final
from xml.etree.ElementTree import Element

from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import basename
from aftershock.model.tree import MAX_SOURCE_BYTES, Tree
from aftershock.testing.coverage import paths
from aftershock.testing.coverage.formats.markup import parse
from aftershock.testing.coverage.records import Function, MalformedError, Record

_PACKAGE: Final = re.compile(r"^[ \t]*package\s+([\w$.]+)[ \t]*(?:;|\r?$)", re.MULTILINE)


def read(content: bytes) -> list[Record]:
    if content.startswith(b"\x01"):
        raise MalformedError("it is the agent's own data, not the XML of `jacoco:report` or `jacocoTestReport`")
    report = parse(content)
    groups = ((group.get("name", ""), group.iterfind("package")) for group in (report, *report.iter("group")))
    try:
        return [record for module, packages in groups for package in packages for record in _records(package, module)]
    except KeyError as error:
        raise MalformedError(f"an element lacks its {error}") from error
    except ValueError as error:
        raise MalformedError("a line or a count is no number") from error


def _records(package: Element, module: str) -> Iterator[Record]:
    functions = grouped((it.get("sourcefilename"), each) for it in package.iterfind("class") for each in _functions(it))
    for file in package.iterfind("sourcefile"):
        name = file.attrib["name"]
        path = f"{package.attrib['name']}/{name}".lstrip("/")
        record = Record(path, module=module, functions=functions.get(name, []), is_compiled=True)
        record.add_counts([(int(line.attrib["nr"]), int(line.get("ci", 0)) > 0) for line in file.iterfind("line")])
        yield record


def _functions(element: Element) -> Iterator[Function]:
    owner = basename(element.attrib["name"]).replace("$", ".")
    for method in element.iterfind("method"):
        # A constructor's line may be that of a field's initialiser, or of the class if nobody wrote the constructor.
        if "line" in method.attrib and not (name := method.attrib["name"]).startswith("<"):
            ran = any(int(counter.get("covered", 0)) for counter in method.iterfind("counter"))
            yield Function(int(method.attrib["line"]), f"{owner}.{name}", ran)


def locate(records: Sequence[Record], tree: Tree, home: str) -> list[list[str]]:
    """Where several modules have a file of that package and name, the rest of the report tells which is meant."""
    declared = _by_package(tree, {basename(record.path) for record in records})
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
    for path, content in tree.read_many(sorted(it for it in tree.files if basename(it) in names), MAX_SOURCE_BYTES):
        for package in set(_PACKAGE.findall((content or b"").decode("utf-8-sig", "replace"))) or {""}:
            declared[f"{package.replace('.', '/')}/{basename(path)}".lstrip("/")].append(path)
    return declared
