"""Each format of manifest and lock file, with an edit of one version. The samples are cut down from the tools' own."""

import json

import pytest

import aftershock


def suite(*names):
    imports = "".join(f'import p{at} from "{name}";\n' for at, name in enumerate(names))
    return f'import test from "node:test";\n{imports}test("it", () => p0());\n'


STATION = {
    "package.json": '{"workspaces": ["packages/*"]}',
    "packages/board/package.json": '{"name": "board", "dependencies": {"debug": "4.3.4", "kleur": "4.1.5"}}',
    "packages/board/log.test.js": suite("debug"),
    "packages/board/colour.test.js": suite("kleur"),
    "packages/fares/package.json": '{"name": "fares", "dependencies": {"ms": "2.1.3"}}',
    "packages/fares/time.test.js": suite("ms"),
    "test_tools.py": "def test_it(): ...\n",
}
NPM = json.dumps(
    {
        "lockfileVersion": 3,
        "packages": {
            "": {},
            "node_modules/board": {"resolved": "packages/board", "link": True},
            "node_modules/debug": {"version": "4.3.4", "dependencies": {"ms": "^2"}},
            "node_modules/debug/node_modules/ms": {"version": "VERSION"},
            "node_modules/kleur": {"version": "4.1.5", "integrity": "sha512-a"},
            "node_modules/ms": {"version": "2.1.3"},
            "packages/board": {"dependencies": {"debug": "4.3.4", "kleur": "4.1.5"}},
            "packages/fares": {"dependencies": {"ms": "2.1.3"}},
        },
    }
)
IMPORTERS = """
importers:

  .: {}

  packages/board:
    dependencies:
      debug:
        specifier: 4.3.4
        version: 4.3.4(kleur@4.1.5)
      fares:
        specifier: workspace:*
        version: link:../fares
      kleur:
        specifier: 4.1.5
        version: 4.1.5

  packages/fares:
    dependencies:
      ms:
        specifier: 2.1.3
        version: 2.1.3
"""
PNPM_6 = f"""lockfileVersion: '6.0'
{IMPORTERS}
packages:

  /debug@4.3.4(kleur@4.1.5):
    resolution: {{integrity: sha512-a}}
    dependencies:
      ms: VERSION
    dev: false

  /kleur@4.1.5:
    resolution: {{integrity: sha512-b}}

  /ms@VERSION:
    resolution: {{integrity: sha512-VERSION}}

  /ms@2.1.3:
    resolution: {{integrity: sha512-2.1.3}}
"""
PNPM_9 = f"""lockfileVersion: '9.0'
{IMPORTERS}
packages:

  debug@4.3.4:
    resolution:
      {{
        integrity: sha512-a,
      }}
    os:
      - linux

snapshots:

  ? 'debug@4.3.4(kleur@4.1.5)'
  : dependencies:
      ms: VERSION

  kleur@4.1.5: {{}}

  ms@VERSION: {{}}

  ms@2.1.3: {{}}
"""
YARN = """# yarn lockfile v1

debug@4.3.4:
  version "4.3.4"
  dependencies:
    ms "^2.0.0 || ^3"

kleur@4.1.5:
  version "4.1.5"

"ms@^2.0.0 || ^3", ms@~2.1:
  version "VERSION"

ms@2.1.3:
  version "2.1.3"
"""
BERRY = """__metadata:
  version: 8

"board@workspace:packages/board":
  version: 0.0.0-use.local
  resolution: "board@workspace:packages/board"
  dependencies:
    debug: "npm:4.3.4"
    fares: "workspace:*"

"debug@npm:4.3.4":
  version: 4.3.4
  dependencies:
    ms: "npm:^2"

"fares@workspace:*, fares@workspace:packages/fares":
  version: 0.0.0-use.local
  resolution: "fares@workspace:packages/fares"
  dependencies:
    ms: "npm:2.1.3"

"ms@npm:^2, ms@npm:~2.1":
  version: VERSION

"ms@npm:2.1.3":
  version: 2.1.3
"""
LOCKS = {
    "npm": ("package-lock.json", NPM),
    "pnpm 6": ("pnpm-lock.yaml", PNPM_6),
    "pnpm 9": ("pnpm-lock.yaml", PNPM_9),
    "classic": ("yarn.lock", YARN),
    "berry": ("yarn.lock", BERRY),
}


