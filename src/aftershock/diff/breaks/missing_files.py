"""Why what the repository lacks may be there when the code runs: it is generated, compiled, linked or installed."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, cached_property
from typing import Final

from aftershock import languages
from aftershock.diff.breaks.delta import MANIFEST, Delta
from aftershock.diff.breaks.references import only_declares
from aftershock.index import files
from aftershock.languages.common.syntax.caveats import CERTAIN, MODULES, RULED_OUT, Doubt
from aftershock.languages.protocol import EXTERNAL, ORPHAN
from aftershock.model.change import Break
from aftershock.model.graph import module_id
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import basename, dirname, is_within
from aftershock.model.samples import Sample, is_sample

_BUILD_FILE: Final = re.compile(
    r"""(^|/)( (make|just|task)file[^/]* | [^/]*\.config\.[^/]* | cmakelists\.txt
    | ([^/]*[-_.])?(build|(code)?gen(erate)?)([-_.][^/]*)? )$""",
    re.VERBOSE | re.IGNORECASE,
)
_LARGEST_BUILD_FILE: Final = 256 * 1024
_STANDS_IN: Final = re.compile(r"\.(so|pyd|pyi|proto|in|tmpl|template|j2|example|sample|dist)$")
"""What a module may be made from, or be compiled to."""
_COMPANION: Final = re.compile(r"\.(css|s[ac]ss|less|html|md|txt|snap|png|svg|stories\.\w+)$")
"""What lies beside a module under its stem, and does not replace it."""
_TEMPLATE: Final = re.compile(r"\.(example|sample|template|dist)\b[^/]*$")
_COMPILED: Final = (".c", ".cc", ".cpp", ".rs", ".pyx", ".f90", ".zig")
_GENERATED_ENDINGS: Final = ("", ".pb", ".gen", "_gen", "_generated", "_templ", "_string", "_mock")
_NEAR_MISS: Final = 0.8
"""How alike two names are, by `difflib`, if one letter in four or five is wrong."""


class MissingFiles:
    def __init__(self, delta: Delta) -> None:
        self._delta, self._head, self._untracked = delta, delta.head, delta.untracked
        self._tree = delta.head.revision.tree
        self.about_module = cache(self._about_module)
        self._required = cache(self._requirements)
        self._near = cache(self._near_misses)

    def _about_module(self, path: str, specifier: str) -> Doubt:
        if self._head.target(path, specifier) == EXTERNAL:
            return RULED_OUT
        package, place = self._place(path, specifier)
        suffix = posixpath.splitext(path)[1]
        for each in (place + suffix, f"{place}/{stem_of(specifier)}{suffix}") if place else ():
            if self._untracked.is_ignored(each, at_base=True):
                return RULED_OUT
            if self._untracked.is_ignored(each):
                return f"a build writes {place}, which git now ignores"
        return next(self._suppliers(path, specifier, package, place), CERTAIN)

    def _suppliers(self, path: str, specifier: str, package: str, place: str) -> Iterator[str]:
        stem, words = _file_stem(place) or stem_of(specifier), re.split(r"[./]", specifier)
        for link in self._untracked.links:
            if _file_stem(link) in words:
                yield f"the link or submodule {link} supplies it"
        for other in self._by_stem.get(stem, ()):
            is_variant = other.startswith(f"{place}.") and not _COMPANION.search(other)
            is_beside = dirname(other) == dirname(place)
            if (
                place
                and (is_variant or (is_beside and _TEMPLATE.search(other)))
                and not self._head.linked.is_test(other)
            ):
                yield f"the build makes it from {other}"
        if package and not specifier.startswith(".") and self.is_required(path, specifier):
            yield f"the installed {words[0]} is meant, and not {package}"
        for home in (package,) if specifier.startswith(".") else (package, path):
            for made in self._delta.after.caveats(home).dynamic_names:
                if made.holder == MODULES:
                    yield f"it comes from what {home}:{made.line} adds to the import system"
        named = re.compile(rf"""/{re.escape(stem)}\.\w|["'`]{re.escape(specifier)}["'`]|\w\.{re.escape(stem)}["']""")
        for build, text in self._builds.items():
            is_another_project = MANIFEST.search(build) and not path.startswith(build.rpartition("/")[0])
            if not is_another_project and named.search(text):
                yield f"the build makes it, as {build} suggests"
        if stem.startswith("_") and package and any(each.endswith(_COMPILED) for each in self._tree.files):
            yield "it is a compiled extension"

    def _place(self, path: str, specifier: str) -> tuple[str, str]:
        """The nearest module above a missing one, and where the first that is missing would be; each "" if unknown."""
        if "/" in specifier:
            place = posixpath.normpath(posixpath.join(dirname(path), specifier))
            return "", place if specifier.startswith(".") else ""
        dotted = specifier.lstrip(".")
        dots, names = specifier.removesuffix(dotted), dotted.split(".")
        for count in range(len(names) - 1, -bool(dots), -1):
            package = self._head.target(path, dots + ".".join(names[:count]))
            if package not in (EXTERNAL, ORPHAN):
                return package, posixpath.join(dirname(package), names[count])
        return "", ""

    def about_folder(self, path: str, folder: str) -> Doubt:
        """For a package that a compiler reads whole."""
        samples = [posixpath.join(folder, f"x{each}{posixpath.splitext(path)[1]}") for each in _GENERATED_ENDINGS]
        if self._untracked.is_ignored(samples[0], at_base=True):
            return RULED_OUT
        if any(map(self._untracked.is_ignored, samples)):
            return "a build writes it, in a file that git ignores"
        for link in self._untracked.links:
            if is_within(folder, link) or dirname(link) == folder:
                return f"the link or submodule {link} supplies it"
        return CERTAIN

    def about_twins(self, module: str, name: str) -> Doubt:
        """A file of the same stem may be the one that is meant: its types, its compiled form, or a platform's."""
        linked, folder = self._head.linked, dirname(module)
        for twin in self._by_stem.get(_file_stem(module), ()):
            if twin == module or dirname(twin) != folder:
                continue
            if _stands_in(twin):
                return f"{twin} supplies it"
            is_alike = twin in linked.files and linked.semantics(twin) is linked.semantics(module)
            if is_alike and not linked.is_test(twin) and not linked.exported(twin, name).missing:
                return RULED_OUT
        return CERTAIN

    def about_package(self, path: str, specifier: str) -> Doubt:
        """For an import that passes for an outside package's. It is in doubt if it nearly names one of our modules."""
        head, base = self._head, self._delta.base
        if specifier in self._old_specifiers:
            return RULED_OUT
        if base.linked.configuration != head.linked.configuration and base.target(path, specifier) == ORPHAN:
            return "a build writes it, as the change's configuration now allows"
        words = re.split(r"([./])", specifier)
        if not words[0] or self.is_declared(specifier):
            return RULED_OUT
        for place in (0, len(words) - 1):
            for other in self._near(words[place]):
                meant = "".join((*words[:place], other, *words[place + 1 :]))
                if head.target(path, meant) in head.linked.files:
                    return f"it is installed or generated, and {meant} was not meant"
        return RULED_OUT

    def is_declared(self, specifier: str) -> bool:
        """Whether a manifest spells the name of the package that a specifier starts with."""
        name = re.match(r"@[\w.-]+/[\w.-]+|[\w-]+", specifier)
        return name is not None and _plain(name[0]) in self._manifests

    def is_required(self, path: str, specifier: str) -> bool:
        """Whether a specifier starts with an outside package's name, which a module of ours may merely share."""
        return _plain(specifier.partition(".")[0]) in self._required(languages.language_name(path) or "")

    def _requirements(self, language: str) -> set[str]:
        manifests = sorted(filter(MANIFEST.search, self._tree.files))
        found = {_plain(name) for name, _ in languages.load(language).requirements(manifests, self._tree.read)}
        sample = next(path for path in self._head.linked.files if languages.language_name(path) == language)
        return found - {_plain(each.distribution) for each in self._head.revision.project(sample).offered()}

    def _near_misses(self, word: str) -> list[str]:
        return [each for each in get_close_matches(word, self._stems, 3, _NEAR_MISS) if each.strip("_") != word]

    @cached_property
    def _old_specifiers(self) -> set[str]:
        return {specifier for record in self._delta.base.linked.files.values() for specifier in record.targets}

    @cached_property
    def _stems(self) -> list[str]:
        return sorted({_file_stem(part) for path in self._head.linked.files for part in path.split("/")})

    @cached_property
    def _by_stem(self) -> Mapping[str, Sequence[str]]:
        return grouped((_file_stem(path), path) for path in sorted(self._tree.files))

    @cached_property
    def _manifests(self) -> set[str]:
        """Their words, also without what a distribution's name may add, as in `python-dateutil` and `PyYAML`."""
        text = _plain("\n".join(self._texts(sorted(filter(MANIFEST.search, self._tree.files))).values()))
        words = {*re.findall(r"@[\w.]+/[\w.]+|\w+", text)}
        return words | {part.removeprefix("py") for word in words for part in word.split("_")}

    @cached_property
    def _builds(self) -> Mapping[str, str]:
        """The files that may say how a module is generated, aliased or declared."""
        linked = self._head.linked
        paths = (path for path in self._tree.files if MANIFEST.search(path) or _BUILD_FILE.search(path))
        builds = {path for path in paths if path not in linked.files or linked.is_auxiliary(path)}
        return self._texts(sorted({*builds, *filter(only_declares, self._tree.files)}))

    def _texts(self, paths: list[str]) -> dict[str, str]:
        found = self._tree.read_many(paths, _LARGEST_BUILD_FILE)
        return {path: text.decode(errors="replace") for path, text in found if text}


