"""Java's files, tests and runners."""

import re

from aftershock.languages.common.project.tooling import Memoisation, Placement, Runner, Signs, Tooling, Widening


def _test_file(source: str, own: str, example: str) -> str:
    """Maven and Gradle look for a class's test in its own module, and it sees most from the class's package."""
    match = re.fullmatch(r"((?:.*?/)??)src/main/java[^/]*/(.*/)?([^/]+)\.java", source, re.DOTALL)
    if not match:
        return "" if example else f"{source.removesuffix('.java')}Test.java"
    module, package, name = match.groups("")
    if own.startswith(f"{module}src/"):
        return own
    return f"{module}src/test/java/{package}{name}{'Tests' if example.endswith('Tests.java') else 'Test'}.java"


TOOLING = Tooling(
    shares_footprints=True,
    runners={"maven": Runner(nothing=("--version",)), "gradle": Runner(nothing=("--version",))},
    browser_drivers=("org.openqa.selenium", "com.microsoft.playwright", "com.codeborne.selenide"),
    not_collected="that Surefire's includes and excludes pass over",
    placement=Placement(
        ruled=_test_file, affixes=("", "Test"), needs_affix=True, class_affixes=("Test(?=[A-Z])", "Tests?|Spec")
    ),
    signs=Signs(auxiliary=r"(^|/)src/jmh/"),
    used_from=(".kt", ".groovy", ".scala", ".clj", ".jsp"),
    packages_root=r"(^|/)src/main/java[^/]*/",
    widenings=(
        Widening(r"((?P<folder>.*?)/)?? src/(test|it|[^/]+Test|[^/]+-test)/resources/.*", tests_only=True),
        Widening(r"((?P<folder>.*?)/)?? src/[^/]+/resources/.*"),
        Widening(r"((?P<folder>.*?)/)?? (src/[^/]+/[^/]+/)? module-info\.java"),
        Widening(
            r"""((?P<folder>.*?)/)?? (
                pom\.xml | \.mvn/.* | (mvn|gradle)w(\.cmd|\.bat)? | lombok\.config | gradle\.(properties|lockfile)
              | gradle/((wrapper|dependency-locks)/.*|[^/]*\.(toml|xml|gradle|gradle\.kts)) | [^/]+\.gradle(\.kts)?
              | (buildSrc|build-logic)/.*(?<!\.md))""",
            is_build=True,
        ),
    ),
    memoisation=Memoisation(
        caches=(
            rb"\.(computeifabsent|putifabsent)\(",
            rb"if \((?:this\.)?(\w+) == null\)[^}]{0,400}?\b\1 = ",
            rb"if \(!(\w+)\.containskey\([^}]{0,400}?\b\1\.put\(",
            rb" = (\w+)\.get\([^;]*;\s*if \(\w+ [!=]= null\)(?s:.){0,400}?\b\1\.put\(",
        ),
        closures=(rb"(->)",),
    ),
    test_endings=("Test.java", "Tests.java", "TestCase.java", "IT.java"),
)
