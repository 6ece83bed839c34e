"""Which modules of a Maven or Gradle build may be on which others' class path.

Build files are searched, never run, and we err towards too many. A module may depend on each one whose folder or
artifact its build files so much as mention, and on all of them if those files compute what they depend on.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Final

from aftershock.languages.common.project.files import Files
from aftershock.languages.java.project.build_files import BUILD_FILES, GRADLE_SETTINGS, own_artifact, plain, without
from aftershock.model.paths import ancestors, basename, dirname

_SHARED: Final = re.compile(r"\.gradle(\.kts)?$|\.versions\.toml$|(^|/)(buildSrc|build-logic)/.*\.(kt|groovy|java)$")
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


def dependants(modules: Collection[str], files: Files) -> Mapping[str, set[str]]:
    """For each module, those that may depend on it directly. A module is a folder."""
    texts: dict[str, str] = defaultdict(str)
    shared, is_renamed = "", False
    for path in files.ordered:
        folder, _, name = path.rpartition("/")
        if name in BUILD_FILES or _SHARED.search(path):
            text = without(files.text(path), "modules", "dependencyManagement")  # which only list names
            if name in BUILD_FILES:
                texts[folder] += f"{text}\n"
            elif name in GRADLE_SETTINGS:
                is_renamed |= bool(_RENAMES.search(text))
            else:
                shared += f"{text}\n"

    every = {*modules, *texts}
    by_folder: dict[str, set[str]] = defaultdict(set)
    by_artifact: dict[str, set[str]] = defaultdict(set)
    for module in every:
        artifact = own_artifact(texts.get(module, ""))
        is_renamed |= "$" in artifact
        folder = basename(module)
        for named, name in ((by_folder, folder), (by_artifact, artifact or folder)):
            for word in _WORD.findall(name)[-1:]:
                named[plain(word)].add(module)

    def needs(text: str) -> set[str]:
        if is_renamed or _COMPUTED.search(text):
            return every
        places = " ".join(_PATH.findall(text)) if _is_maven(text) else text  # Gradle names a project by its folder
        searches = ((by_artifact, text), (by_folder, places))
        return {it for named, part in searches for word in _WORD.findall(part) for it in named.get(plain(word), ())}

    common, own = needs(shared), {folder: needs(text) for folder, text in texts.items()}
    found: dict[str, set[str]] = defaultdict(set)
    for module in every:
        # It inherits what the folders above it depend on. A build of another kind may depend on anything.
        above = every.intersection(ancestors(dirname(module)))
        is_built = module in texts or any(not _is_maven(texts[each]) for each in above & texts.keys())
        for each in (common | above | own.get(module, set())) if is_built else every:
            found[each].add(module)
    return found


def _is_maven(text: str) -> bool:
    """Whether a folder's build files are a POM alone."""
    return text.lstrip().startswith("<") and text.rstrip().endswith("</project>")