def in_manifests(delta: Delta) -> Iterator[Break]:
    """The entry points and programs that a manifest names, and that are not there."""
    before, after = (side.revision.tree.files for side in (delta.base, delta.head))
    if not any(it not in after or MANIFEST.search(it) for it, _ in before.items() ^ after.items()):
        return
    for find in filter(None, (languages.load(name).named_files for name in languages.SUFFIXES)):
        absent = [it for it in find(sorted(after), delta.head.text) if not it.found]
        old = [*find(sorted(before), delta.base.text)] if absent else []
        meant = {(it.manifest, it.path): it.found for it in old}
        for it in absent:
            if delta.head.revision.is_ignored(it.manifest) or is_sample(it.manifest, *Sample):
                continue
            new = (path for path in after.keys() - before.keys() if is_within(path, dirname(it.manifest)))
            heirs = sorted(path for path in new if _file_stem(path) == _file_stem(it.path))
            built = (path for path in heirs if posixpath.splitext(path)[1] != posixpath.splitext(it.path)[1])
            doubt = next((f"a build makes it from {path}" for path in built), "a build writes it" * it.may_be_built)
            if was := meant.get((it.manifest, it.path)):
                doubt = doubt or ("" if was.startswith(it.path) else f"a build makes {it.path} from other source")
                yield from delta.loss(module_id(it.manifest), module_id(was), it.line, doubt)
            elif was is None and not it.may_be_built and any(dirname(path) == dirname(it.path) for path in after):
                worked = [
                    each.found == each.path for each in old if (each.manifest, each.role) == (it.manifest, it.role)
                ]
                if all(worked) and (worked or it.role.startswith("script")):
                    reason = f"names {it.path} as its {it.role}, which does not exist"
                    yield Break(
                        module_id(it.manifest),
                        it.path,
                        it.line,
                        reason,
                        doubt=doubt or "a build writes it" * (not worked),
                    )


def stem_of(specifier: str) -> str:
    """The name of the module that a specifier ends with."""
    return _file_stem(specifier.rstrip("/")) if "/" in specifier else specifier.rpartition(".")[2]


def _file_stem(path: str) -> str:
    return basename(path).partition(".")[0]


def _stands_in(path: str) -> bool:
    return bool(_STANDS_IN.search(path)) or (files.is_unread_source(path) and not files.is_source(path))


def _plain(name: str) -> str:
    return name.lower().replace("-", "_")
