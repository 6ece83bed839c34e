"""What Maven and Gradle are told, and what they then really run."""

import os
from pathlib import Path

import pytest

import aftershock

from programs import needed, program, search_path

SETUP = "scripts/setup-toolchains"
REPOSITORY = Path("/usr/share/maven-repo")

TAX_PATH = "core/src/main/java/shop/Tax.java"
TAX = """
    package shop;
    public class Tax {
        public static int rate() { return 20; }
        public static int fee() { return 3; }
    }
"""
BUG = {TAX_PATH: TAX.replace("20", "21")}


def case(name, check):
    """It writes its name to the file in $RAN."""
    return f"""
        @Test public void {name}() throws Exception {{
            try (java.io.Writer log = new java.io.FileWriter(System.getenv("RAN"), true)) {{ log.write("{name} "); }}
            if (!({check})) throw new AssertionError("wrong");
        }}"""


def suite(name, *members, junit="org.junit.jupiter.api"):
    return f"package shop;\nimport {junit}.*;\npublic class {name} {{{''.join(members)}\n}}\n"


NESTED = f"\n@Nested class Inner {{{case('inner', 'Tax.rate() > 0')}{case('innerFee', 'Tax.fee() > 0')}}}"
SHOP = {
    TAX_PATH: TAX,
    "core/src/test/java/shop/TaxTest.java": suite(
        "TaxTest", case("rate", "Tax.rate() > 0"), case("low", "Tax.rate() < 50"), case("rateOfFee", "true"), NESTED
    ),
    "web/app/src/main/java/shop/Cart.java": "package shop;\nclass Cart { int total() { return 100 + Tax.rate(); } }\n",
    "web/app/src/test/java/shop/CartTest.java": suite("CartTest", case("total", "new Cart().total() == 120")),
    "mail/src/test/java/shop/MailTest.java": suite("MailTest", case("send", "true")),
}


def pom(name, body=""):
    parent = "<parent><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>"
    parent += f"<relativePath>{'../' * (name.count('/') + 1)}</relativePath></parent>"
    own = "<groupId>shop</groupId><version>1</version><packaging>pom</packaging>" if name == "shop" else parent
    artifact = f"<artifactId>{name.rpartition('/')[2]}</artifactId>"
    return f"<project><modelVersion>4.0.0</modelVersion>{own}{artifact}{body}</project>\n"


def needs(group, artifact, version):
    ids = f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
    return f"<dependencies><dependency>{ids}</dependency></dependencies>"


MODULES = "<modules><module>core</module><module>web/app</module><module>mail</module></modules>"
MAVEN = {
    "pom.xml": pom("shop", MODULES),
    "core/pom.xml": pom("core"),
    "web/app/pom.xml": pom("web/app", needs("shop", "core", 1)),
    "mail/pom.xml": pom("mail"),
}
GRADLE = {
    "settings.gradle": "rootProject.name = 'shop'\ninclude 'core',\n    ':web:app', 'mail'\n",
    "core/build.gradle": "",
    "web/app/build.gradle": "dependencies { implementation project(':core') }\n",
    "mail/build.gradle": "",
}
FAILSAFE = "<build><plugins><plugin><artifactId>maven-failsafe-plugin</artifactId></plugin></plugins></build>"
LENIENT = "-Dsurefire.failIfNoSpecifiedTests=false"
CORE = ["--tests=shop.TaxTest$Inner.inner", "--tests=shop.TaxTest.low", "--tests=shop.TaxTest.rate"]


def commands(repo, **options):
    found = aftershock.select_tests(repo=repo.path, **options).commands
    return [[it.folder, *it.program, *it.arguments] for it in found]


def test_maven_is_given_modules_classes_and_methods(repo):
    repo.commit(SHOP | MAVEN | {"mvnw": "#!/bin/sh\n"})
    repo.write(BUG)
    tests = "-Dtest=shop.TaxTest$Inner#inner,shop.TaxTest#low+rate,shop.CartTest"
    assert commands(repo) == [[".", "./mvnw", "test", "-pl", "core,web/app", "-am", tests, LENIENT]]
    assert repo.run("tests", "--format", "commands").stdout == f"./mvnw test -pl core,web/app -am '{tests}' {LENIENT}\n"


def test_a_module_that_no_pom_lists_is_built_alone(repo):
    repo.commit(SHOP | MAVEN | {"pom.xml": pom("shop", f"<!-- {MODULES} -->")})
    repo.write(BUG)
    assert commands(repo)[1] == ["web/app", "mvn", "test", "-Dtest=shop.CartTest"]


