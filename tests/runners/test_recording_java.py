"""What a run of the real Maven or Gradle leaves as footprints. JUnit and the plugins come from Debian's packages."""

import os

import pytest
from test_recording_go import recorded
from test_runners_java import REPOSITORY, SETUP, build, needs, newest, pom, surefire

from programs import program, search_path

MAIN, TESTS = "src/main/java/shop", "src/test/java/shop"
SHOP = {
    f"{MAIN}/Tax.java": """
        package shop;
        public class Tax {
            static final int BASE = base();
            static int kept;
            static int base() { return 20; }
            static int rate() { return BASE; }
            static int fee() { return 3; }
            static int once() { return kept > 0 ? kept : (kept = slow()); }
            static int slow() { return 1; }
            static int never() { return 0; }
            static int tangled(int n) {
                while (n > 9) n--;
                try {
                    switch (n) { case 1: return 1; case 2: return 2; case 3: return 4; }
                    return new StringBuilder(n > 5 ? "a" : "bb").length() / (n - 9);
                } catch (ArithmeticException e) {
                    return e.getStackTrace()[0].getLineNumber();
                }
            }
        }
    """,
    f"{MAIN}/Prices.java": "package shop;\ninterface Prices { int of(String name); }\n",
    f"{MAIN}/Unused.java": "package shop;\nclass Unused { void run() {} }\n",
    "src/main/resources/words.txt": "a\n",
}


def suite(name, more="", junit="org.junit.jupiter.api", **bodies):
    tests = "".join(f"@Test public void {test}() throws Exception {{ {body}; }}\n" for test, body in bodies.items())
    return {f"{TESTS}/{name}.java": f"package shop;\nimport {junit}.*;\npublic class {name} {{\n{more}\n{tests}}}\n"}


JUPITER = (
    suite(
        "ATest",
        "@Nested class Inner {\n@Test void inner() { Tax.once(); }\n}",
        rate="Tax.rate(); Prices prices = name -> 1",
        tangled="Assertions.assertEquals(19, Tax.tangled(12) + Tax.tangled(3))",
        words='getClass().getResourceAsStream("/words.txt").close()',
    )
    | suite(
        "BTest",
        "@Disabled @Test void off() {}",
        fee="Tax.fee(); Tax.once()",
        fails="Assertions.fail()",
        assumes="Assumptions.assumeTrue(false)",
    )
    | suite("CTest", spawns='new ProcessBuilder("git", "version").start().waitFor()')
)


@pytest.fixture
def maven(repo, tmp_path):
    program("mvn", SETUP)
    versions = {
        name: f"<version>{newest(f'org/apache/maven/plugins/maven-{name}-plugin')}</version>"
        for name in ("resources", "compiler", "surefire")
    }
    plugins = "".join(
        f"<plugin><artifactId>maven-{it}-plugin</artifactId>{versions[it]}</plugin>" for it in ("resources", "compiler")
    )
    level = "<maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>"
    mirror = f"<mirror><id>debian</id><mirrorOf>*</mirrorOf><url>{REPOSITORY.as_uri()}</url></mirror>"
    settings = tmp_path / "settings.xml"
    settings.write_text(
        f"<settings><localRepository>{tmp_path}/m2</localRepository><mirrors>{mirror}</mirrors></settings>"
    )

    def run(files, *arguments, configuration="", junit=("org.junit.jupiter", "junit-jupiter-engine")):
        body = f"<properties>{level}</properties>{needs(*junit, newest('/'.join(junit).replace('.', '/')))}"
        body += build(plugins + surefire(f"<runOrder>alphabetical</runOrder>{configuration}", versions["surefire"]))
        repo.commit(SHOP | files | {"pom.xml": pom("shop", body).replace(">pom<", ">jar<")})
        words = ("test", "--quiet", "-s", str(settings), "-gs", str(settings), *arguments)
        return recorded(repo.path, "java", "maven", ("mvn",), *words)

    return run


