"""Vue's single-file components."""

import re
from collections.abc import Iterator
from typing import Final

from aftershock.languages.javascript.syntax.markup.reader import (
    Attribute,
    Element,
    Reader,
    Tag,
    camel_case,
    closed,
    pascal_case,
)

_DIRECTIVE: Final = re.compile(r"(?:v-([\w-]+):?|([:@#.]))(?:\[([^\]]*)\]|([^.]*))")
_SHORT: Final = {":": "bind", ".": "bind", "@": "on", "#": "slot"}
_BUILT_IN: Final = re.compile("bind|on|slot|for|if|else|else-if|show|model|text|html|once|memo|cloak|pre")
_NATIVE: Final = re.compile(
    """a|abbr|address|area|article|aside|audio|b|base|bd[io]|blockquote|body|br|button|canvas|caption|cite|code|col|
    colgroup|data|datalist|d[dlt]|del|details|dfn|dialog|div|em|embed|fieldset|figcaption|figure|footer|form|h[1-6r]|
    head|header|hgroup|html|i|iframe|img|input|ins|kbd|label|legend|li|link|main|map|mark|menu|meta|meter|nav|noscript|
    object|ol|optgroup|option|output|p|picture|pre|progress|q|r[pt]|ruby|s|samp|script|section|select|small|source|
    span|strong|style|su[bp]|summary|table|t[dhr]|tbody|textarea|tfoot|thead|time|title|track|ul?|var|video|wbr|
    svg|circle|clipPath|defs|ellipse|fe[A-Z]\\w+|filter|foreignObject|g|image|line|\\w+Gradient|marker|mask|path|pattern|
    polygon|polyline|rect|stop|switch|symbol|text|tspan|use|view|template|slot|component""",
    re.VERBOSE,
)
_TRANSPARENT: Final = ("Template", "Transition", "KeepAlive", "Suspense")
_LENDS: Final = re.compile(r"\bas-?child\b", re.IGNORECASE)
_IN: Final = re.compile(r"\s(?:in|of)\s")


class Vue(Reader):
    NOT_MEMBERS = re.compile(
        r"""\$(?!root$|parent$|refs$).* | Infinity|NaN|isFinite|isNaN|parseFloat|parseInt|(de|en)codeURI(Component)?
        | Math|Number|Date|Array|Object|Boolean|String|RegExp|Map|Set|JSON|Intl|BigInt|Error|Symbol|console|require""",
        re.VERBOSE,
    )
    drops_line_breaks = True
    _has_setup = False
    _lends = False
    """Whether the last tag hands its attributes to its child."""

    def is_script(self, given: dict[str, str]) -> bool:
        if self.is_within("template"):
            return False
        self._has_setup |= "setup" in given
        self.has_members = not self._has_setup
        self.script_file = given.get("src", self.script_file)
        return True

    def element(self, name: str, attributes: list[Attribute], at: int) -> bool:
        given = {it.name: it.value for it in attributes}
        if not self.is_within("template") or "v-pre" in given:
            return True
        if name == "template" and given.get("lang", "html") != "html":
            return True
        if not _NATIVE.fullmatch(name):
            self.tags.append(Tag(pascal_case(name.partition(".")[0]), self.line(at)))
            # A component's root is also given the attributes that are none of its own props.
            inherits = self._lends or all(pascal_case(it) in _TRANSPARENT for it, _ in self._open[:-1])
            props = tuple(prop for it in given for prop in _props(it))
            self.elements.append(Element(pascal_case(name), self.line(at), props, inherits))
        self._lends = any(map(_LENDS.search, given))
        for each in attributes:  # unlike `v-slot`, these hold for the element's own attributes too
            if each.name == "slot-scope" or (each.name, name) == ("scope", "template"):
                self.bind(each.value, each.at)
        if (parts := _IN.split(given.get("v-for", ""), 1))[1:]:
            self.loop(parts[0].strip().removeprefix("(").removesuffix(")"), parts[1], at)
        slots = list[Attribute]()
        for attribute in attributes:
            if found := _DIRECTIVE.match(attribute.name):
                directive = found[1] or _SHORT[found[2]]
                self.use(found[3] or "", attribute.at)
                slots += [attribute] if directive == "slot" else []
                self._directive(directive, found[4] or "", attribute)
        for slot in slots:
            self.bind(slot.value, slot.at)
        return False

    def _directive(self, directive: str, argument: str, attribute: Attribute) -> None:
        if not _BUILT_IN.fullmatch(directive):
            self.tags.append(Tag(camel_case(f"v-{directive}"), self.line(attribute.at)))
        if directive == "on" and not attribute.value.lstrip().startswith(("{", "function")):
            self.write(f"{{{closed(attribute.value)}}};", attribute.at)
        elif directive not in ("for", "slot"):
            self.use(attribute.value or (camel_case(argument) if directive == "bind" else ""), attribute.at)


def _props(attribute: str) -> Iterator[str]:
    """Those that an attribute may set."""
    if not (found := _DIRECTIVE.match(attribute)):
        yield camel_case(attribute)
        return
    directive, argument = found[1] or _SHORT[found[2]], camel_case(found[4] or "")
    if directive == "model" and not argument and found[3] is None:
        yield from ("modelValue", "value")
    elif directive in ("bind", "model"):
        yield argument
    elif directive == "on":
        yield argument and f"on{pascal_case(argument)}"
