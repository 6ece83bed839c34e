"""Routes, calls of other programs' routes, and Kafka's topics.

An address is read from literals, constants, `+`, `format` and the locals that hold it. We err towards too few: one
that is made in any other way is left out, and in a test it is a guess at every handler.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import Annotation, Is, Member, MethodInfo
from aftershock.languages.common.lower.tree import HOLE, Node, dotted_name
from aftershock.languages.common.resolve.nominal.checker import ClassObserver, Site
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.types import Class
from aftershock.languages.common.resolve.sites import CallSite
from aftershock.languages.common.resolve.uses import Uses
from aftershock.languages.java.frameworks import MAPPINGS, VERBS
from aftershock.languages.java.hooks import Hooks
from aftershock.model.graph import request_name
from aftershock.model.wiring import URL, EndpointFact, Message, RemoteCall, Router, Served
from aftershock.model.wiring.routes import Route
from aftershock.model.wiring.text import Text

_TEMPLATES: Final = frozenset({"RestTemplate", "TestRestTemplate", "RestOperations"})
_TEMPLATE_CALL: Final = re.compile(r"(get|post|put|patch|delete|head|options)(For\w+)?|exchange|execute")
_TEST_REQUESTS: Final = re.compile(r"\b(MockMvcRequestBuilders|RestDocumentationRequestBuilders|RestAssured\w*)$")
_URL_MAKERS: Final = frozenset({"create", "fromUriString", "fromHttpUrl", "fromPath"})
_URL_KEEPERS: Final = re.compile(r"build\w*|body|header\w*|accept|contentType|toUri\w*|toString|encode|expand|query\w*")
_CLIENTS: Final = ("FeignClient", "RegisterRestClient", "HttpExchange")
_PLACEHOLDER: Final = re.compile(r"\$\{[^{}:]*(?::([^{}]*))?\}|#\{.*\}")
_PARAMETER: Final = re.compile(r"\{(?!\*)(?:[^{}]|\{[^{}]*\})*\}|(?<!\*)\*(?![*\w])")
_FORMATTED: Final = re.compile(r"%(?:\d+\$)?[sd]")
_MOST_STEPS: Final = 12


class Web(ClassObserver):
    def __init__(self, uses: Uses, members: Members) -> None:
        super().__init__(uses, members)
        self._hooks = Hooks(members, uses)
        self.clues: list[EndpointFact] = []

    def delegates(self, cls: Class) -> Sequence[Class]:
        return self._hooks.fragments(cls)

    # Annotations

    def on_class(self, cls: Class, bodies: Sequence[Member]) -> None:
        self._hooks.add(cls, bodies)
        self._listen(cls, cls.info.annotation("KafkaListener"), cls.id, bodies[0].line)
        lines: dict[str, int] = {}
        for member in bodies:
            if member.signature:
                method = cls.info.methods[member.name][member.overload]
                lines.setdefault(cls.id_of(method), member.line)
                self._listen(cls, method.annotation("KafkaListener"), cls.id_of(method), member.line)
                if cls.info.flags & Is.INTERFACE and (mapping := method.annotation(*MAPPINGS)):
                    self._declared_call(cls, method, mapping, member.line)
        if not cls.info.flags & (Is.ABSTRACT | Is.LOCAL):
            for owner, method, mapped_in, mapped in self._handlers(cls):
                self._route(cls, owner, method, mapped_in, mapped, lines.get(owner.id_of(method), bodies[0].line))

    def _handlers(self, cls: Class) -> Iterator[tuple[Class, MethodInfo, Class, MethodInfo]]:
        """Each method that serves a route, then the one that says which, since an interface may."""
        line = [each for each in self.members.ancestry(cls) if each.path and not each.info.annotation(*_CLIENTS[:2])]
        for mapped_in in line if len(line) == 1 or cls.info.annotations else line[:1]:
            for name, overloads in mapped_in.info.methods.items():
                for mapped in (each for each in overloads if each.annotations and each.annotation(*MAPPINGS)):
                    same = [(it, info) for it in line for info in it.info.methods.get(name, ()) if info.matches(mapped)]
                    if next(info for _, info in same if info.annotation(*MAPPINGS)) is mapped:
                        yield *same[0], mapped_in, mapped

    def _route(
        self, cls: Class, owner: Class, method: MethodInfo, mapped_in: Class, mapped: MethodInfo, line: int
    ) -> None:
        uses, id = self.uses, owner.id_of(method)
        for verbs, path in self._paths(cls, mapped_in, mapped):
            self.clues.append(EndpointFact(Served(Route.parse(path, verbs), Router("", is_root=True)), id))
        uses.source = id if owner.path == cls.path else cls.id
        if owner is cls:
            uses.file.handlers.append((URL.name, id))
            uses.hook([cls.id], line)  # a request runs it on an instance, after the class's `@ModelAttribute` methods
        for written in (*method.parameters, method.returns):
            uses.hook(self._hooks.carried(self.classes.type(owner, written, method.variables)), line)

    def _declared_call(self, cls: Class, method: MethodInfo, mapping: Annotation, line: int) -> None:
        client = cls.info.annotation(*_CLIENTS)
        is_retrofit = mapping.simple in VERBS and mapping.values
        if client or is_retrofit or mapping.simple.endswith("Exchange"):
            feign = cls.info.annotation("FeignClient")
            base = "".join(self._values(cls, feign, key)[0] for key in ("url", "path"))
            for verbs, path in self._paths(cls, cls, method):
                for verb in verbs or ("",):
                    self._call(cls.id_of(method), verb, base, path.lstrip(HOLE), line)

    def _paths(self, cls: Class, owner: Class, method: MethodInfo) -> Iterator[tuple[tuple[str, ...], str]]:
        mapping = method.annotation(*MAPPINGS)
        assert mapping
        written = (text[0].rpartition(".")[2].strip('"') for text in mapping.values.get("method", ()))
        verbs = tuple(verb for verb in (MAPPINGS[mapping.simple], *written) if verb in VERBS)
        prefixes = [HOLE if mapping.simple in VERBS else ""]  # without a path of its own, it is a sub-resource
        for each in self.members.ancestry(cls):
            if found := each.info.annotation("RequestMapping", "Path", "HttpExchange"):
                prefixes = self._values(each, found, "value", "path", "url")
                break
        for prefix in prefixes:
            for path in self._values(owner, method.annotation("Path") or mapping, "value", "path", "url"):
                whole = path if "://" in path else f"{prefix.rstrip('/')}/{path.lstrip('/')}"
                yield verbs, _PARAMETER.sub("{id}", whole)

    def _values(self, cls: Class, annotation: Annotation | None, *keys: str) -> list[str]:
        texts = [text for key in keys for text in annotation.values.get(key, ())] if annotation else []
        return [_configured(self.members.text(cls, text)) for text in texts] or [""]

    def _listen(self, cls: Class, listener: Annotation | None, id: str, line: int) -> None:
        for topic in self._values(cls, listener, "topics") if listener else ():
            self._event(False, topic, id, line)

    # Calls

    def on_call(self, site: CallSite) -> None:
        assert isinstance(site, Site) and isinstance(site.node, tree.Call | tree.New)
        node, name, kind, arguments = site.node, site.name, site.on.of.simple, site.node.arguments
        source, line, before = self.uses.source, site.line, tree.receiver(node)
        if not arguments:
            return
        if isinstance(node, tree.New):
            if kind == "ProducerRecord":
                self._event(True, self._text(site, arguments[0]), source, line)
        elif kind in _TEMPLATES and (found := _TEMPLATE_CALL.fullmatch(name)):
            self._request(site, found[1] or _verb(arguments[1:]), arguments[0], line, has_base=False)
        elif name == "uri" and type(before) is tree.Call and (verb := _verb(before.arguments, _name(before))):
            self._request(site, verb, arguments[0], line, has_base=True)
        elif name.upper() in VERBS and self._is_test_request(site, node):
            self._request(site, name, arguments[0], line, has_base=False)
        elif name == "send" and kind.endswith(("KafkaTemplate", "KafkaOperations")) and len(arguments) > 1:
            self._event(True, self._text(site, arguments[0]), source, line)
        elif name == "subscribe" and site.on.of.name.startswith("org.apache.kafka") and type(arguments[0]) is tree.Call:
            for each in arguments[0].arguments:
                self._event(False, self._text(site, each), source, line)

    def _is_test_request(self, site: Site, call: tree.Call) -> bool:
        """MockMvc's `get("/x")`, and REST Assured's, which may end a chain."""
        while not site.is_class and type(inner := tree.receiver(call)) is tree.Call:
            call = inner
            if _name(call) in ("then", "extract"):
                return False
        if site.is_class:
            sources = [site.on.of]
        elif before := tree.receiver(call):  # as in `RestAssured.when().get("/x")`
            sources = [self.classes.named(site.frame.cls, dotted_name(before))]
        else:
            sources = self.members.static_sources(site.frame.cls, _name(call))
        is_start = site.is_class or _name(call).upper() in VERBS or _name(call) in ("given", "when")
        return is_start and any(_TEST_REQUESTS.search(each.name) for each in sources)

    def _request(self, site: Site, verb: str, url: Node, line: int, *, has_base: bool) -> None:
        uses, text = self.uses, _PARAMETER.sub(HOLE, self._text(site, url))
        is_test = uses.file.role == "test"
        self._call(uses.source, verb.upper(), HOLE if has_base and not is_test else "", text, line)
        if is_test and not re.search(r"/[^/]*\w", text.partition("?")[0].rpartition("://")[2]):
            uses.guess(request_name(URL.name), line)

    def _call(self, source: str, verb: str, base: str, url: str, line: int) -> None:
        self.clues.append(EndpointFact(RemoteCall(verb, Text.of(base), Text.of(url)), source, line))

    def _event(self, is_published: bool, topic: str, source: str, line: int) -> None:
        if re.fullmatch(r"[\w.-]+", topic):
            self.clues.append(EndpointFact(Message(Text.of(topic), is_published), source, line))

    def _text(self, site: Site, node: Node, steps: int = _MOST_STEPS) -> str:
        match node if steps else None:
            case tree.Constant():
                return site.text(node)
            case tree.Operation([sign, *_], terms) if sign not in tree.COMPARISONS and len(terms) <= _MOST_STEPS:
                return "".join(self._text(site, each, steps // 2) for each in terms)
            case tree.Name(name) if local := next(
                filter(None, (it.locals.get(name) for it in site.frame.outwards())), None
            ):
                return self._text(site, local.value, steps - 1) if local.value else HOLE
            case tree.Name() | tree.Select():
                return _configured(site.text(node))
            case tree.Lambda(body=body):  # one that is handed a URI builder
                return self._text(site, body, steps - 1)
            case tree.Call() as call:
                return self._result(site, tree.receiver(call), _name(call), call.arguments, steps - 1)
        return HOLE

    def _result(self, site: Site, before: Node | None, name: str, arguments: Sequence[Node], steps: int) -> str:
        def text(node: Node) -> str:
            return self._text(site, node, steps // 2 if name.startswith("format") else steps)

        if name in ("format", "formatted") and (parts := [before, *arguments] if name == "formatted" else arguments):
            values = iter(parts[1:_MOST_STEPS])
            return _FORMATTED.sub(
                lambda _: text(it) if (it := next(values, None)) else HOLE, text(parts[0] or tree.UNREAD)
            )
        if arguments and (
            name in _URL_MAKERS or (before and dotted_name(before) == "RequestEntity" and name != "method")
        ):
            return text(arguments[0])
        if name == "path" and before and arguments:
            return (text(before) if type(before) is tree.Call else "") + text(arguments[0])
        return text(before) if before and _URL_KEEPERS.fullmatch(name) else HOLE


def _configured(text: str) -> str:
    """A property is not looked up, but its default is taken."""
    return _PLACEHOLDER.sub(lambda found: HOLE if found[1] is None else found[1], text)


def _name(call: tree.Call) -> str:
    return tree.last_name(call.callee)


def _verb(arguments: Sequence[Node], method: str = "method") -> str:
    """Of `get()`, or of `method(HttpMethod.GET)`."""
    named = dotted_name(arguments[0]).rpartition(".")[2] if arguments and method == "method" else method.upper()
    return named if named in VERBS else ""
