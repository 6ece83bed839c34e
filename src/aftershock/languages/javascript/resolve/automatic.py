"""What a name means that a file neither binds nor imports, where Nuxt or a bundler's plugin imports it.

The build finds such names by folder. Which names a file exports is only searched for here, and the linker has the
last word.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Final, NamedTuple

from aftershock.languages.javascript.project.constants import member, possible
from aftershock.languages.javascript.project.layout import SUFFIXES, Layout, glob_pattern
from aftershock.languages.javascript.resolve.bundlers import NUXT, VITE, Bundlers
from aftershock.languages.protocol import AMBIENT, EXTERNAL
from aftershock.model.graph.traversal import breadth_first
from aftershock.model.paths import basename, dirname, is_within, join, path_in

_EXPORT: Final = re.compile(
    r"""^[ \t]*export\s++(?: (?P<default>default)\b | \*\s*from\s*["'](?P<all>[^"'\n]++)
    | (?:type\s++|const\s++)?\{(?P<names>[^{}]*+)\}
    | (?:(?:declare|async|abstract|const|let|var|class|enum|type|interface|function)\b[\s*]*+)++(?P<name>[\w$]++) )""",
    re.VERBOSE | re.MULTILINE,
)
_WORD: Final = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Za-z][a-z\d]*|\d+")
_SUPPLIED: Final = re.compile(
    r"""(shallow|custom|trigger|to|is)?(Refs?|Reactive|Readonly|Raw|Value|Proxy) | ref|reactive|readonly|computed
    | unref|h|markRaw|nextTick|provide|inject|withDefaults|effectScope|getCurrent(Instance|Scope)|resolveComponent
    | storeToRefs | watch(Post|Sync)?(Effect)? | define[A-Z]\w+
    | on(Before\w+|Mounted|Unmounted|Updated|(De)?[aA]ctivated|ScopeDispose)
    | \$fetch|navigateTo|(create|show|clear)Error|abortNavigation|(refresh|clear)Nuxt\w+|callOnce|eventHandler
    | (get|set|read|send|delete)(Query|Body|Cookie|Redirect|RouterParams?|Validated\w+|(Request|Response)?Headers?)
    | use((Lazy)?(AsyncData|Fetch)|Route|Router|State|Cookie|Head|SeoMeta|Nuxt\w+|(App|Runtime)Config|Request\w+|Error
        |Attrs|Slots|Id|Model|TemplateRef|Storage|I18n|Locale\w*|ColorMode)
    | Nuxt[A-Z]\w* | ClientOnly | Router(Link|View)""",
    re.VERBOSE,
)
"""What the framework imports of its own."""
_BY_MODULE: Final = {
    "vueuse": r"(use|on|ref|watch|computed|reactive|create|try)[A-Z]\w*|whenever|until",
    "@nuxt/ui": r"use(Toast|Overlay|Modal|Slideover|Shortcuts|Kbd|FormField)|U[A-Z]\w*",
    "vuetify": r"use(Display|Theme|Date|GoTo|Layout|Rtl|Defaults)|V[A-Z]\w*",
    "auth": r"use(Auth|AuthState|UserSession)",
    "primevue": r"use(Toast|Confirm|Dialog)",
}


class _Names(NamedTuple):
    files: dict[str, str]
    supplied: tuple[str, ...]
    """Patterns for the names that may come from libraries."""


class AutomaticImports:
    def __init__(self, layout: Layout, bundlers: Bundlers, resolve: Callable[[str, str], str]) -> None:
        self._layout, self._bundlers, self._resolve = layout, bundlers, resolve
        self._tables, self._table = cache(self._tables_of), cache(self._read)

    def resolve(self, folder: str, name: str) -> str:
        tables = self._tables(folder)
        if found := next((it.files[name] for it in tables if name in it.files), ""):
            return found
        is_supplied = tables and (not name or _SUPPLIED.fullmatch(name))
        return AMBIENT if is_supplied or any(re.fullmatch(p, name) for it in tables for p in it.supplied) else EXTERNAL

    def _tables_of(self, folder: str) -> list[_Names]:
        layout = self._layout
        if configs := [layout.find(it, *NUXT) for it in layout.holders(folder, *NUXT)]:
            is_server = "server" in path_in(folder, dirname(configs[0])).split("/")[:2]
            return [self._table(it, is_server) for it in breadth_first(configs, self._layers)]
        configs = [layout.find(it, *VITE) for it in layout.holders(folder, *VITE)[:1]]
        return [self._table(it, False) for it in configs if re.search("unplugin-(auto|vue-comp)", layout.text(it))]

    def _layers(self, path: str) -> list[str]:
        layout, root = self._layout, dirname(path)
        folders = [join(root, it) for it in possible(member(self._bundlers.configuration(path), "extends"), str)]
        folders += sorted(it for it in layout.folders if it and dirname(it) == join(root, "layers"))
        return [found for it in folders if (found := layout.find(it, *NUXT))]

    def _read(self, path: str, is_server: bool) -> _Names:
        entries = self._of_nuxt(path, is_server) if path.endswith(NUXT) else self._of_plugins(path)
        text = self._layout.text(path)
        return _Names(dict(reversed([*entries])), tuple(it for word, it in _BY_MODULE.items() if word in text))

    def _of_nuxt(self, path: str, is_server: bool) -> Iterator[tuple[str, str]]:
        config, root, source = self._bundlers.configuration(path), dirname(path), self._bundlers.source_folder(path)

        def place(given: str) -> str:
            alias, _, rest = given.partition("/")
            start = {"~": source, "@": source, "~~": root, "@@": root}.get(alias)
            return self._bundlers.place(source, given) if start is None else join(start, rest)

        shared = [join(root, "shared/utils"), join(root, "shared/types")]
        if is_server:
            yield from self._exports([join(root, "server/utils/**"), join(source, "server/utils/**"), *shared])
            return
        folders = ["composables", "utils", *possible(member(config, "imports", "dirs"), str)]
        if "pinia" in self._layout.text(path):
            folders += possible(member(config, "pinia", "storesDirs"), str) or ["stores"]
        yield from self._exports([*map(place, folders), *shared])
        given = member(config, "components")
        given = member(given, "dirs") or given
        options = [*possible(given, dict), *({"path": it} for it in (*possible(given, str), "components"))]
        for each in (it for it in options if isinstance(it.get("path"), str)):
            folder, prefix = place(each["path"]), "".join(possible(each.get("prefix"), str))
            for file in self._components(folder):
                below = path_in(dirname(file), folder) if dirname(file) != folder else ""
                below = re.sub(r"^global\b", "", below) if each.get("pathPrefix") is not False else ""
                name = _component_name(file, f"{prefix}/{below}")
                yield from ((name, file), (f"Lazy{name}", file))

    def _of_plugins(self, path: str) -> Iterator[tuple[str, str]]:
        """`unplugin-auto-import` and `unplugin-vue-components` both have `dirs`."""
        config = self._bundlers.configuration(path)
        options = (it for each in possible(config, dict) for it in possible(each.get("plugins"), dict))
        folders = [
            self._bundlers.place(dirname(path), it) for each in options for it in possible(each.get("dirs"), str)
        ]
        yield from self._exports(folders)
        for folder in (*folders, join(dirname(path), "src/components")):
            yield from ((_component_name(file, ""), file) for file in self._components(folder))

    def _components(self, folder: str) -> list[str]:
        return [it for it in self._layout.ordered if it.endswith((".vue", ".tsx", ".jsx")) and is_within(it, folder)]

    def _exports(self, places: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each place is a folder, whose own files count, or a pattern."""
        for place in places:
            fits, start = glob_pattern(place).fullmatch, re.split("[*{]", place)[0]
            for path in self._layout.ordered:
                if path.startswith(start) and path.endswith(SUFFIXES) and (dirname(path) == place or fits(path)):
                    yield from ((name, path) for name in self._names(path))

    def _names(self, path: str) -> Iterator[str]:
        def passed_on(file: str) -> list[str]:
            return [self._resolve(file, it["all"]) for it in _EXPORT.finditer(self._layout.text(file)) if it["all"]]

        for file in breadth_first([path], passed_on):
            for found in _EXPORT.finditer(self._layout.text(file)):
                if found["default"] and file == path:
                    name = _component_name(path, "")
                    yield name[:1].lower() + name[1:]
                yield from re.findall(r"([\w$]++)\s*+(?:,|$)", found["name"] or found["names"] or "")


def _component_name(path: str, prefix: str) -> str:
    """The words of the prefix and of the file's name, without those that the one ends and the other starts with."""
    stem, before = basename(path).partition(".")[0], _WORD.findall(prefix)
    if stem.lower() == "index":
        stem = "" if before else basename(dirname(path))
    own = _WORD.findall(stem)
    lower, first = [it.lower() for it in before], [it.lower() for it in own]
    start = next((at for at in range(len(before)) if first[: len(before) - at] == lower[at:]), len(before))
    return "".join(word[0].upper() + word[1:] for word in (*before[:start], *own))
