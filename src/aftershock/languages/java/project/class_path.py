"""Which modules of a Maven or Gradle build may be on which others' class path.

Build files are searched, never run, and we err towards too many. A module may depend on each one whose folder or
artifact its build files so much as mention, and on all of them if those files compute what they depend on.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Final

_BUILD: Final = re.compile(r"(?:(.*)/)?(?:pom\.xml|build\.gradle(?:\.kts)?)")
_SETTINGS: Final = re.compile(r"(^|/)settings\.gradle(\.kts)?$")
_SHARED: Final = re.compile(r"\.gradle(\.kts)?$|\.versions\.toml$|(^|/)(buildSrc|build-logic)/.*\.(kt|groovy|java)$")
_ONLY_LISTS: Final = re.compile(r"<!--.*?-->|<(modules|dependencyManagement)>.*?</\1>", re.DOTALL)
_OWN_ARTIFACT: Final = re.compile(r"<parent>.*?</parent>|<artifactId>\s*([^<\s]+)", re.DOTALL)
_COMPUTED: Final = re.compile(
    r"""<artifactId>[^<]*\$ | \b(?:project|findProject)\b\s*\((?!\s*(?:path\s*[:=]\s*)?["'][^"'$]*["']\s*[,)])
    | \b(?:subprojects|allprojects|childProjects|get(?:Sub|All|Child)[pP]rojects)\b(?!\s*\{)""",
    re.VERBOSE,
)
_RENAMES: Final = re.compile(
    r"\bprojectDir\b|(?<!rootProject)\.name\s*=[^=]|\bsetName\b|[bB]uildFileName|\bsubstitute\b"
)
_PATH: Final = re.compile(r"(?:\.\.|\})[/\\][^<\s]*")
_WORD: Final = re.compile(r"[\w-]+")


def dependants(modules: Collection[str], paths: Sequence[str], read: Callable[[str], bytes]) -> Mapping[str, set[str]]:
    """For each module, those that may depend on it directly. A module is a folder."""
    texts: dict[str, str] = defaultdict(str)
    shared, is_renamed = "", False
    for path in paths:
        if (build := _BUILD.fullmatch(path)) or _SHARED.search(path):
            text = _ONLY_LISTS.sub("", read(path).decode(errors="replace"))
            if build:
                texts[build[1] or ""] += f"{text}\n"
            elif _SETTINGS.search(path):
                is_renamed |= bool(_RENAMES.search(text))
            else:
                shared += f"{text}\n"

    every = {*modules, *texts}
    by_folder: dict[str, set[str]] = defaultdict(set)
    by_artifact: dict[str, set[str]] = defaultdict(set)
    for module in every:
        artifact = next(filter(None, _OWN_ARTIFACT.findall(texts.get(module, ""))), "")
        is_renamed |= "$" in artifact
        folder = module.rpartition("/")[2]
        for named, name in ((by_folder, folder), (by_artifact, artifact or folder)):
            for word in _WORD.findall(name)[-1:]:
                named[_plain(word)].add(module)

    def needs(text: str) -> set[str]:
        if is_renamed or _COMPUTED.search(text):
            return every
        places = " ".join(_PATH.findall(text)) if _is_maven(text) else text  # Gradle names a project by its folder
        searches = ((by_artifact, text), (by_folder, places))
        return {it for named, part in searches for word in _WORD.findall(part) for it in named.get(_plain(word), ())}

    common, own = needs(shared), {folder: needs(text) for folder, text in texts.items()}
    found: dict[str, set[str]] = defaultdict(set)
    for module in every:
        # It inherits what the folders above it depend on. A build of another kind may depend on anything.
        above = {each for each in every if not each or module.startswith(f"{each}/")}
        is_built = module in texts or any(not _is_maven(texts[each]) for each in above & texts.keys())
        for each in (common | above | own.get(module, set())) if is_built else every:
            found[each].add(module)
    return found


def _is_maven(text: str) -> bool:
    """Whether a folder's build files are a POM alone."""
    return text.lstrip("\ufeff \t\r\n").startswith("<") and text.rstrip().endswith("</project>")


def _plain(name: str) -> str:
    """`order-api` and `orderApi` name one project."""
    return re.sub(r"[-_]", "", name).lower()