@pytest.mark.parametrize("plugin", [FAILSAFE, f"<profiles><profile>{FAILSAFE}</profile></profiles>", ""])
def test_an_integration_test_goes_to_failsafe_where_the_build_has_it(repo, plugin):
    repo.commit(SHOP | MAVEN | {"pom.xml": pom("shop", MODULES + plugin)})
    repo.write({"mail/src/test/java/shop/MailIT.java": suite("MailIT", case("live", "true"))})
    done = repo.run("tests")
    words = done.stdout.split()
    if plugin:
        assert (words[0], words[4:7]) == ("verify", ["-Dtest=no-such-class", LENIENT, "-Dit.test=shop.MailIT"])
    else:
        assert (words, "shop/MailIT.java) that Surefire's includes" in done.stderr) == (
            ["--version"],
            True,
        )
    assert ("only a profile has" in done.stderr) == ("profile" in plugin)


def surefire(settings, version=""):
    configuration = f"<configuration>{settings}</configuration>"
    return f"<plugin><artifactId>maven-surefire-plugin</artifactId>{version}{configuration}</plugin>"


def build(plugins):
    return f"<build><plugins>{plugins}</plugins></build>"


EXCLUDES = "<excludes><exclude>**/Live*.java</exclude></excludes>"
SUITE = "package shop;\n@org.junit.runners.Suite.SuiteClasses({TaxChecks.class}) public class OtherTest {}\n"
CORPORATE = "<parent><groupId>acme</groupId><artifactId>base</artifactId><version>1</version></parent>"


@pytest.mark.parametrize(
    ("name", "body", "files", "is_run", "is_tested"),
    [
        ("TaxChecks", "", {}, False, False),
        ("TaxChecks", "", {"core/src/test/java/shop/OtherTest.java": SUITE}, True, True),
        ("TaxChecks", CORPORATE, {}, True, True),
        ("TaxChecks", build(surefire("<includes><include>*Spec, shop.*Checks</include></includes>")), {}, True, True),
        ("TaxChecks", build(surefire("<includes><include>${these}</include></includes>")), {}, True, True),
        ("TaxTest", build(surefire("<includes><include>**/*Checks.java</include></includes>")), {}, False, False),
        ("TaxTest", build(surefire(EXCLUDES)), {}, True, True),
        ("LiveTest", build(surefire(EXCLUDES)), {}, False, False),
        ("LiveTest", build(surefire(EXCLUDES)), {"Makefile": "live:\n\tmvn test -Dtest=LiveTest"}, False, True),
        (
            "LiveTest",
            f"{build(surefire(EXCLUDES))}<profiles>{build(surefire('<excludes/>'))}</profiles>",
            {},
            False,
            True,
        ),
        ("TaxTest", build(surefire("<excludedGroups>slow</excludedGroups>")), {}, False, False),
        ("TaxTest", build(surefire("<excludedGroups>live</excludedGroups>")), {}, True, True),
    ],
)
def test_a_class_that_maven_leaves_out_is_not_run_and_closes_no_gap(repo, name, body, files, is_run, is_tested):
    test = suite(name, '@Tag("slow")', case("rate", "Tax.rate() > 0"))
    poms = {"pom.xml": pom("shop", MODULES + body), "core/pom.xml": pom("core")}
    repo.commit({TAX_PATH: TAX, f"core/src/test/java/shop/{name}.java": test} | poms | files)
    repo.write(BUG)
    tested = {it.id for it in aftershock.export_graph(repo=repo.path).definitions if it.tested}
    assert (bool(commands(repo)), f"{TAX_PATH}::Tax.rate" in tested) == (is_run, is_tested)


def test_a_class_with_a_runner_of_its_own_is_run_whole(repo):
    base = "package shop;\n@org.junit.runner.RunWith(org.junit.runners.Parameterized.class) abstract class Base {}\n"
    tests = suite("TaxTest extends Base", case("rate", "Tax.rate() > 0"), case("fee", "true"), junit="org.junit")
    folder = "core/src/test/java/shop"
    repo.commit(
        {TAX_PATH: TAX, "core/pom.xml": pom("core"), f"{folder}/TaxTest.java": tests, f"{folder}/Base.java": base}
    )
    repo.write(BUG)
    assert commands(repo) == [["core", "mvn", "test", "-Dtest=shop.TaxTest"]]


