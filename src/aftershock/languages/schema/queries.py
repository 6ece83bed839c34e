"""The tables and columns that one SQL statement uses.

Dialects differ too much for a parser, so this reads words by their neighbours. It errs towards taking a word for a
column, and says which it is sure of.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Final

from msgspec.structs import replace

from aftershock.languages.schema.document import Token, at, split
from aftershock.model.wiring import Lookup, Namespace, Used
from aftershock.model.wiring.text import HOLE

SQL: Final = Namespace("SQL name", Lookup.EXACT, is_schema=True)
"""Tables, with their columns, in lower case. What later statements drop stays declared, so see `databases`."""
SHARED: Final = "another table of the statement has it"
MAPPED: Final = replace(SQL, is_closed=False)
"""For the names that classes are mapped to, which the mapper makes itself if some settings fit `MAPPER_MAKES`."""
MAPPER_MAKES: Final = re.compile(
    rb"(?m)^[^#\n]*?(ddl-auto|hbm2ddl\.auto|generate-ddl)\W++(value\W++)?(update|create|true)"
)

_PART: Final = r"""(?:[^\W\d][\w$\0]*+ | \0[\w\0]*+ | "[^"\n]*+" | `[^`\n]*+` | (?<![\w\])])\[[^\W\d][\w\ ]*+\])"""
TOKENS: Final = re.compile(
    rf"""--[^\n]*+ | /\*.*?(?:\*/|\Z) | ^[\#\\][^\n{{]*+$
    | ( '\\'(?![\w']) | '(?:[^'\\]|\\.|'')*+'? | \$([^\W\d]\w*+|)\$.*?(?:\$\2\$|\Z)
    | [:@$?]++\w*+ | %(?:\(\w*+\))?\w | [\#$]?\{{[^{{}}]*+\}} | \d[\w.]*+ | {_PART}(?:\.(?:{_PART}|\*))*+ | \S )""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_NAME: Final = re.compile(r"[^\W\d][\w$ .-]*")
_KEYWORDS: Final = frozenset(
    """
    all and any as asc between by case collate conflict cross default delete desc distinct do duplicate else end escape
    except exists false fetch for force from full group having ignore ilike in inner insert intersect interval into is
    join lateral left like limit natural not nothing null nulls offset on only or order outer over partition recursive
    returning right select set table then top true union update use using values when where with
    """.split()  # noqa: SIM905
)
_IMPLICIT: Final = re.compile(
    r"rowid|docid|rank|(table)?oid|ctid|[xc]m(in|ax)|rownum|level|user|uid|(_|current_|local|session_|sys|utc_|ora_)\w+"
)
"""What a database may give without a column."""
_DEFAULT_SCHEMA: Final = re.compile(r"\A(public|dbo|main)\.")
_ENDS_FROM: Final = ("where", "group", "order", "having", "limit", "union", "set", "returning", "select", "values")
_BEFORE_COLUMN: Final = ("select", ",", "where", "and", "or")
_AFTER_COLUMN: Final = (",", "from", "=", "<", ">", "like", "in", "is")


def name_of(token: Token) -> str:
    """Without quotes, and in lower case. Empty for what is no name, or is partly computed."""
    name = re.sub(r'["`\[\]]', "", token.text).lower()
    return name if _NAME.fullmatch(name) else ""


def last_part(name: str) -> str:
    return name.rpartition(".")[2]


def table_of(token: Token) -> str:
    """With its schema, unless that is the default one."""
    return _DEFAULT_SCHEMA.sub("", name_of(token))


def use_of(table: str, column: str, *, doubt: str = "", is_likely: bool = False, anchor: int = 0) -> Used:
    """The table's schema is its `package`, since a search path lets either side leave that out."""
    schema, _, name = table.rpartition(".")
    path = (name, column) if column else (name,)
    return Used(SQL, path, doubt=doubt, is_likely=is_likely, anchor=anchor, package=schema)


def uses_in(tokens: Sequence[Token]) -> Iterator[tuple[Used, int]]:
    """Each with its offset."""
    query = _Query()
    query.read(tokens, is_top=True)
    for table, column, offset in query.sure:
        if table and table not in query.aliases:
            yield use_of(table, column, anchor=1), offset
    tables = {table for each in query.sources.values() for table in each}
    for name, offset, is_plain in query.words:
        *qualifier, column = name.split(".")
        meant = query.sources.get(qualifier[-1], set()) if qualifier else set() if column in query.aliases else tables
        is_sure = (is_plain or bool(qualifier)) and not _IMPLICIT.fullmatch(column)
        is_sure &= name not in query.sources  # a whole row
        is_sure &= name not in query.capitals or not query.capitals.isdisjoint(meant)  # a keyword, or a placeholder
        for table in sorted(meant - query.aliases - {""}):
            doubt = SHARED if len(meant) > 1 else ""
            yield use_of(table, column, doubt=doubt, is_likely=not is_sure, anchor=1), offset


class _Query:
    """A statement with all its subqueries, as one scope."""

    def __init__(self) -> None:
        self.sources: dict[str, set[str]] = defaultdict(set)
        """The tables by their aliases. An empty name is a source that is no table."""
        self.aliases: set[str] = set()
        """The names that the statement makes up: of results, and of common table expressions."""
        self.sure: list[tuple[str, str, int]] = []
        self.words: list[tuple[str, int, bool]] = []
        self.capitals: set[str] = set()
        """The names that are written in upper case."""
        self._target = ""

    def read(self, tokens: Sequence[Token], *, is_top: bool = False) -> None:
        words = ["", *(it.text.lower() for it in tokens), "", ""]
        is_query = is_top or words[1] in ("select", "with", "insert", "update", "delete")
        clause, index = "from" if words[1] == "update" else "", 0  # it may list several tables
        self.capitals |= {table_of(it) for it in tokens if it.text.isupper()}
        while index < len(tokens):
            before, word, after = words[index : index + 3]
            token, name = tokens[index], name_of(tokens[index])
            is_source = before in ("join", "into") or (before, clause) in ((",", "from"), ("from", "from"))
            is_source |= before in ("update", "using") and word not in ("(", "set") and clause != "tail"
            if is_source and is_query:
                index = self._source(tokens, index, before)
                continue
            if word in _ENDS_FROM or (word == "from" and before != "distinct"):
                clause = word
            elif word in ("duplicate", "conflict", "for"):
                clause = "tail"
            elif HOLE in word and clause == "from":  # it may join more
                self.sources[""].add("")
            elif token.inner:
                self.read(token.inner)
            elif not name or word in _KEYWORDS:
                pass
            elif (
                before == "as"
                or _is_operand(before)
                or (after == "as" and words[index + 3] == "(")
                or (clause == "select" and before in ("select", ",") and after == "=")  # as in SQL Server
            ):
                self.aliases.add(name)
            elif clause == "set" and before in ("set", ",") and after == "=" and "." not in name:
                self.sure.append((self._target, name, token.start))
            elif after != "(":
                is_plain = is_top and before in _BEFORE_COLUMN and after in _AFTER_COLUMN and word[0] != '"'
                is_plain &= clause not in ("group", "order", "having")  # a result may be named after its function
                self.words.append((name, token.start, is_plain))
            index += 1

    def _source(self, tokens: Sequence[Token], index: int, keyword: str) -> int:
        """Returns the index after a table and its alias."""
        token, following = tokens[index], at(tokens, index + 1)
        is_call = following.text == "(" and keyword != "into"
        table = "" if is_call or token.text.lower() in _KEYWORDS else table_of(token)
        self.read(token.inner)
        self.sure.append((table, "", token.start))
        if keyword in ("into", "update"):
            # With a join, a column that is set may be any table's.
            listed_with = takewhile(lambda it: it != "set", (it.text.lower() for it in tokens[index : index + 6]))
            self._target = table if {"join", ","}.isdisjoint(listed_with) else ""
        if keyword == "into" and at(following.inner, 0).text.lower() != "select":
            listed = [it[0] for it in split(following.inner, ",") if len(it) == 1 and name_of(it[0])]
            self.sure += [(table, last_part(name_of(it)), it.start) for it in listed]
        index += 1 + (following.text == "(" and keyword == "into")
        index += at(tokens, index).text.lower() == "as"
        alias = name_of(at(tokens, index))
        is_alias = bool(alias) and alias not in _KEYWORDS
        self.sources[alias if is_alias else last_part(table)].add(table)
        return index + is_alias


def _is_operand(word: str) -> bool:
    """Whether a name after it is an alias, a type or a keyword that we do not know."""
    return (word not in _KEYWORDS and (word[:1].isalnum() or word[:1] in tuple("(_'\"`"))) or word == "end"
