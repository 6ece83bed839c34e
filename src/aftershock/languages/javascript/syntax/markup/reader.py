"""What the dialects share: a lexer for tags and attributes, and the JavaScript that they write for what these use.

That code is never run. It only has to use the same names in the same scopes, and on the same lines, as the markup.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from typing import ClassVar, Final, NamedTuple

NAME: Final = r"(?:[^\W\d]|\$)[\w$]*+"
STRING: Final = r""""(?:[^"\\]|\\.){0,2000}+"|'(?:[^'\\]|\\.){0,2000}+'|`(?:[^`\\]|\\.){0,8000}+`"""
TAGS: Final = r"(?P<comment><!--)|</(?P<close>[^\s<>]++)|<(?P<open>[A-Za-z][^\s<>/{]*+)"

_ATTRIBUTE: Final = re.compile(
    r"""[\s/]*+(?:(?P<end>>)|(?P<name>(?:\[[^\s\]>]{0,99}+\]|[^\s=>/{])*+)(?P<is>\s*+=\s*+)?)"""
)
_TAG_END: Final = re.compile(r"\s*+>")
_VALUE: Final = re.compile(r""""([^"]*+)"?|'([^']*+)'?|((?:[^\s>/]|/(?!>))*+)""")
_VOID: Final = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
_DATA: Final = re.compile("json|template|html|importmap")
_DIALECTS: Final = {"ts": ".ts", "typescript": ".ts", "tsx": ".tsx"}
_ENTITIES: Final = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&amp;": "&"}
_ENTITY: Final = re.compile("|".join(_ENTITIES))
_SPACE: Final = " \t\r\n\f"
_TEXT_WORD: Final = re.compile(f"[^{_SPACE}]+")
_CODE_WORD: Final = re.compile(rf"(?:{STRING}|(?<=[(,=])/[^/\n]{{1,200}}+/|[^{_SPACE}])++", re.DOTALL)
_HOLDS_CODE: Final = re.compile(r"v-|[:@#.\[(*]|(class|style|srcset|sizes|slot-scope)$")
_BLOCKS: Final = re.compile(
    r"""</?(address|article|aside|blockquote|body|br|caption|col|colgroup|d[dlt]|details|dialog|div|fieldset|figcaption
    |figure|footer|form|h[1-6r]|head|header|html|legend|li|link|main|menu|meta|nav|[ou]l|optgroup|option|p|pre|script
    |section|style|summary|table|t[dhr]|tbody|template|tfoot|thead|title|svelte:\w+)""",
    re.VERBOSE,
)
"""The tags beside which a space is not shown, so that formatters add and drop it freely."""


class Attribute(NamedTuple):
    name: str
    value: str
    at: int
    """The offset of its value."""


class Tag(NamedTuple):
    name: str
    line: int
    bound: tuple[str, ...] = ()
    """The properties that it is given."""


class Element(NamedTuple):
    """The use of a component that may be a variable."""

    name: str
    line: int
    given: tuple[str, ...]
    """Its props. An empty name stands for those that cannot be listed."""
    inherits: bool = False
    """Whether another component may pass it more."""


class _Piece(NamedTuple):
    line: int
    code: str
    opens: bool = False
    closes: bool = False