@pytest.mark.parametrize("build", [MAVEN, GRADLE], ids=["maven", "gradle"])
def test_methods_that_fit_no_command_line_give_way_to_their_class(repo, build):
    many = (f"@Test void {'long' * 50}{number}() {{ Tax.rate(); }}\n" for number in range(600))
    repo.commit(SHOP | build | {"core/src/test/java/shop/ManyTest.java": suite("ManyTest", *many, case("a", "true"))})
    repo.write(BUG)
    (line,) = map(" ".join, commands(repo))
    assert "shop.ManyTest" in line
    assert "longlong" not in line
    assert "low" in line


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"settings.gradle": None, "settings.gradle.kts": b'\xef\xbb\xbfinclude(\r\n"core",\r\n"web:app"\r\n)\r\n'},
    ],
)
def test_gradle_is_given_each_projects_task_for_each_source_set(repo, settings):
    live = suite("LiveTest", case("live", "new Cart().total() > 0"))
    repo.write(SHOP | GRADLE | {"gradlew": "", "web/app/src/integration-test/java/shop/LiveTest.java": live})
    repo.commit(settings)
    repo.write(BUG)
    app = [":web:app:integrationTest", "--tests=shop.LiveTest", ":web:app:test", "--tests=shop.CartTest"]
    assert commands(repo) == [[".", "./gradlew", ":core:test", *CORE, *app, "--continue"]]


@pytest.mark.parametrize(
    "settings", ["include 'core', 'web:app'\nproject(':core').name = 'heart'\n", "// include 'core'\nincludeAll()\n"]
)
def test_a_gradle_project_whose_name_is_not_plain_is_found_by_its_folder(repo, settings):
    repo.commit(SHOP | GRADLE | {"settings.gradle": settings})
    repo.write(BUG)
    assert commands(repo)[0] == [".", "gradle", "-p", "./core", "test", *CORE, "--continue"]


def test_the_runner_can_be_chosen_and_is_never_guessed(repo):
    repo.commit(SHOP)
    repo.write(BUG)
    assert {it.reason for it in aftershock.select_tests(repo=repo.path).left_out} == {"no_runner"}
    repo.commit(SHOP | MAVEN | GRADLE)
    assert repo.run("tests", "--runner", "gradle").stdout == repo.run("tests").stdout == "--version\n"
    repo.write(BUG)
    assert [commands(repo, runner=runner)[0][1] for runner in (None, "gradle")] == ["mvn", "gradle"]


def test_a_wrapper_is_started_even_if_git_lost_its_mode(repo):
    repo.commit(SHOP | MAVEN | {"mvnw": 'echo "$1 $2"; exit 7\n'})
    repo.write(BUG)
    done = repo.run("tests", "--run")
    assert (done.returncode, done.stdout) == (7, "test -pl\n")


OF_CORE = {"rate", "low", "rateOfFee", "inner", "innerFee"}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("pom.xml", {*OF_CORE, "total", "send"}),
        ("parent/pom.xml", {*OF_CORE, "total", "send"}),
        ("gradle/libs.versions.toml", {*OF_CORE, "total", "send"}),
        ("buildSrc/src/main/kotlin/Versions.kt", {*OF_CORE, "total", "send"}),
        ("core/pom.xml", {*OF_CORE, "total"}),
        ("mail/build.gradle.kts", {"send"}),
        ("core/src/main/resources/words.txt", {*OF_CORE, "total"}),
        ("core/src/test/resources/shop/chart.png", OF_CORE),
        ("core/README.md", set()),
    ],
)
def test_build_files_and_resources_widen_the_right_tests(repo, path, expected):
    repo.commit(SHOP | MAVEN)
    repo.write({path: MAVEN.get(path, "").replace("</project>", "<name>a</name></project>") + "\n <!-- edited -->"})
    report = repo.json("check")
    assert {test["id"].rpartition("::")[2] for test in report["tests"]} == expected
    assert report["verdict"] == "PASS"


@pytest.mark.parametrize(
    ("examples", "expected"),
    [
        ({}, "PostTest"),
        ({"mail/src/test/java/shop/AppTests.java": suite("AppTests", case("a", "true"))}, "PostTests"),
        ({"mail/src/test/java/shop/TestPost.java": suite("TestPost", case("a", "new Post().old()"))}, "TestPost"),
    ],
)
def test_a_new_test_belongs_in_the_module_and_package_of_its_class(repo, examples, expected):
    path, post = "mail/src/main/java/shop/Post.java", "package shop;\nclass Post { boolean old() { return true; } }\n"
    repo.commit(SHOP | MAVEN | {path: post} | examples)
    repo.write({path: post.replace("} }", "} public void stamp() { new Object(); } }")})
    assert [step["in"] for step in repo.json("check")["exit_path"]] == [f"mail/src/test/java/shop/{expected}.java"]


# The real tools, which get JUnit and Maven's plugins from Debian's packages and never from the network.


def newest(folder):
    versions = needed([it.name for it in (REPOSITORY / folder).glob("[0-9]*")], folder, SETUP)
    return max(versions, key=lambda name: [int(part) for part in name.split(".") if part.isdigit()])


