"""Cobertura XML. A file's name starts from one of the `source` folders, and several classes may share a file."""

import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from aftershock.coverage.data import Function, MalformedError, Record, lines_of


def read(content: bytes) -> list[Record]:
    try:
        # The declaration may still name the encoding that the file had before it was saved again.
        root = fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", content.decode(errors="replace")))
    except ParseError as error:
        raise MalformedError(str(error)) from error
    except DefusedXmlException as error:
        raise MalformedError("it declares entities, which are not read") from error
    if root.find("packages") is None:
        raise MalformedError("it has no <packages> (Clover's XML is another format)")
    roots = tuple(folder for source in root.iterfind("sources/source") if (folder := (source.text or "").strip()))
    records: dict[str, Record] = {}
    for element in root.iter("class"):
        if not (path := element.get("filename")):
            raise MalformedError("a <class> has no filename")
        _add_class(records.setdefault(path, Record(path, roots)), element)
    return list(records.values())


def _add_class(record: Record, element: Element) -> None:
    counts = [_count(line) for line in element.iterfind("lines/line")]
    record.hit |= lines_of(number for number, ran in counts if ran)
    record.missed = ((record.missed or 0) | lines_of(number for number, _ in counts)) & ~record.hit
    for method in element.iterfind("methods/method"):
        if lines := [_count(line) for line in method.iterfind("lines/line")]:
            record.functions.append(Function(min(lines)[0], method.get("name", ""), any(ran for _, ran in lines)))


def _count(line: Element) -> tuple[int, bool]:
    try:
        return int(line.attrib["number"]), float(line.attrib["hits"]) > 0
    except (KeyError, ValueError) as error:
        raise MalformedError("a <line> lacks a number or a count of hits") from error
