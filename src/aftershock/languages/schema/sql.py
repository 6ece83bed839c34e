"""Reads SQL: the tables and columns that it makes, renames and drops, and those that it uses.

A statement that is not known to be harmless is a hazard, and may make any name that it spells after `ADD` or the like.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Final

from aftershock.languages.schema.document import Document, Entry, Step, Token, at, spelled, split
from aftershock.languages.schema.queries import SQL, TOKENS, last_part, name_of, table_of, use_of, uses_in
from aftershock.model.wiring import Declared
from aftershock.model.wiring.text import HOLE

_UNDOING: Final = re.compile(
    r"""^(?:\#[ \t]*+)?--[^\w\n]*+
    (?: (?:goose|migrate|migration)[ :]++down\b | (?:(?<=@)undo|(?<=!)downs)\b | create\ above\ /\ drop\ below
      | (?:downs?|downgrade|undo)(?:\ migration|\ script)?[^\w\n]*+$ )
    .*? (?= \Z | ^--[^\w\n]*+(?:\w++[ :]++)?up(?:\ migration)?[^\w\n]*+$ )""",
    re.IGNORECASE | re.MULTILINE | re.DOTALL | re.VERBOSE,
)
"""A migration's way back."""
_END_OF_BATCH: Final = re.compile(r"^go(?=[ \t\r]*+$)", re.IGNORECASE | re.MULTILINE)
_MADE: Final = re.compile(
    r"""\b(?:add|table|view|to|change\s++\S++)\s++(?:column\s++)?(?:if\ not\ exists\s++)?([\w."`]++)""", re.I | re.X
)
_MAKES: Final = re.compile(r"\b(create|alter|rename)\b", re.IGNORECASE)
_FILLERS: Final = ("if", "not", "exists", "only", "column")
_CONSTRAINTS: Final = ("constraint", "primary", "foreign", "unique", "check", "exclude", "fulltext", "spatial")
_INDEXES: Final = ("index", "key", "projection")
_AFTER_TYPE: Final = (*_CONSTRAINTS, "not", "null", "default", "references", "generated", "comment", "collate", "after")
_FILLED: Final = re.compile(r"\b(default|generated|auto_?increment|identity|\w*serial|as|primary)\b")
_BEFORE_SUBJECT: Final = re.compile(
    r"or|replace|if|not|exists|from|into|only|table|materialized|view|unique|index|concurrently|type|function|procedure"
    r"|trigger|schema|sequence|extension|policy"
)
_QUERIES: Final = ("select", "insert", "with", "update", "delete", "replace", "merge")
_HARMLESS: Final = re.compile(
    r"""(select|insert|create(?!\ or\ replace)|comment|grant|begin|start|commit|end|set|pragma|use|analyze|vacuum|go)\b
    | drop\ index | alter\ index | alter\ type\ \S+\ add""",
    re.VERBOSE,
)


def read(document: Document) -> None:
    forward = _UNDOING.sub(lambda found: re.sub(".", " ", found[0]), document.text)
    document.text = _END_OF_BATCH.sub("; ", forward)
    reader = _Reader(document)
    for tokens in _statements(document.lex(TOKENS)):
        reader.statement(tokens)
    if not document.steps:  # a query, which may be a template
        document.problem = ""


def made_in(text: str) -> Iterator[Declared]:
    """The tables and columns that SQL which is not followed may make."""
    for found in _MADE.finditer(text) if _MAKES.search(text) else ():
        name = last_part(name_of(Token(found[1])))
        yield from (Declared(SQL, name, holder, is_certain=False) for holder in ("", HOLE) if name)
        if name and text[found.end() : found.end() + 9].lstrip().startswith("("):
            yield Declared(SQL, HOLE, name)


def _statements(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """The body of a trigger or a procedure has semicolons of its own."""
    held: list[Token] = []
    for run in split(tokens, ";"):
        words = _words(run)
        is_open = bool(held) or (words[0] == "create" and "begin" in words)
        held += run
        if not is_open or words[-1] == "end":
            yield held
            held = []
    if held:
        yield held


def _words(tokens: Sequence[Token]) -> list[str]:
    return [it.text.lower() for it in tokens]


def _plain(tokens: Sequence[Token]) -> Sequence[Token]:
    """Without the `IF NOT EXISTS` and the like that it starts with."""
    return tokens[len([*takewhile(lambda it: it.text.lower() in _FILLERS, tokens)]) :]


def _title(tokens: Sequence[Token]) -> str:
    """A statement's start, up to what it is about, as in `DELETE FROM users`."""
    verb = [tokens[0].text[:60], *takewhile(_BEFORE_SUBJECT.fullmatch, _words(tokens[1:9]))]
    return f"{' '.join(verb).upper()} {table_of(at(tokens, len(verb)))}".strip()


def _is_constraint(tokens: Sequence[Token]) -> bool:
    """`key` and `index` may be columns, whose types have no names in their brackets."""
    first = at(tokens, 0).text.lower()
    lists_names = (
        any(name_of(at(it.inner, 0)) not in ("", "max") for it in tokens[1:3]) or at(tokens, 3).text.lower() == "type"
    )
    return first in _CONSTRAINTS or (first in _INDEXES and lists_names)


class _Reader:
    def __init__(self, document: Document) -> None:
        self._document, self._steps = document, document.steps
        self._new: set[str] = set()
        """The tables that the file has made so far, which nothing can use yet."""
        self._dropped: dict[str, Entry] = {}

    def statement(self, tokens: Sequence[Token]) -> None:
        words = _words(tokens)
        place = next((index for index, it in enumerate(words[:5]) if it in ("table", "view")), 0)
        rest = _plain(tokens[place + 1 :]) if place else ()
        table = table_of(at(rest, 0))
        if table and words[0] == "create":
            self._create(tokens, table, rest[1:], is_view=words[place] == "view")
        elif table and words[0] == "alter":
            for action in split(rest[1:], ","):
                self._alter(table, action)
        elif table and words[0] == "drop":
            for each in split(rest, ","):
                self._steps.append(Step(name := table_of(each[0]), end=each[-1].end))
                self._dropped[name] = self._hazard(each, name, f"drops {name}", f"DROP {words[place].upper()} {name}")
        elif table and words[0] == "rename":
            for each in split(rest, ","):
                self._rename(each, table_of(each[0]), table_of(each[-1]))
        else:
            self._other(tokens, words)

    def _other(self, tokens: Sequence[Token], words: Sequence[str]) -> None:
        root, start = self._document.root, " ".join(words[:4])
        if words[0] in _QUERIES:
            for used, offset in uses_in(tokens):
                root.report(used, offset)
        else:
            for declared in made_in(self._document.text[tokens[0].start : tokens[-1].end]):
                root.report(declared)
        if words[0] == "create" and "index" in words[:4] and "on" in words:
            table, *rest = _plain(tokens[words.index("on") + 1 :]) or [Token()]
            self._use(root, table_of(table), next((it for it in rest if it.text == "("), Token()))
            if words[1] == "unique":
                self._hazard(tokens, table_of(table), f"adds a constraint to {table_of(table)}", _title(tokens))
        if not _HARMLESS.match(start):
            entry = self._hazard(tokens, "", f"runs `{_title(tokens)}`", _title(tokens))
            entry.is_harmless_on_setup = True
        elif words[0] == "create" and "index" not in words[:4]:  # a type, a function or a trigger
            entry = self._add(_title(tokens), tokens)
            entry.promises |= {spelled(tokens[:-1]), *map(spelled, split(tokens[-1].inner, ","))}
            entry.promises.add(tokens[-1].text)

    def _create(self, tokens: Sequence[Token], table: str, rest: Sequence[Token], *, is_view: bool) -> None:
        entry, words = self._document.add(table, tokens), _words(rest)
        entry.promises.add(spelled(rest) if is_view else "table")
        entry.report(Declared(SQL, last_part(table)))
        self._steps.append(Step(table, "", entry.name))
        self._new.add(table)
        if table in self._dropped:
            self._dropped[table].is_harmless_on_setup = True
        is_listed = words[:1] == ["("] and not is_view
        items = [*split(rest[0].inner, ",")] if is_listed else []
        if not is_listed or {"as", "inherits"} & {*words[1:2]} or any(_words(it)[0] == "like" for it in items):
            self._steps.append(Step(table, HOLE, entry.name))
        for item in items:
            if _is_constraint(item):
                constraint = self._document.add(spelled(item).lower()[:80].replace(".", " "), item, entry)
                self._references(constraint, item)
            elif self._column(entry, item):
                entry.demands.add(name_of(item[0]))

    def _column(self, table: Entry, tokens: Sequence[Token]) -> bool:
        """Returns whether a new row needs a value for it."""
        if not (name := name_of(at(tokens, 0))):
            return False
        entry, text = self._document.add(name, tokens, table), spelled(tokens[1:]).lower()
        entry.promises.add(spelled([*takewhile(lambda it: it.text.lower() not in _AFTER_TYPE, tokens[1:])]).lower())
        entry.report(Declared(SQL, name, last_part(table.name)))
        self._steps.append(Step(table.name, name, entry.name))
        self._references(entry, tokens)
        return "not null" in text and not _FILLED.search(text)

    def _references(self, entry: Entry, tokens: Sequence[Token]) -> None:
        for index, word in enumerate(_words(tokens)):
            if word == "references":
                self._use(entry, table_of(at(tokens, index + 1)), at(tokens, index + 2))

    def _use(self, entry: Entry, table: str, columns: Token) -> None:
        names = [name_of(it[0]) for it in split(columns.inner, ",") if at(it, 1).text != "("]
        for name in (names or [""]) if table else ():
            entry.report(use_of(table, name, is_likely=True), columns.start)

    def _alter(self, table: str, tokens: Sequence[Token]) -> None:
        verb, rest, words = tokens[0].text.lower(), _plain(tokens[1:]), _words(tokens)
        column, is_constraint = name_of(at(rest, 0)), "column" not in words[:2] and _is_constraint(rest)
        is_constraint |= (
            words[1:2] == [column] and column in _INDEXES and verb != "add" and words[2:3] not in ([], ["to"])
        )
        start = f"ALTER TABLE {table} {verb.upper()}"
        if verb == "add" and not is_constraint:
            for each in split(rest[0].inner, ",") if at(rest, 0).text == "(" else [rest]:
                if self._column(self._holder(table), each):
                    name = name_of(each[0])
                    self._hazard(tokens[:1], table, f"adds {table}.{name}, which needs a value", f"{start} {name}")
        elif verb == "add" and column not in (*_INDEXES, "fulltext", "spatial"):
            title = f"{start} {column.upper()} {name_of(rest[1]) if column == 'constraint' and rest[1:] else ''}"
            self._references(self._hazard(tokens, table, f"adds a constraint to {table}", title.strip()), tokens)
        elif verb == "add" or (is_constraint and verb in ("drop", "rename")) or verb in ("owner", "enable", "comment"):
            pass
        elif verb == "drop" and column:
            self._steps.append(Step(table, column, end=rest[0].end))
            self._hazard(tokens, table, f"drops {table}.{column}", f"{start} {column}")
        elif verb == "rename" and (len(rest) == 1 or column in ("to", "as")):
            self._rename(tokens, table, table_of(tokens[-1]))
        elif column and (verb in ("rename", "change") or words[-3:-1] == ["rename", "to"]):
            name = name_of(at(rest, 1) if verb == "change" else tokens[-1])
            self._steps += [Step(table, column, end=rest[0].end)] * (name != column)
            self._column(self._holder(table), [Token(name, tokens[0].start, tokens[-1].end)])
            does = "alters" if name == column else "renames"
            self._hazard(tokens[:1], table, f"{does} {table}.{column}", f"{start} {column}")
        elif verb in ("alter", "modify") and column:
            if _words(rest[1:3]) not in (["set", "default"], ["drop", "not"], ["add", "generated"]):
                entry = self._hazard(tokens, table, f"alters {table}.{column}", f"{start} {column}")
                entry.report(Declared(SQL, column, last_part(table)))  # so that its users depend on this
        else:
            self._hazard(tokens, table, f"alters {table}", f"ALTER TABLE {table}")

    def _holder(self, table: str) -> Entry:
        """A table that the file only alters is no definition of its own."""
        return self._document.entries.get(table) or Entry(table, table, "")

    def _rename(self, tokens: Sequence[Token], table: str, name: str) -> None:
        self._steps.append(Step(table, to=name, end=tokens[-1].end))
        entry = self._hazard(tokens, table, f"renames {table}", f"RENAME TABLE {table} TO {name}")
        self._document.root.report(Declared(SQL, last_part(name), bases=(last_part(table),)), entry.spans[-1][0])

    def _hazard(self, tokens: Sequence[Token], table: str, words: str, title: str) -> Entry:
        entry = self._add(title, tokens)
        entry.hazard = "" if table in self._new else words
        return entry

    def _add(self, title: str, tokens: Sequence[Token]) -> Entry:
        """For a statement, which is named in its own words. A dot would make it a member."""
        return self._document.add(title.replace(".", " "), tokens)