@pytest.fixture
def maven(repo, tmp_path):
    """Commit the shop with some more files and Surefire's settings, seed the bug, and run what it selects."""
    program("mvn", SETUP)
    versions = {
        name: f"<version>{newest(f'org/apache/maven/plugins/maven-{name}-plugin')}</version>"
        for name in ("resources", "compiler", "surefire")
    }
    plugins = "".join(
        f"<plugin><artifactId>maven-{it}-plugin</artifactId>{versions[it]}</plugin>" for it in ("resources", "compiler")
    )
    level = "<maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>"
    junit = needs("org.junit.jupiter", "junit-jupiter-engine", newest("org/junit/jupiter/junit-jupiter-engine"))
    mirror = f"<mirror><id>debian</id><mirrorOf>*</mirrorOf><url>{REPOSITORY.as_uri()}</url></mirror>"
    settings = tmp_path / "settings.xml"
    settings.write_text(
        f"<settings><localRepository>{tmp_path}/m2</localRepository><mirrors>{mirror}</mirrors></settings>"
    )

    def run(files, configuration=""):
        body = f"{MODULES}<properties>{level}</properties>{junit}"
        body += build(plugins + surefire(configuration, versions["surefire"]))
        repo.commit(SHOP | MAVEN | {"pom.xml": pom("shop", body)} | files)
        repo.write(BUG)
        return repo.run("tests", "--run", "--", "--quiet", "-s", str(settings), "-gs", str(settings))

    return run


INHERITED = {
    "core/src/test/java/shop/Contract.java": suite("Contract", NESTED.replace("> 0", "== 20", 1)).replace(
        "public class", "abstract class"
    ),
    "core/src/test/java/shop/TaxTest.java": suite(
        "TaxTest extends Contract", case("rate", "Tax.rate() > 0"), case("fee", "true")
    ),
}


def test_maven_runs_an_inherited_nested_class(maven, ran):
    done = maven(INHERITED)
    assert (done.returncode, "inner" in ran()) == (1, True), done.stdout[-3000:]


def test_a_build_that_skips_its_tests_is_no_pass(maven, ran):
    done = maven({}, "<skipTests>true</skipTests>")
    assert (done.returncode, ran(), "maven reported no test" in done.stderr) == (2, [], True), done.stdout[-3000:]


def test_maven_runs_the_selected_tests_and_they_catch_a_seeded_bug(maven, ran):
    done = maven({})
    assert (done.returncode, ran()) == (1, ["inner", "low", "rate", "total"]), done.stdout[-3000:]
    assert "CartTest.total" in done.stdout


def test_maven_runs_no_more_when_the_selected_tests_pass(maven, ran):
    done = maven(
        {"web/app/src/test/java/shop/CartTest.java": suite("CartTest", case("total", "new Cart().total() > 0"))}
    )
    assert (done.returncode, ran()) == (0, ["inner", "low", "rate", "total"]), done.stdout[-3000:]


@pytest.fixture
def gradle(repo, tmp_path):
    program("gradle", SETUP)
    newest("org/junit/jupiter/junit-jupiter-engine")
    jars = "junit-jupiter-api junit-jupiter-engine junit-platform-commons junit-platform-engine junit-platform-launcher"
    files = ", ".join(f"'/usr/share/java/{name}.jar'" for name in (*jars.split(), "opentest4j", "apiguardian-api"))
    script = f"""
        subprojects {{
            apply plugin: 'java'
            dependencies {{ testImplementation files({files}) }}
            test {{ useJUnitPlatform() }}
        }}
    """
    environment = {
        "PATH": os.pathsep.join([os.environ["PATH"], search_path()]),
        "GRADLE_USER_HOME": str(tmp_path / "g"),
    }

    def run(more):
        repo.commit(SHOP | GRADLE | {"build.gradle": script} | more)
        repo.write(BUG)
        return repo.run("tests", "--run", "--", "--offline", "--no-daemon", env=environment)

    return run


def test_gradle_runs_the_selected_tests_and_they_catch_a_seeded_bug(gradle, ran):
    done = gradle({})
    assert (done.returncode, ran()) == (1, ["inner", "low", "rate", "total"]), done.stderr[-3000:]
    assert "CartTest > total() FAILED" in done.stdout


def test_what_gradles_build_excludes_is_no_failure(gradle, ran):
    done = gradle({"web/app/build.gradle": GRADLE["web/app/build.gradle"] + "test { exclude '**/Cart*' }\n"})
    assert (done.returncode, "total" in ran()) == (0, False), done.stderr[-3000:]
