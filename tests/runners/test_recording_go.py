"""What a run of the real `go test` leaves as footprints."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from test_runners_go import go  # noqa: F401

from aftershock import languages
from aftershock.api.workspace import opened
from aftershock.model.answers.selection import Command


class Footprint(NamedTuple):
    entered: set[str]
    loaded: set[str]
    opened: set[str]
    outcome: str
    is_whole: bool


def recorded(root, language, runner, program, *arguments):
    """The finished process, and by each test's name what its traces add up to."""
    with opened(root, None, False, None) as workspace:
        graph = workspace.graph(*workspace.revision(None))
    parts, command = languages.load(language), Command(runner, ".", program, arguments)
    with tempfile.TemporaryDirectory() as scratch:
        recorder = parts.recorder(command, root, root, Path(scratch), graph)
        started = recorder.program(parts.commands.program(command, root, root), arguments)
        words = [*started.words, *arguments, *started.options]
        done = subprocess.run(words, cwd=root, env=os.environ | started.environment, capture_output=True, text=True)
        traces = list(recorder.traces())

    def footprint(own):
        functions = (
            it.name
            for trace in own
            for path, line in trace.entered
            for it in graph.files[path].definitions
            if it.is_function and it.start_line <= line <= it.end_line
        )
        ((outcome, is_whole),) = ((it.outcome, it.is_whole) for it in own if it.outcome)
        loaded, read = {path for it in own for path in it.loaded}, {path for it in own for path, _ in it.opened}
        return Footprint(set(functions), loaded, read, outcome, is_whole)

    ids = {id for trace in traces for id in trace.tests}
    return done, {id.rpartition("::")[2]: footprint([it for it in traces if id in it.tests]) for id in ids}


def suite(package, *imports, **bodies):
    tests = "".join(f"func {name}(t *testing.T) {{\n{body}\n}}\n" for name, body in bodies.items())
    return f"package {package}\n" + "".join(f'import "{it}"\n' for it in ("testing", *imports)) + tests


SHOP = {
    "go.mod": "module example.com/shop\n\ngo 1.21\n",
    "tax/tax.go": "package tax\n\nfunc Rate() int { return 20 }\n\nfunc Fee() int { return 3 }\n\nfunc Close() {}\n",
    "tax/tax_test.go": suite("tax", TestFee="Fee()"),
    "cart/cart.go": 'package cart\n\nimport "example.com/shop/tax"\n\nfunc Total() int {\n\treturn tax.Rate()\n}\n',
    "cart/cart_test.go": suite("cart", "os", TestTotal='Total(); os.ReadFile("../prices.csv")', TestOther=""),
    "prices.csv": "1\n",
}


@pytest.fixture
def record(repo, go):  # noqa: F811
    def run(files, *arguments):
        repo.commit(SHOP | files)
        return recorded(repo.path, "go", "go", ("go", "test"), *arguments)

    return run


def test_the_tests_of_a_package_share_what_it_ran_and_read(record, monkeypatch):
    monkeypatch.setenv("GOFLAGS", "-vet=off")
    for _ in ("cold", "with Go's cache of results"):
        done, found = record({}, "./...")
        assert (done.returncode, "coverage" in done.stdout) == (0, False), done.stdout + done.stderr
        cart = Footprint({"Total", "Rate"}, {"cart/cart.go", "tax/tax.go"}, {"prices.csv"}, "passed", True)
        assert (found["TestTotal"], found["TestOther"], found["TestFee"].entered) == (cart, cart, {"Fee"})


@pytest.mark.parametrize("flags", [(), ("-v",), ("-json",)])
def test_outcomes_are_told_apart_and_a_skip_is_not_whole(record, flags):
    tests = suite(
        "tax",
        TestPasses='t.Parallel(); t.Log("calm"); Fee()',
        TestFails='t.Parallel(); t.Run("a/b", func(t *testing.T) { t.Error("wrong") })',
        TestSkips="t.Skip()",
        TestSkipsSome='t.Run("a", func(t *testing.T) { t.Skip() })',
    )
    done, found = record({"tax/tax_test.go": tests}, "./tax", *flags)
    assert {name: (it.outcome, it.is_whole) for name, it in found.items()} == {
        "TestPasses": ("passed", True),
        "TestFails": ("failed", True),
        "TestSkips": ("skipped", False),
        "TestSkipsSome": ("passed", False),
    }
    assert (done.returncode, "wrong" in done.stdout, "calm" in done.stdout) == (1, True, bool(flags))
    if not flags:
        shown = [line.partition(" (")[0] for line in done.stdout.splitlines()[:3]]
        assert shown == ["--- FAIL: TestFails", "    --- FAIL: TestFails/a/b", "        tax_test.go:7: wrong"]


