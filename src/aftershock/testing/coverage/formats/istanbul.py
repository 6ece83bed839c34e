"""Istanbul's `coverage-final.json`, as nyc, c8, Jest and Vitest write it."""

import msgspec

from aftershock.testing.coverage.records import Function, MalformedError, Record, lines_of, stretch


class _Position(msgspec.Struct):
    line: int | None = None


class _Range(msgspec.Struct):
    start: _Position
    end: _Position


class _Function(msgspec.Struct):
    loc: _Range
    decl: _Range | None = None
    name: str = ""


class _File(msgspec.Struct, rename="camel"):
    statement_map: dict[str, _Range]
    s: dict[str, float | None]
    fn_map: dict[str, _Function] = {}
    f: dict[str, float | None] = {}


def read(content: bytes) -> list[Record]:
    return [_record(path, file) for path, file in msgspec.json.decode(content, type=dict[str, _File]).items()]


def _record(path: str, file: _File) -> Record:
    if file.statement_map.keys() - file.s.keys() or file.fn_map.keys() - file.f.keys():
        raise MalformedError("a statement or function has no count")
    hit = missed = continued = 0
    for key, place in file.statement_map.items():
        first = place.start.line or 0
        if file.s[key]:
            hit |= lines_of([first])
        else:
            missed |= lines_of([first])
            continued |= stretch(first + 1, place.end.line or 0)
    functions = [
        Function((function.decl or function.loc).start.line or 0, function.name, bool(file.f[key]))
        for key, function in file.fn_map.items()
    ]
    return Record(path, hit=hit, missed=missed & ~hit, continued=continued, functions=functions)