@pytest.fixture
def bump(repo):
    def check(files, path, text, before="2.1.1", after="2.1.2"):
        repo.commit(files | {path: text.replace("VERSION", before).encode()})
        repo.write({path: text.replace("VERSION", after).encode()})
        return aftershock.check(repo=repo.path, base="HEAD", cache=False)

    return check


def named(report):
    return [(it.name, it.before, it.after, it.through) for it in report.packages or ()]


def selected(report):
    return sorted({it.path.rpartition("/")[2] for it in report.tests})


@pytest.mark.parametrize("after", ["2.1.2", "2.1.3"], ids=["a new version", "one that is there already"])
@pytest.mark.parametrize("tool", LOCKS)
def test_a_lock_file_tells_which_workspace_gets_the_copy_that_differs(bump, tool, after):
    report = bump(STATION, *LOCKS[tool], after=after)
    assert named(report) == [("ms", "2.1.1", after, ("debug",))]
    assert [(it.name, it.projects) for it in report.dependencies] == [("debug", ("packages/board",))]
    assert (report.verdict, selected(report)) == ("PASS", ["log.test.js"])


def test_the_first_version_of_npms_lock_file_is_a_tree(bump):
    debug = {"version": "4.3.4", "requires": {"ms": "^2"}, "dependencies": {"ms": {"version": "VERSION"}}}
    lock = {"lockfileVersion": 1, "dependencies": {"debug": debug, "ms": {"version": "2.1.3"}}}
    manifest = '{"dependencies": {"debug": "4", "ms": "2"}}'
    files = {"package.json": manifest, "log.test.js": suite("debug"), "time.test.js": suite("ms")}
    report = bump(files, "package-lock.json", json.dumps(lock))
    assert (named(report), selected(report)) == ([("ms", "2.1.1", "2.1.2", ("debug",))], ["log.test.js"])


def test_code_may_import_what_only_another_package_asks_for(bump):
    files = STATION | {"packages/board/time.test.js": suite("ms/index.js")}
    assert selected(bump(files, "yarn.lock", YARN)) == ["log.test.js", "time.test.js"]


def test_past_the_limit_on_chains_a_package_is_named_and_selects_the_whole_project(bump, monkeypatch):
    monkeypatch.setattr("aftershock.diff.packages.bumps._MOST_STEPS", -1)
    report = bump(STATION, "yarn.lock", YARN)
    assert named(report) == [("ms", "2.1.1", "2.1.2", ())]
    assert selected(report) == ["colour.test.js", "log.test.js", "time.test.js"]


def test_a_manifest_gives_way_to_its_lock_file(repo):
    manifest = "packages/board/package.json"
    repo.commit(STATION | {"yarn.lock": YARN})
    repo.write({"yarn.lock": YARN.replace("4.1.5", "4.1.6"), manifest: STATION[manifest].replace("4.1.5", "4.1.6")})
    report = aftershock.check(repo=repo.path, base="HEAD", cache=False)
    assert ([it.path for it in report.packages], selected(report)) == (["yarn.lock"], ["colour.test.js"])


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("package-lock.json", NPM, NPM[:90]),
        ("package-lock.json", NPM, "[" * 100_000),
        ("package-lock.json", NPM, NPM.replace("sha512-a", "sha512-b")),
        ("pnpm-lock.yaml", PNPM_9, f"<<<<<<< HEAD\n{PNPM_9}"),
        ("pnpm-lock.yaml", PNPM_9, f"{PNPM_9}\npatchedDependencies:\n  kleur: abc\n"),
        ("yarn.lock", YARN, "\0\xff"),
        ("bun.lock", "{}", "{ }"),
    ],
    ids=["cut", "deep", "checksum", "conflict", "patch", "binary", "no reader"],
)
def test_what_else_differs_in_a_lock_file_selects_its_languages_tests(bump, path, before, after):
    report = bump(STATION, path, "VERSION", before, after)
    assert (report.verdict, named(report)) == ("PASS", [])
    assert selected(report) == ["colour.test.js", "log.test.js", "time.test.js"]