class Reader:
    MARKS: ClassVar = re.compile(rf"{TAGS}|\{{\{{")
    """What starts a tag or code."""
    NOT_MEMBERS: ClassVar = re.compile("")
    """Where names are the component's members, those that are not."""
    is_prose: ClassVar = False
    """Whether an edit to its text changes no behaviour."""
    drops_line_breaks: ClassVar = False
    """Whether a line break between two tags is no space."""
    dialect = ".js"
    """The suffix that the scripts would have."""
    markup_dialect: ClassVar = ""
    """The same for the code in the markup, if it differs."""

    def __init__(self, text: str, first_line: int = 1) -> None:
        self.text, self._first_line = text, first_line
        self.scripts: list[tuple[int, int]] = []
        self.has_members = False
        """Whether the markup's names are members of the component, and not the variables of its scripts."""
        self.script_file = ""
        self.loads: list[tuple[str, int]] = []
        """The files that it takes in, each with its line."""
        self.tags: list[Tag] = []
        """Those that may be found by name, and not in a variable."""
        self.pipes: list[Tag] = []
        self.elements: list[Element] = []
        self.hoisted: list[str] = []
        """The variables that the whole of the markup sees."""
        self.unread: dict[str, int] = {}
        """The words of code that could not be read, each with its first line."""
        self.words: list[str] = []
        """All that is outside the scripts, without comments and the layout that is not rendered."""
        self.lines = (1, 1)
        """The first and the last that have markup."""
        self.pieces: list[_Piece] = []
        self._line_ends = [found.start() for found in re.finditer("\n", text)]
        self._open: list[tuple[str, int]] = []
        """The elements and blocks around the place at hand, each with how many scopes were open before it."""
        self._counts, self._scopes = Counter[str](), 0
        self._read(self.start())

    # What a dialect says

    def start(self) -> int:
        """Read what comes before the markup, and return where that starts."""
        return 0

    def code(self, mark: re.Match[str]) -> int:
        """Read the code that starts with a mark, and return its end."""
        end = self.find("}}", mark.end())
        self.use(self.text[mark.end() : end], mark.end())
        return end + 2

    def element(self, name: str, attributes: list[Attribute], at: int) -> bool:
        """Read an opening tag. Returns whether its content is mere text."""
        raise NotImplementedError

    def is_script(self, given: dict[str, str]) -> bool:
        """Whether a `<script>` with some attributes is the component's own."""
        return False

    def value(self, at: int) -> tuple[str, int, int]:
        """An attribute's value, with its offset and the attribute's end."""
        found = _VALUE.match(self.text, at)
        assert found
        group = found.lastindex or 0
        return _ENTITY.sub(lambda it: _ENTITIES[it[0]], found[group]), found.start(group), found.end()

    # What it writes

    def use(self, expression: str, at: int) -> None:
        """The value goes to outside code, which may call it or its methods."""
        if expression.strip():
            self.write(f"globalThis({closed(expression)});", at)

    def write(self, code: str, at: int) -> None:
        self.pieces.append(_Piece(self.line(at), code))

    def loop(self, targets: str, items: str, at: int) -> None:
        self._scope(f"for (const each__ of ({closed(items)})) {{ let [{targets}] = [each__];", at)

    def bind(self, parameters: str, at: int) -> None:
        """Names for values that other code gives."""
        self._scope(f"({parameters}) => {{", at)

    def _scope(self, code: str, at: int) -> None:
        """It lasts until the innermost element or block ends."""
        self._scopes += 1
        self.pieces.append(_Piece(self.line(at), code, opens=True))

    def enter(self, name: str) -> None:
        self._open.append((name, self._scopes))
        self._counts[name] += 1

    def leave(self, name: str) -> None:
        """With all that was left open inside it."""
        while self._counts[name]:
            inner, scopes = self._open.pop()
            self._counts[inner] -= 1
            self._close_scopes(scopes)
            if inner == name:
                return

    def _close_scopes(self, kept: int) -> None:
        self.pieces += [_Piece(0, "};", closes=True)] * (self._scopes - kept)
        self._scopes = kept

    def is_within(self, name: str) -> bool:
        return bool(self._counts[name])

    def pass_over(self, code: str, line: int) -> None:
        for word in re.findall(NAME, code):
            self.unread.setdefault(word, line)

    # The results

    def script(self) -> str:
        """The scripts, each on its own lines."""
        parts, at = list[str](), 0
        for start, end in (*self.scripts, (len(self.text), len(self.text))):
            parts += ("\n" * self.text.count("\n", at, start), " ", self.text[start:end])
            at = end
        return "".join(parts)

    def program(self, is_valid: Callable[[str], bool] = bool) -> str:
        """What the markup runs. The pieces that are not valid become `unread`."""
        parts, line = [f"var {name};" for name in self.hoisted], 1
        for piece in self.pieces:
            code = piece.code
            if not piece.closes and not is_valid(code + "}" * piece.opens):
                self.pass_over(code, piece.line)
                code = "{" * piece.opens
            parts += ("\n" * (piece.line - line), code)
            line = max(line, piece.line) + code.count("\n")
        return "".join(parts)

    def line(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + self._first_line

    # The lexer

    def find(self, closing: str, at: int) -> int:
        found = self.text.find(closing, at)
        return len(self.text) if found < 0 else found

    def _read(self, at: int) -> None:
        text, places = self.text, list[int]()
        shown, before = "", ""
        while mark := self.MARKS.search(text, at):
            shown += text[at : mark.start()]
            scripts = len(self.scripts)
            if mark["comment"]:
                at = self.find("-->", mark.end()) + 3
                continue
            self.words += self._text_words(before, shown, mark[0])
            shown, before = "", mark[0]
            if mark["close"]:
                self.leave(mark["close"])
            at = self._element(mark) if mark["open"] else mark.end() if mark["close"] else self.code(mark)
            if mark["close"] and (end := _TAG_END.match(text, at)):
                at = end.end()
                self.words += () if self.is_prose else (mark[0],)
            elif mark["open"]:
                is_closed = text.endswith("/>", 0, at) or _VOID.fullmatch(mark["open"])
                before = f"</{mark['open']}" if is_closed else before
            elif not self.is_prose or mark[0] == "{":
                self.words += _CODE_WORD.findall(text, mark.start(), at)
            if (mark["open"] or mark["close"]) not in ("script", "style") and not self.scripts[scripts:]:
                places += (mark.start(), min(at, len(text)) - 1)
        self.lines = (self.line(places[0]), self.line(places[-1])) if places else self.lines
        self.words += self._text_words(before, shown + text[at:], "")
        self._close_scopes(0)

    def _text_words(self, before: str, text: str, after: str) -> list[str]:
        """Of the text between two marks. A space at either end is a word, where it is rendered."""
        if self.is_prose or not text:
            return []
        if self.is_within("pre") or self.is_within("textarea"):
            return [text.replace("\r\n", "\n")]
        words = _TEXT_WORD.findall(text)
        starts = text[0] in _SPACE and before not in ("", "<button") and not _BLOCKS.fullmatch(before)
        ends = text[-1] in _SPACE and after not in ("", "</button") and not _BLOCKS.fullmatch(after)
        if words:
            return [" "] * starts + words + [" "] * ends
        is_dropped = self.drops_line_breaks and "\n" in text and before[:1] == after[:1] == "<"
        return [" "] * (starts and ends and not is_dropped)

    def _element(self, mark: re.Match[str]) -> int:
        name, text = mark["open"], self.text
        self.words.append(mark[0])
        *attributes, (_, _, at) = self._attributes(mark.end())
        is_empty = text.endswith("/>", 0, at) or _VOID.fullmatch(name)
        self.words.append("/>" if is_empty else ">")
        given = {it.name: it.value for it in attributes}
        if name in ("script", "style", "template") and given.get("src", "").startswith((".", "@/", "~/")):
            self.loads.append((given["src"], self.line(mark.start())))
        is_script = name == "script" and not _DATA.search(given.get("type", "")) and self.is_script(given)
        if is_script and self.dialect != ".tsx":
            self.dialect = _DIALECTS.get(given.get("lang", ""), self.dialect)
        self.enter(name)
        is_text = self.element(name, attributes, mark.start()) or name in ("script", "style")
        if is_empty:
            self.leave(name)
        elif is_text:
            start, at = at, self._end_of(name, at)
            if is_script:
                self.scripts.append((start, at))
                return at
            # In another language, such as Pug or YAML, indentation has a meaning.
            is_free = name in ("script", "style") and given.get("lang", "") not in ("sass", "stylus", "styl")
            self.words += _CODE_WORD.findall(text, start, at) if is_free else text[start:at].splitlines()
            if name == "template":
                self.pass_over(text[start:at], self.line(start))
        return at

    def _end_of(self, name: str, at: int) -> int:
        """Where an element's closing tag starts."""
        depth = 0
        for found in re.compile(rf"<(/?){re.escape(name)}(?![\w-])").finditer(self.text, at):
            if (depth := depth + (-1 if found[1] else name != "script")) < 0:
                return found.start()
        return len(self.text)

    def _attributes(self, at: int) -> Iterator[Attribute]:
        """The last has only the tag's end."""
        while at < len(self.text) and (found := _ATTRIBUTE.match(self.text, at)):
            at = found.end()
            if found["end"]:
                break
            value, start = "", found.start("name")
            if found["is"] or not found["name"]:
                value, start, at = self.value(at)
            self.words.append(found["name"] + "=" * bool(found["is"]))
            is_code = _HOLDS_CODE.match(found["name"]) or self.text.startswith("{", found.end())
            self.words += _CODE_WORD.findall(value) if is_code else [f'"{value}"'.replace("\r\n", "\n")]
            yield Attribute(found["name"], value, start)
        yield Attribute("", "", at)


def closed(expression: str) -> str:
    """So that a comment at its end does not hide what follows."""
    return f"{expression}\n" if "//" in expression.rpartition("\n")[2] else expression


def camel_case(name: str) -> str:
    return re.sub(r"-(\w)", lambda it: it[1].upper(), name)


def pascal_case(name: str) -> str:
    return camel_case(f"-{name}")
