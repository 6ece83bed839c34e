"""Cobertura XML. A file's name starts from one of the `source` folders, and several classes may share a file."""

from xml.etree.ElementTree import Element

from aftershock.testing.coverage.formats.markup import parse
from aftershock.testing.coverage.records import Function, MalformedError, Record


def read(content: bytes) -> list[Record]:
    root = parse(content)
    if root.find("packages") is None:
        raise MalformedError("it has no <packages> (Clover's XML is another format)")
    roots = tuple(folder for source in root.iterfind("sources/source") if (folder := (source.text or "").strip()))
    records: dict[str, Record] = {}
    for element in root.iter("class"):
        if not (path := element.get("filename")):
            raise MalformedError("a <class> has no filename")
        record = records.setdefault(path, Record(path, roots))
        record.add_counts([*map(_count, element.iterfind("lines/line"))])
        for method in element.iterfind("methods/method"):
            if lines := [*map(_count, method.iterfind("lines/line"))]:
                record.functions.append(Function(min(lines)[0], method.get("name", ""), any(ran for _, ran in lines)))
    return list(records.values())


def _count(line: Element) -> tuple[int, bool]:
    try:
        return int(line.attrib["number"]), float(line.attrib["hits"]) > 0
    except (KeyError, ValueError) as error:
        raise MalformedError("a <line> lacks a number or a count of hits") from error