SHOP = {
    "shop.py": "",
    "test_dates.py": "from dateutil import parser\ndef test_it(): parser.parse('')\n",
    "test_sums.py": "def test_it(): ...\n",
}
UV = """version = 1

[[package]]
name = "python-dateutil"
version = "2.9.0"
dependencies = [
    { name = "six" },
]

[[package]]
name = "shop"
source = { virtual = "." }

[package.dev-dependencies]
dev = [{ name = "python-dateutil" }]

[[package]]
name = "six"
version = "VERSION"
wheels = [
    { url = "six-VERSION.whl", hash = "sha256:a" },
]
"""
POETRY = """[[package]]
name = "python-dateutil"
version = "2.9.0"

[package.dependencies]
Six = ">=1.5"

[[package]]
name = "six"
version = "VERSION"

[metadata]
content-hash = "VERSION"
"""
COMPILED = """python-dateutil==2.9.0 \\
    --hash=sha256:a
    # via -r requirements.in
six==VERSION \\
    --hash=sha256:VERSION
    # via
    #   -c constraints.txt
    #   python-dateutil
"""


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("uv.lock", UV),
        ("poetry.lock", POETRY),
        ("requirements.txt", COMPILED),
        ("requirements/base.txt", "\ufeff" + COMPILED.replace("\n", "\r\n")),
    ],
    ids=["uv", "poetry", "compiled", "windows"],
)
def test_pythons_lock_files_lead_to_the_direct_dependency(bump, path, text):
    report = bump(SHOP, path, text)
    assert (named(report), selected(report)) == ([("six", "2.1.1", "2.1.2", ("python-dateutil",))], ["test_dates.py"])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements.in", "python-dateutil[fast] == VERSION ; os_name == 'nt'  # why\n"),
        ("pyproject.toml", '[project.optional-dependencies]\nall = ["python-dateutil (==VERSION)"]'),
        ("pyproject.toml", '[dependency-groups]\ndev = [{include-group = "a"}, "python-dateutil==VERSION"]'),
        ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\npython-dateutil = {version = "VERSION"}'),
        ("setup.cfg", "[options]\ninstall_requires =\n  python-dateutil==VERSION\n"),
        ("Pipfile", '[packages]\npython-dateutil = "==VERSION"'),
        ("Pipfile.lock", '{"_meta": {"hash": "VERSION"}, "default": {"python-dateutil": {"version": "==VERSION"}}}'),
        ("pylock.toml", '[[packages]]\nname = "python-dateutil"\nversion = "VERSION"'),
    ],
)
def test_pythons_other_lists(bump, path, text):
    report = bump(SHOP, path, text)
    assert named(report) == [("python-dateutil", "2.1.1", "2.1.2", ("python-dateutil",))]
    assert selected(report) == ["test_dates.py"]


JUNIT = "package a;\nimport org.junit.Test;\n{}class {} {{ @Test public void it() {{ {} }} }}\n"
JAVA = {
    "src/test/java/a/TextTest.java": JUNIT.format(
        "import org.apache.commons.lang3.Range;\n", "TextTest", "Range.is(1);"
    ),
    "src/test/java/a/FileTest.java": JUNIT.format(
        "import org.apache.commons.io.IOUtils;\n", "FileTest", "IOUtils.a();"
    ),
}
LANG = "org.apache.commons:commons-lang3"
POM = """<project><dependencies><dependency>
<groupId>org.apache.commons</groupId><artifactId>commons-lang3</artifactId><version>VERSION</version>
</dependency></dependencies></project>"""
CATALOG = f'[versions]\nlang = "VERSION"\n[libraries]\ncommons-lang = {{ module = "{LANG}", version.ref = "lang" }}'


