"""The libraries and plugins that Maven's and Gradle's files list, as `group:artifact`.

One file may hold the version of what another declares. Each file's inventory has all that it gives a version to.
"""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Final, NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from aftershock.languages.common.project.files import Files
from aftershock.languages.common.project.packages import PINNED, Inventory, rows, table
from aftershock.languages.java.project.build_files import BUILD_FILES, GRADLE_BUILDS, POM
from aftershock.model.paths import ancestors, basename, dirname, is_within, join

_PROPERTIES: Final = "gradle.properties"
_VARIABLE: Final = re.compile(r"""\$\{(?:[\w.]*[(\[]["'])?([\w.-]++)(?:["'][)\]])?\}|\$(\w+)""")
_ASSIGNMENT: Final = re.compile(
    r"""\s*+(?:(?:def|va[lr])\s++|ext\.|(?:set\(|extra\[)["'])?([\w.-]++)["']?\]?\s*+[=,]\s*+["']?(\d[\w.+-]*+)["')]*\s*$"""
)
_COORDINATES: Final = re.compile(
    r"""["'](?P<group>[\w.-]++):(?P<name>[a-zA-Z][\w.-]*+)(?::(?P<version>(?:\$\{[^}]*+\}|[^"'])++))?["']
    | \bgroup\s*+[:=]\s*+["'](?P<group2>[\w.-]++)["']\s*+,\s*+name\s*+[:=]\s*+["'](?P<name2>[\w.-]++)["']
      (?:\s*+,\s*+version\s*+[:=]\s*+["'](?P<version2>[^"']++)["'])?
    | \bid[\s(]*+["'](?P<plugin>[\w.-]++)["'][\s)]*+version[\s(]*+["'](?P<version3>[^"']++)["']""",
    re.VERBOSE,
)
_COMPILED_AGAINST: Final = re.compile(r"test|provided|\w*([iI]mplementation|[aA]pi|[cC]ompile(Only)?)")
_SHIPPED: Final = ("compile", "provided", "runtime", "system", "implementation", "api", "runtimeOnly")


class _Entry(NamedTuple):
    name: str
    version: str
    """As it is written, so perhaps with variables."""
    scope: str
    detail: str = ""


class _Build(NamedTuple):
    entries: Sequence[_Entry] = ()
    variables: Mapping[str, str] = {}
    rest: str = ""


def read(files: Files, path: str) -> Inventory | None:
    name = basename(path)
    if name.endswith(".lockfile"):
        return _lock(files, path)
    if name.endswith(".versions.toml"):
        return _catalog(files, path)
    if name not in (*BUILD_FILES, _PROPERTIES):
        return None
    found, own = Inventory(dirname(path)), _build(files, path)
    kin = (POM,) if name == POM else (_PROPERTIES, *GRADLE_BUILDS)
    variables: dict[str, str] = {}
    for above in (join(folder, it) for folder in reversed([*ancestors(found.folder)]) for it in kin):
        variables |= _readable(files, above).variables
    managed = {it.name: it.version for it in own.entries if it.scope == PINNED}
    used, texts = set(), []
    for other in (it for it in files.named(*kin) if is_within(it, found.folder)):
        build = own if other == path else _readable(files, other)
        texts.append(build.rest)
        for entry in build.entries:
            version = entry.version or managed.get(entry.name, "")
            names = {"".join(it) for it in _VARIABLE.findall(version)} & own.variables.keys()
            if other == path or names or version != entry.version:
                used |= names
                _add(found, entry._replace(version=_filled(version, variables | {**build.variables})), dirname(other))
    used = {name for name in used if not any(name in text for text in texts)}  # or it has another use too
    found.settings = own.rest, {name: value for name, value in own.variables.items() if name not in used}
    return found


def requirements(paths: Sequence[str], content: Callable[[str], bytes]) -> Iterator[tuple[str, str]]:
    """By artifact id."""
    files = Files(paths, content)
    for path in files.named(*BUILD_FILES):
        yield from ((it.name.partition(":")[2], path) for it in _readable(files, path).entries if it.scope in _SHIPPED)


def _add(found: Inventory, entry: _Entry, folder: str) -> None:
    found.add(entry.name, entry.version, f"{entry.scope} {entry.detail}", [folder])
    if entry.scope != PINNED and not _COMPILED_AGAINST.fullmatch(entry.scope):
        found.tools.add(entry.name)


def _filled(text: str, variables: Mapping[str, str]) -> str:
    for _ in range(3):  # one may be defined by another
        text = _VARIABLE.sub(lambda it: variables.get(it[1] or it[2], it[0]), text)[:200]
    return text


def _readable(files: Files, path: str) -> _Build:
    try:
        return _build(files, path) if path in files.paths else _Build()
    except (ValueError, RecursionError):
        return _Build()


def _build(files: Files, path: str) -> _Build:
    return _pom(files.text(path)) if basename(path) == POM else _script(files.text(path))


