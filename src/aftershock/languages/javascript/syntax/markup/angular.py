"""Angular's templates, whose expressions are JavaScript but for their pipes."""

import re
from typing import Final

from aftershock.languages.javascript.syntax.markup.reader import NAME, STRING, TAGS, Attribute, Reader, Tag, closed

_PAGE: Final = re.compile(r"<(!doctype|html)[\s>]", re.IGNORECASE)
_LEXEME: Final = re.compile(rf"{STRING}|\|\||\??\.\s*+{NAME}|\?[?.]|\|\s*+(?P<pipe>{NAME})|{NAME}|[][(){{}}?:,;]")
_KEYWORDS: Final = re.compile("delete|new|class|default|export|import|switch|case|continue|break|return|do|function")
"""A member may have one of these names."""
_BOUND: Final = re.compile(r"\[\(?([^])]+)\)?\]|bind(?:on)?-(.+)")
_LOCAL: Final = re.compile(rf"\s*let\s+({NAME})(?:\s*=\s*[\w$]+)?\s*,?")
_KEY: Final = re.compile(r"\s*[\w$-]+\s*:?")
_ALIAS: Final = re.compile(rf"(?<!\S)as\s+({NAME})\s*$")


class Angular(Reader):
    MARKS = re.compile(
        rf"""{TAGS} | \{{\{{(?!\{{) | @let\s+(?P<let>{NAME})\s*=
        | \{{(?:\s*+(?P<count>[\w$.?()]++)\s*+,\s*+(?:plural|select))? | \}}
        | @(?P<block>else\s+if|if|for|switch|case|defer|placeholder|loading)\s*(?=\()""",
        re.VERBOSE,
    )
    NOT_MEMBERS = re.compile(r"\$(event|any|index|first|last|even|odd|count|implicit)")
    dialect = ".ts"

    def start(self) -> int:
        """A whole page is no template."""
        self.has_members = True
        return len(self.text) if _PAGE.search(self.text, 0, 2000) else 0

    def code(self, mark: re.Match[str]) -> int:
        at = mark.end()
        if mark[0] == "{{":
            return super().code(mark)
        if mark["let"]:
            end = self._parts(at, len(self.text), ";")[-1][1]
            self.write(f"const {mark['let']} = ({closed(self._plain(self.text[at:end], at))});", at)
            return end
        if mark["block"]:
            self.enter("{")
            parts = self._parts(at + 1, len(self.text), ")")
            self._block(mark["block"], [(self.text[start:end], start) for start, end in parts])
            return self.find("{", parts[-1][1]) + 1
        if mark[0] == "}":
            self.leave("{")
        else:
            self.enter("{")
            self.use(mark["count"] or "", at)
        return at

    def use(self, expression: str, at: int) -> None:
        super().use(self._plain(expression, at), at)

    def element(self, name: str, attributes: list[Attribute], at: int) -> bool:
        for each in (it for it in attributes if it.name.startswith("*")):
            parts = self._parts(each.at, each.at + len(each.value), "")
            self._clauses([(self.text[start:end], start) for start, end in parts], at)
        bound = []
        for attribute, value, start in attributes:
            if found := _BOUND.fullmatch(attribute):
                bound.append(found[1] or found[2])
                self.use(value, start)
            elif attribute.startswith("("):
                self.write(f"{{{closed(self._plain(value, start))}}};", start)
            elif found := re.fullmatch(rf"(?:#|ref-)({NAME})", attribute):
                self.hoisted.append(found[1])
            else:
                for found in re.finditer(r"\{\{((?:[^}]|\}(?!\}))*+)", value):
                    self.use(found[1], start + found.start())
        if given := [it.name[4:] for it in attributes if it.name.startswith("let-")]:
            self.bind(", ".join(given), at)
        if "-" in name and not name.startswith("ng-"):
            self.tags.append(Tag(name, self.line(at), tuple(bound)))
        return any(it.name == "ngNonBindable" for it in attributes)

    def _block(self, word: str, parts: list[tuple[str, int]]) -> None:
        (first, at), *others = parts
        if word == "for":
            lets = [name for text, _ in others if _LOCAL.match(text) for name in re.findall(rf"({NAME})\s*=", text)]
            self._clauses([(f"let {first}", at), *(it for it in others if not _LOCAL.match(it[0]))], at)
            self.bind(", ".join(lets), at)
        elif word in ("defer", "placeholder", "loading"):
            for text, start in parts:
                self.use(text.partition("when ")[2], start)
        else:
            self._clauses([(" ".join(text for text, _ in parts), at)], at)

    def _clauses(self, parts: list[tuple[str, int]], at: int) -> None:
        """As in `*ngFor="let item of items; index as i; trackBy: byId"`. Only the first may lack a key."""
        names = []
        for index, (text, _) in enumerate(parts):
            item = ""
            while local := _LOCAL.match(text):
                names.append(item := local[1])
                text = text[local.end() :]
            key = _KEY.match(text) if index or item else None
            text = text[key.end() :] if key else text
            alias = _ALIAS.search(text)
            text = text[: alias.start()] if alias else text
            if item and key and text.strip():
                self.loop(names.pop(), self._plain(text, at), at)
            elif alias and text.strip():
                self.loop(alias[1], f"[{closed(self._plain(text, at))}]", at)
                continue
            else:
                self.use(text, at)
            names += [alias[1]] if alias else []
        if names:
            self.bind(", ".join(names), at)

    def _parts(self, start: int, end: int, closing: str) -> list[tuple[int, int]]:
        """What semicolons part, up to a sign that is outside all brackets."""
        parts, depth = [], 0
        for found in _LEXEME.finditer(self.text, start, end):
            if not depth and found[0] == closing:
                end = found.start()
                break
            depth += (found[0] in "([{") - (found[0] in ")]}")
            if not depth and found[0] == ";":
                parts.append((start, found.start()))
                start = found.end()
        return [*parts, (start, end)]

    def _plain(self, expression: str, at: int) -> str:
        """As JavaScript, in which `a | date: b` is `a || b`."""
        choices: list[int | None] = [None]
        """For each open bracket: None, or after a pipe, how many `?` still lack their `:`."""

        def plain(found: re.Match[str]) -> str:
            word, pending = found[0], choices[-1]
            if found["pipe"]:
                self.pipes.append(Tag(found["pipe"], self.line(at + found.start())))
                choices[-1] = 0
                return "\n" * word.count("\n")
            if word in "([{":
                choices.append(None)
            elif word in ")]}" and choices[1:]:
                choices.pop()
            elif word in ",;":
                choices[-1] = None
            elif word == ":" and pending == 0:
                return "||"
            elif word in ("?", ":") and pending is not None:
                choices[-1] = pending + (1 if word == "?" else -1)
            is_member = _KEYWORDS.fullmatch(word) and not expression.startswith(":", found.end())
            return f"this.{word}" if is_member else word

        return _LEXEME.sub(plain, expression)
