"""The dialects whose code is between single braces, and whose tags name variables: Svelte, Astro and MDX."""

import re
from typing import Final

from aftershock.languages.javascript.syntax.markup.reader import NAME, STRING, TAGS, Attribute, Element, Reader, closed

_LEXEME: Final = re.compile(rf"(?<![\w>])(?:{STRING})|(?<=[\s{{(])(?:/\*(?:[^*]|\*(?!/))*+|//.*)|\\.|[{{}}]")
_COMPONENT: Final = re.compile(rf"[A-Z][\w$]*|{NAME}(\.{NAME})+")
_BLOCK: Final = re.compile(r"\s*([#:/@])(\w+)(?:\s+if\b)?")
_FRONT_MATTER: Final = re.compile(r"\s*---(.*?)^\s?---", re.DOTALL | re.MULTILINE)


class _Braces(Reader):
    MARKS = re.compile(rf"{TAGS}|\{{")

    def code(self, mark: re.Match[str]) -> int:
        end = self._closing(mark.end())
        self.braced(self.text[mark.end() : end], mark.end())
        return end + 1

    def braced(self, code: str, at: int) -> None:
        self.use(code, at)

    def value(self, at: int) -> tuple[str, int, int]:
        if self.text.startswith("{", at):
            end = self._closing(at + 1)
            return self.text[at : end + 1], at, end + 1
        return super().value(at)

    def element(self, name: str, attributes: list[Attribute], at: int) -> bool:
        if _COMPONENT.fullmatch(name):
            self.write(f"{name}(...[]);", at)
        for attribute in attributes:
            if attribute.value.startswith("{") and self.text[attribute.at - 1] not in "\"'":
                self.braced(attribute.value[1:-1], attribute.at)
        return any(it.name == "is:raw" for it in attributes)

    def _closing(self, at: int) -> int:
        depth = 0
        for found in _LEXEME.finditer(self.text, at):
            if (depth := depth + (found[0] == "{") - (found[0] == "}")) < 0:
                return found.start()
        return len(self.text)


class Svelte(_Braces):
    def is_script(self, given: dict[str, str]) -> bool:
        return not self.is_within("svelte:head") and "src" not in given

    def value(self, at: int) -> tuple[str, int, int]:
        """Between quotes there may be code, with quotes of its own."""
        if (quote := self.text[at : at + 1]) not in ("'", '"'):
            return super().value(at)
        marks, end = re.compile(f"[{{{quote}]"), at + 1
        while (mark := marks.search(self.text, end)) and mark[0] == "{":
            end = self.code(mark)
        end = mark.start() if mark else len(self.text)
        return self.text[at + 1 : end], at + 1, end + 1

    def element(self, name: str, attributes: list[Attribute], at: int) -> bool:
        for attribute in attributes:
            directive, _, subject = attribute.name.partition("|")[0].partition(":")
            is_short = directive in ("bind", "class", "style") and not attribute.value
            if subject and (is_short or directive in ("use", "transition", "in", "out", "animate")):
                self.use(subject, attribute.at)
        if _COMPONENT.fullmatch(name):
            props = (it.name.removeprefix("bind:") or it.value.strip("{ }") for it in attributes)
            self.elements.append(Element(name, self.line(at), tuple("" if "..." in it else it for it in props)))
        given = [it for it in attributes if it.name.startswith("let:")]
        super().element(name, [it for it in attributes if not it.name.startswith("let:")], at)
        if given:
            self.bind(", ".join(it.value[1:-1] or it.name[4:] for it in given), at)
        return False

    def braced(self, code: str, at: int) -> None:
        if not (block := _BLOCK.match(code)):
            self.use(code, at)
            return
        sign, word, rest = block[1], block[2], code[block.end() :]
        if sign in "/:":
            self.leave("{")
        if sign in "#:":
            self.enter("{")
        if word == "each" and (parts := re.split(r"\sas\s(?!const\b)", rest, maxsplit=1))[1:]:
            targets, bracket, key = parts[1].partition("(")
            self.loop(targets, parts[0], at)
            self.use(bracket + key, at)
        elif word in ("await", "then", "catch") and sign != "/":
            promise, *result = re.split(r"(?<!\S)(?:then|catch)(?!\S)", f" {word} {rest}", maxsplit=1)
            self.use(promise.strip().removeprefix("await"), at)
            self.bind("".join(result), at)
        elif word == "snippet" and (header := re.match(rf"\s*({NAME})[^(]*\((.*)\)", rest, re.DOTALL)):
            self.hoisted.append(header[1])
            self.bind(header[2], at)
        elif word == "const":
            self.write(f"const {closed(rest)};", at)
        else:
            self.use(rest, at)


class Astro(_Braces):
    dialect, markup_dialect = ".ts", ".tsx"

    def start(self) -> int:
        found = _FRONT_MATTER.match(self.text)
        self.scripts += [found.span(1)] if found else []
        return found.end() if found else 0

    def is_script(self, given: dict[str, str]) -> bool:
        """One with attributes goes to the page as it is, and no import in it is resolved."""
        return not given


class Mdx(_Braces):
    MARKS = re.compile(
        rf"""{TAGS} | \{{ | \\. | ^[ \t>]*+(?P<fence>```++|~~~++) | (?P<ticks>`++)
        | ^(?P<module>import\s+(?:["'{{*]|{NAME}\s*(?:,|from\s*["']))
          | export\s+(?:[{{*]|(?:const|let|var|function|class|default|async)\b))""",
        re.VERBOSE | re.MULTILINE,
    )
    is_prose = True

    def start(self) -> int:
        found = _FRONT_MATTER.match(self.text)
        return found.end() if found else 0

    def code(self, mark: re.Match[str]) -> int:
        text, at = self.text, mark.end()
        if mark["fence"]:
            last = re.compile(rf"^[ \t>]*+{mark['fence']}", re.MULTILINE).search(text, at)
            return last.end() if last else len(text)
        if mark["ticks"]:
            end = text.find(mark["ticks"], at, at + 500)
            return at if end < 0 or "\n\n" in text[at:end] else end + len(mark["ticks"])
        if mark["module"]:
            self.scripts.append((mark.start(), end := self._paragraph_end(mark.start())))
            return end
        return super().code(mark) if mark[0] == "{" else at

    def _paragraph_end(self, at: int) -> int:
        """The first empty line outside all brackets."""
        depth = 0
        for found in re.compile(rf"(?<![\w>])(?:{STRING})|[][(){{}}]|\n[ \t]*+(?=\n)").finditer(self.text, at):
            depth += (found[0] in "([{") - (found[0] in ")]}")
            if found[0][0] == "\n" and depth <= 0:
                return found.start()
        return len(self.text)