@lru_cache(maxsize=256)
def _pom(text: str) -> _Build:
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        raise ValueError("it is no XML") from error
    entries, variables = [], {}

    def visit(element: Element, above: tuple[str, ...]) -> str:
        """Gives what is left of it."""
        tag, value = element.tag.rpartition("}")[2], (element.text or "").strip()
        if above == ("project", "properties"):
            variables[tag] = value
            return ""
        fields = {it.tag.rpartition("}")[2]: (it.text or "").strip() for it in element}
        is_entry = "artifactId" in fields and tag not in ("project", "exclusion")
        kept = (it for it in element if not (is_entry and it.tag.rpartition("}")[2] == "version"))
        inner = "".join([visit(it, (*above, tag)) for it in kept])
        if is_entry:
            scope = fields.get("scope") or "compile" if tag == "dependency" and "plugin" not in above else tag
            scope = PINNED if "dependencyManagement" in above and scope != "import" else scope
            name = f"{fields.get('groupId', 'org.apache.maven.plugins')}:{fields['artifactId']}"
            entries.append(_Entry(name, fields.get("version", ""), scope, f"{above} {inner}"))
        is_left = (value or inner or tag not in ("dependencies", "properties")) and tag != "dependency"
        return f"<{tag} {element.attrib}>{value}{inner}</>" if is_left else ""

    rest = visit(root, ())
    return _Build(entries, variables, rest)


def _script(text: str) -> _Build:
    """A line that does nothing but declare a library leaves nothing in the rest."""
    entries, variables, rest, scope = [], {}, [], ""
    for line in text.splitlines():
        line = re.split(r"(?:^|\s)(?://|#)", line)[0]
        if (assignment := _ASSIGNMENT.match(line)) and assignment[1] not in variables:
            variables[assignment[1]] = assignment[2]
            continue
        words = re.findall(r"\w+|[^\s\w(),]", _COORDINATES.sub("", line))
        scope = (
            " ".join(words).strip("{} ").rpartition("{ ")[2] if words else scope
        )  # a list may go on in the next line
        for it in (found := [*_COORDINATES.finditer(line)]):
            name = it["plugin"] or f"{it['group'] or it['group2']}:{it['name'] or it['name2']}"
            version = it["version"] or it["version2"] or it["version3"] or ""
            entries.append(_Entry(name, version, "plugin" if it["plugin"] else scope))
        rest += [] if found and len(words) < 2 else [_COORDINATES.sub("", line).strip()]
    return _Build(entries, variables, "\n".join(filter(None, rest)))


def _catalog(files: Files, path: str) -> Inventory:
    found, catalog = Inventory(dirname(dirname(path))), tomllib.loads(files.text(path))
    versions, used = table(catalog.pop("versions", None)), set()
    scopes: dict[str, list[tuple[str, str]]] = {}
    for build in (it for it in files.named(*GRADLE_BUILDS) if is_within(it, found.folder)):
        for scope, alias in re.findall(r"\b(\w++)[ (]++\w++\.([\w.]++)", files.text(build)):
            scopes.setdefault(alias, []).append((dirname(build), scope))
    for bundle, aliases in table(catalog.get("bundles")).items():
        for alias in rows(aliases):
            scopes.setdefault(_accessor(alias), []).extend(scopes.get(f"bundles.{_accessor(bundle)}", ()))
    for kind, default in (("libraries", PINNED), ("plugins", "plugin")):
        for alias, value in table(catalog.pop(kind, None)).items():
            if isinstance(value, dict):
                name = value.get("module") or value.get("id") or f"{value.get('group')}:{value.get('name')}"
                version = value.get("version", "")
            else:
                name, _, version = str(value).rpartition(":") if re.search(r":\d", str(value)) else (value, "", "")
            if reference := str(table(version).get("ref", "")):
                version = versions.get(reference, "")
                used.add(reference)
            version = " ".join(map(str, version.values())) if isinstance(version, dict) else str(version)
            for folder, scope in scopes.get(_accessor(alias)) or [(found.folder, default)]:
                _add(found, _Entry(str(name), version, scope, alias), folder)
    used -= {it for it in used if any(f"versions.{_accessor(it)}" in alias for alias in scopes)}
    found.settings = catalog, {name: version for name, version in versions.items() if name not in used}
    return found


def _accessor(alias: object) -> str:
    return re.sub(r"[-_]", ".", str(alias))


def _lock(files: Files, path: str) -> Inventory:
    found = Inventory(dirname(path).removesuffix("gradle/dependency-locks").rstrip("/"), is_lock=True)
    for line in map(str.strip, files.text(path).splitlines()):
        if line and not line.startswith(("#", "empty=")):
            coordinates, _, configurations = line.partition("=")
            group, artifact, version = coordinates.split(":")
            found.add(f"{group}:{artifact}", version, configurations)
    # The file does not say what needs what, so a library that the build does not ask for may serve any other.
    entries = (it for name in GRADLE_BUILDS for it in _readable(files, join(found.folder, name)).entries)
    declared = {it.name for it in entries if _COMPILED_AGAINST.fullmatch(it.scope)}
    found.tools = {package.name for package in found.details} - declared
    return found
