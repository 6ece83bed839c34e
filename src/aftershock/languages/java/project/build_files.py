"""What the readers of Maven's and Gradle's files share. Those files are searched as text, and never evaluated."""

import re
from typing import Final

POM: Final = "pom.xml"
GRADLE_BUILDS: Final = ("build.gradle.kts", "build.gradle")
GRADLE_SETTINGS: Final = ("settings.gradle.kts", "settings.gradle")
BUILD_FILES: Final = (POM, *GRADLE_BUILDS)
SOURCE_ROOT: Final = re.compile(r"(?:(?P<module>.*?)/)??src/(?P<source_set>[^/]+)/java[^/]*/", re.DOTALL)
PROFILES: Final = re.compile(r"<profiles>.*</profiles>", re.DOTALL)
"""Up to the last end tag, since a plugin's configuration may have an element of this name too."""

_COMMENT: Final = re.compile(r"<!--.*?-->", re.DOTALL)


def without(pom: str, *names: str) -> str:
    """Without its comments, and without the elements of these names."""
    return re.sub(rf"(?s)<({'|'.join(names)})>.*?</\1>", "", _COMMENT.sub("", pom))


def elements(pom: str, name: str) -> list[str]:
    return re.findall(rf"(?s)<{name}>.*?</{name}>", pom)


def artifacts(pom: str) -> list[str]:
    return re.findall(r"<artifactId>\s*([^<\s]+)", pom)


def own_artifact(pom: str) -> str:
    return "".join(artifacts(without(pom, "parent"))[:1])


def parent_artifact(pom: str) -> str:
    return "".join(artifacts("".join(elements(pom, "parent")))[:1])


def plain(name: str) -> str:
    """`order-api` and `orderApi` name one Gradle project."""
    return re.sub(r"[-_]", "", name).lower()