@pytest.mark.parametrize(("flag", "is_whole"), [("-run=Total", True), ("-run=Total/a", False), ("-short", False)])
def test_a_filter_leaves_traces_of_just_what_ran(record, flag, is_whole):
    _, found = record({}, "./cart", flag)
    assert (found["TestTotal"].is_whole, "TestOther" in found) == (is_whole, flag == "-short")


@pytest.mark.parametrize(
    ("package", "body", "shown"),
    [
        ("fmt", 'panic(fmt.Sprint("boom"))', "panic: boom"),
        ("os", "os.Exit(3)", "FAIL"),
        ("time", 't.Log("stuck"); time.Sleep(time.Hour)', "stuck"),
        ("os/exec", 'exec.Command("git", "version").Run()', "ok"),
        ("os/exec", 'exec.Command("git", "version").Start()', "ok"),
    ],
)
def test_a_crash_or_a_child_process_leaves_nothing_whole(record, package, body, shown):
    tests = suite("tax", package, TestFee="Fee()", TestLast=body)
    done, found = record({"tax/tax_test.go": tests}, "./tax", "-timeout=2s")
    assert (done.returncode, shown in done.stdout) == (int(shown != "ok"), True), done.stdout
    assert not any(it.is_whole for it in found.values())


def test_what_runs_after_the_profile_is_written_still_counts(record):
    main = 'package tax\nimport "testing"\nfunc TestMain(m *testing.M) {\n\tdefer Close()\n\tm.Run()\n}\n'
    assert record({"tax/main_test.go": main}, "./tax")[1]["TestFee"].entered >= {"Fee", "Close"}


def test_the_users_own_coverage_stays_as_it_is(record, tmp_path):
    done, found = record({}, "./cart", f"-coverprofile={tmp_path}/own")
    assert "coverage: 100.0% of statements\n" in done.stdout
    assert "cart.go" in (tmp_path / "own").read_text()
    assert not found["TestTotal"].is_whole
    _, found = record({}, "./cart", "-coverpkg=./...")
    assert (found["TestTotal"].entered, found["TestTotal"].is_whole) == ({"Total", "Rate"}, True)


def test_the_other_modules_that_it_imports_are_measured_too(record):
    files = {
        "go.mod": SHOP["go.mod"] + "require example.com/lib v0.0.0\nreplace example.com/lib => ./lib\n",
        "lib/go.mod": "module example.com/lib\n",
        "lib/lib.go": "package lib\n\nfunc Round() {}\n",
        "tool/go.mod": "module example.com/tool\n",
        "tool/tool.go": "package tool\n",
        "tax/tax_test.go": suite("tax", "example.com/lib", TestFee="lib.Round()"),
    }
    done, found = record(files, "./tax")
    assert (found["TestFee"].entered, done.stderr) == ({"Round"}, "")


@pytest.mark.parametrize("body", ['os.Getenv("SERVER")', 'Fee(); os.ReadFile("tax.go")'])
def test_one_that_enters_nothing_or_reads_source_is_not_whole(record, body):
    assert not record({"tax/tax_test.go": suite("tax", "os", TestFee=body)}, "./tax")[1]["TestFee"].is_whole


AGAIN = """
    if os.Getenv("CHILD") != "" { os.Exit(7) }
    child := exec.Command(os.Args[0])
    child.Env = []string{"CHILD=1"}
    if out, _ := child.CombinedOutput(); len(out) > 0 { t.Fatal(string(out)) }
"""


@pytest.mark.parametrize(
    ("files", "flags"),
    [({}, ["-exec=env"]), ({"tax/tax_test.go": suite("tax", "os", "os/exec", TestAgain=AGAIN)}, [])],
)
def test_where_it_cannot_record_the_tests_still_pass(record, files, flags):
    done, found = record(files, "./tax", *flags)
    assert (done.returncode, found) == (0, {}), done.stdout


def test_the_version_is_the_one_that_the_module_would_get(repo, go, monkeypatch):  # noqa: F811
    def version():
        return languages.load("go").recorder.environment("go", repo.path, repo.path)

    repo.write({"go.mod": "module a\n\ngo 1.21\ntoolchain go1.99.0\n"})
    assert f"go{version()['go']} " in subprocess.check_output([go, "version"], text=True)
    monkeypatch.setenv("GOTOOLCHAIN", "auto")
    assert version() == {"go": "1.99.0"}
    monkeypatch.setenv("PATH", "")
    assert version() == {}