@pytest.fixture
def gradle(repo, tmp_path, monkeypatch):
    program("gradle", SETUP)
    newest("org/junit/jupiter/junit-jupiter-engine")
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], search_path()]))
    monkeypatch.setenv("GRADLE_USER_HOME", str(tmp_path / "g"))
    jars = "junit-jupiter-api junit-jupiter-engine junit-platform-commons junit-platform-engine junit-platform-launcher"
    files = ", ".join(f"'/usr/share/java/{name}.jar'" for name in (*jars.split(), "opentest4j", "apiguardian-api"))
    script = f"apply plugin: 'java'\ndependencies {{ testImplementation files({files}) }}\ntest.useJUnitPlatform()\n"
    order = "junit.jupiter.testclass.order.default=org.junit.jupiter.api.ClassOrderer$ClassName\n"

    def run(files):
        repo.commit(SHOP | files | {"build.gradle": script, "src/test/resources/junit-platform.properties": order})
        words = ("test", "--offline", "--no-daemon", "--configuration-cache")
        return recorded(repo.path, "java", "gradle", ("gradle",), *words)

    return run


def of_tax(footprint):
    return {name.removeprefix("Tax.") for name in footprint.entered if name.startswith("Tax.")} - {"<clinit>"}


@pytest.mark.parametrize("runner", ["maven", "gradle"])
def test_each_class_has_what_it_ran_and_what_earlier_ones_may_have_kept(request, runner):
    done, found = request.getfixturevalue(runner)(JUPITER)
    assert {name: (it.outcome, it.is_whole) for name, it in found.items()} == {
        **dict.fromkeys(["rate", "tangled", "words", "inner", "fee"], ("passed", True)),
        **dict.fromkeys(["off", "assumes"], ("skipped", False)),
        "fails": ("failed", True),
        "spawns": ("passed", False),
    }, done.stdout[-3000:] + done.stderr[-3000:]
    assert of_tax(found["inner"]) == of_tax(found["rate"]) == {"base", "rate", "tangled", "once", "slow"}
    assert of_tax(found["fee"]) == {"base", "fee", "once", "slow"}
    assert {path for path in found["fee"].loaded if MAIN in path} == {f"{MAIN}/Tax.java", f"{MAIN}/Unused.java"}
    assert "src/main/resources/words.txt" in found["words"].opened - found["fee"].opened


def test_junit_4_is_recorded_beside_the_projects_own_arguments(maven):
    files = suite("ATest", junit="org.junit", rate='Tax.rate(); Assert.assertTrue(Boolean.getBoolean("own"))', no="")
    files |= suite("BTest", junit="org.junit", fee="Tax.fee()", fails="Assert.fail()")
    options = {"configuration": "<argLine>-Down=true</argLine>", "junit": ("junit", "junit")}
    done, found = maven(files, "-Dtest=ATest#rate,BTest", **options)
    assert {name: (it.outcome, it.is_whole, of_tax(it)) for name, it in found.items()} == {
        "rate": ("passed", True, {"base", "rate"}),
        "fee": ("passed", True, {"base", "fee"}),
        "fails": ("failed", True, {"base", "fee"}),
    }, done.stdout[-3000:]


def test_a_crash_leaves_its_class_not_whole(maven):
    done, found = maven(suite("ATest", fee="Tax.fee()") | suite("BTest", halts="Runtime.getRuntime().halt(1)"))
    assert (done.returncode, found["fee"][3:], found["halts"][3:]) == (1, ("passed", True), ("failed", False))


def test_classes_that_overlap_share_what_ran(maven):
    gate = "static final java.util.concurrent.CyclicBarrier GATE = new java.util.concurrent.CyclicBarrier(2);"
    meet = "ATest.GATE.await(20, java.util.concurrent.TimeUnit.SECONDS)"
    files = suite("ATest", gate, rate=f"{meet}; Tax.rate(); {meet}") | suite("BTest", fee=f"{meet}; Tax.fee(); {meet}")
    settings = (
        "enabled=true",
        "mode.classes.default=concurrent",
        "config.strategy=fixed",
        "config.fixed.parallelism=3",
    )
    done, found = maven(files, *(f"-Djunit.jupiter.execution.parallel.{it}" for it in settings))
    assert done.returncode == 0, done.stdout[-3000:]
    assert of_tax(found["rate"]) == of_tax(found["fee"]) == {"base", "rate", "fee"}


def test_without_a_compiler_the_tests_still_run(maven, tmp_path, monkeypatch):
    (tmp_path / "javac").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "javac").chmod(0o755)
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path), os.environ["PATH"]]))
    done, found = maven(suite("ATest", fails='Assertions.fail("did run")'))
    assert (done.returncode, "did run" in done.stdout, found) == (1, True, {})