@pytest.mark.parametrize(
    ("path", "text", "build"),
    [
        ("pom.xml", POM, ""),
        ("build.gradle", f"dependencies {{\n  implementation '{LANG}:VERSION' // why\n}}", ""),
        ("build.gradle", "api group: 'org.apache.commons', name: 'commons-lang3', version: 'VERSION'", ""),
        ("build.gradle.kts", f'val lang = "VERSION"\ndependencies {{ testImplementation("{LANG}:$lang") }}', ""),
        ("gradle.properties", "langVersion=VERSION\n", f'implementation "{LANG}:${{langVersion}}"'),
        ("gradle/libs.versions.toml", CATALOG, "implementation libs.commons.lang"),
        ("gradle.lockfile", f"# locked\n{LANG}:VERSION=compileClasspath\nempty=\n", f"implementation '{LANG}:+'"),
    ],
)
def test_maven_and_gradle(bump, path, text, build):
    report = bump(JAVA | ({"build.gradle": build} if build else {}), path, text)
    assert (named(report), selected(report)) == ([(LANG, "2.1.1", "2.1.2", (LANG,))], ["TextTest.java"])


@pytest.mark.parametrize(
    ("path", "text", "before", "after"),
    [
        ("pom.xml", POM.replace("</version>", "</version><scope>runtime</scope>"), "1", "2"),
        ("pom.xml", POM.replace("VERSION</version>", "1</version><scope>VERSION</scope>"), "compile", "test"),
        ("pom.xml", "<project><properties><jackson.version>VERSION</jackson.version></properties></project>", "1", "2"),
        ("build.gradle", f"runtimeOnly '{LANG}:VERSION'", "1", "2"),
        ("build.gradle", f"api '{LANG}:1'\ntest {{ maxHeapSize = 'VERSION' }}", "1g", "2g"),
    ],
)
def test_a_library_for_run_time_and_any_other_edit_select_the_whole_module(bump, path, text, before, after):
    assert selected(bump(JAVA, path, text, before, after)) == ["FileTest.java", "TextTest.java"]


def test_a_go_module_that_another_asks_for_may_run_in_any_test(bump):
    files = {
        "go.sum": "example.com/ids v1.0.0/go.mod h1:a=\n",
        "a/a.go": 'package a\nimport "example.com/ids"\nvar ID = ids.New()\n',
        "b/b_test.go": 'package b\nimport "testing"\nfunc TestB(t *testing.T) {}\n',
    }
    assert selected(bump(files, "go.mod", "module shop\ngo 1.22\nrequire example.com/ids vVERSION\n")) == ["b_test.go"]


def test_every_format_names_the_package_as_text_and_a_replay_agrees(repo, tmp_path):
    def manifest(version):
        return {"package.json": json.dumps({"dependencies": {"ms": version}})}

    repo.commit({"delay.js": 'import ms from "ms";\nexport const delay = () => ms(1);\n'} | manifest("2.1.2"))
    repo.write(manifest("git+https://me:secret@forge.example/<b>@all\x1b[2J"))
    evidence = str(tmp_path / "a.evidence")
    shown = {it: repo.run("check", "--format", it, "--record", evidence).stdout for it in ("text", "markdown", "html")}
    assert "ms 2.1.2 to git+https://forge.example/<b>@all\\x1b[2J  used by delay.js::delay" in shown["text"]
    assert "`ms` `2.1.2` to `git+https://forge.example/<b>@all\\x1b[2J`: used by `delay.js::delay`" in shown["markdown"]
    assert "2.1.2 to git+https://forge.example/&lt;b&gt;@all" in shown["html"]
    assert not any("secret" in it or "\x1b" in it for it in shown.values())
    assert repo.run("replay", evidence, "--verify").stdout == shown["text"]
