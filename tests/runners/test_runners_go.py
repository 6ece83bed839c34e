"""What `go test` is told, and what it then really runs."""

import os
import subprocess

import pytest

import aftershock

from programs import program, search_path

TAX = "package tax\n\nfunc Rate() int { return 20 }\n\nfunc Fee() int { return 3 }\n"
CART = """
    package cart

    import "example.com/shop/tax"

    type Pricer interface{ Price() int }

    type Book struct{}

    func (Book) Price() int { return 100 + tax.Rate() }

    func Total(item Pricer) int { return item.Price() }
"""
BUG = {"tax/tax.go": TAX.replace("20", "21")}


def suite(package, **checks):
    """Each test writes its name to the file in $RAN."""
    tests = (
        f"func {name}(t *testing.T) {{\n"
        '\tlog, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_WRONLY, 0)\n'
        '\tlog.WriteString(t.Name() + "\\n")\n'
        f'\tt.Run("a case", func(t *testing.T) {{\n\t\tif !({check}) {{\n\t\t\tt.Fail()\n\t\t}}\n\t}})\n}}\n'
        for name, check in checks.items()
    )
    return f'package {package}\n\nimport (\n\t"os"\n\t"testing"\n)\n\n' + "\n".join(tests)


SHOP = {
    "go.mod": "module example.com/shop\n\ngo 1.21\n",
    "tax/tax.go": TAX,
    "tax/tax_test.go": suite("tax", TestRate="Rate() > 0", TestRateOfFee="Fee() == 3"),
    "cart/cart.go": CART,
    "cart/cart_test.go": suite("cart", TestGröße="Total(Book{}) == 120", TestNothing="true"),
    "mail/mail.go": "package mail\n\nfunc Send() bool { return true }\n",
    "mail/mail_test.go": suite("mail", TestSend="Send()"),
}


@pytest.fixture
def go(monkeypatch):
    found = program("go", "scripts/setup-toolchains")
    monkeypatch.setenv("PATH", search_path())
    for name in [name for name in os.environ if name.startswith("GO")]:
        monkeypatch.delenv(name)
    settings = {"GOPROXY": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "-count=1 -vet=off", "CGO_ENABLED": "0"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return found


def lines(repo, folder=".", format="commands"):
    return aftershock.dumps(aftershock.select_tests(repo=repo.path / folder), format=format).splitlines()


def selected(repo):
    return sorted(test.id.rpartition("::")[2] for test in aftershock.select_tests(repo=repo.path).tests)


def test_the_selected_tests_are_run_and_catch_a_seeded_bug(repo, go, ran):
    repo.commit(SHOP)
    repo.write({"tax/tax.go": TAX.replace("20", "10 + 10")})
    assert lines(repo) == ["go test '-run=^(TestRate|TestGröße)$' ./tax ./cart"]
    assert (repo.run("tests", "--run").returncode, ran()) == (0, ["TestGröße", "TestRate"])

    repo.write(BUG)
    done = repo.run("tests", "--run", "--", "-v")
    assert (done.returncode, ran()) == (1, ["TestGröße", "TestRate"])
    assert "--- FAIL: TestGröße" in done.stdout
    assert "--- PASS: TestRate" in done.stdout

    words = repo.run("tests").stdout.split()
    assert (subprocess.run([go, "test", *words], cwd=repo.path).returncode, ran()) == (1, ["TestGröße", "TestRate"])


def test_an_empty_selection_runs_nothing(repo, go, ran):
    repo.commit(SHOP | {"all_test.go": suite("shop", TestAtTheRoot="true")})
    repo.write({"README.md": "Shop\n"})
    words = repo.run("tests").stdout.split()
    assert (subprocess.run([go, "test", *words], cwd=repo.path).returncode, ran()) == (0, [])
    assert (repo.run("tests", "--run").returncode, ran()) == (0, [])


def test_each_module_has_its_command_whether_or_not_the_workspace_uses_it(repo, go, ran):
    files = {f"{module}/{path}": text for module in ("in", "out") for path, text in SHOP.items()}
    repo.commit(files | {"go.work": b"go 1.21\r\n\r\nuse (\r\n\t./in // not ./out\r\n)\r\n"})
    repo.write({f"{module}/mail/mail.go": SHOP["mail/mail.go"].replace("true", "!false") for module in ("in", "out")})
    assert lines(repo) == ["(cd ./in && go test ./mail)", "(cd ./out && env GOWORK=off go test ./mail)"]
    assert lines(repo, "in/tax") == ["(cd ./.. && go test ./mail)"]
    assert (repo.run("tests", "--run").returncode, ran()) == (0, ["TestSend", "TestSend"])


def test_a_build_tag_is_noted_and_breaks_no_command(repo, go, ran):
    tagged = "//go:build e2e\n\n" + suite("e2e", TestLive="true")
    repo.commit(SHOP | {"e2e/live_test.go": tagged})
    repo.write({"e2e/live_test.go": tagged.replace("true", "!false")})
    done = repo.run("tests", "--run")
    assert (done.returncode, ran()) == (0, [])
    assert "e2e/live_test.go is built only for `e2e`" in done.stderr
    assert (repo.run("tests", "--run", "--", "-tags", "e2e").returncode, ran()) == (0, ["TestLive"])


@pytest.mark.parametrize("constraint", ["linux || darwin", "!race && go1.21", "cgo && !e2e"])
def test_a_constraint_that_needs_no_tag_is_not_noted(repo, constraint):
    repo.commit(SHOP)
    repo.write({"mail/more_test.go": f"//go:build {constraint}\n\n" + suite("mail", TestMore="true")})
    selection = aftershock.select_tests(repo=repo.path)
    assert (len(selection.commands), selection.limitations) == (1, ())


@pytest.mark.parametrize(
    ("constraint", "script", "is_tested"),
    [
        ("e2e", "go test ./...", False),
        ("e2e && linux", "git describe --tags $(HEAD)", False),
        ("e2e || live", "go test -tags=db,live ./...", True),
        ("e2e", "go test -tags $(TAGS) ./...", True),
        ("!e2e", "", True),
        ("windows", "", True),
        ("race", "", True),
    ],
)
def test_a_test_behind_a_tag_that_no_script_sets_closes_no_gap(repo, constraint, script, is_tested):
    test = f"//go:build {constraint}\n\n{SHOP['mail/mail_test.go']}"
    repo.commit(SHOP | {"mail/mail_test.go": test, "Makefile": f"test:\n\t{script}\n"})
    tested = {it.id for it in aftershock.export_graph(repo=repo.path).definitions if it.tested}
    assert ("mail/mail.go::Send" in tested) == is_tested


def test_a_package_with_a_file_that_cannot_be_read_is_run_whole(repo):
    repo.commit(SHOP | {"cart/more_test.go": "package cart\n\nfunc TestMore(t *testing.T { ]]\n"})
    repo.write(BUG)
    assert lines(repo) == ["go test '-run=^(TestRate)$' ./tax", "go test ./cart"]


def test_names_that_fit_no_command_line_give_way_to_their_package(repo):
    many = "".join(f"func Test{'Long' * 50}{number}(t *testing.T) {{ Rate() }}\n" for number in range(600))
    repo.commit(SHOP | {"tax/many_test.go": f'package tax\n\nimport "testing"\n\n{many}'})
    repo.write(BUG)
    assert lines(repo) == ["go test '-run=^(TestGröße)$' ./cart", "go test ./tax"]


def test_a_folder_is_never_taken_for_an_option_or_for_code(repo):
    repo.commit({"go.mod": SHOP["go.mod"]})
    repo.write({"-exec=$(x)/a_test.go": suite("a", TestA="true"), "_old/a_test.go": suite("a", TestA="true")})
    assert lines(repo) == ["go test './-exec=$(x)'"]
    assert "_old/a_test.go) in folders that `go test ./...` passes over" in repo.run("tests").stderr


EMBEDS = """
    package mail

    import "embed"

    //go:embed texts/*.md "logo 2.png"
    //go:embed all:static
    var files embed.FS

    func Send() bool { return true }

    func Has(name string) bool {
        _, err := files.Open(name)
        return err == nil
    }
"""
EVERY = ["TestGröße", "TestHas", "TestNothing", "TestRate", "TestRateOfFee", "TestSend"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("shop/go.mod", EVERY),
        ("shop/go.sum", EVERY),
        ("go.work", [*EVERY, "TestTool"]),
        ("tool/go.sum", ["TestTool"]),
        ("shop/tax/testdata/deep/rates.json", ["TestRate", "TestRateOfFee"]),
        ("shop/tax/testdata/chart.png", ["TestRate", "TestRateOfFee"]),
        ("shop/tax/testdata/src/a.go", ["TestRate", "TestRateOfFee"]),
        ("shop/mail/texts/hello.md", ["TestHas", "TestSend"]),
        ("shop/mail/logo 2.png", ["TestHas", "TestSend"]),
        ("shop/mail/static/deep/icon.svg", ["TestHas", "TestSend"]),
        ("shop/mail/texts/deep/hello.md", []),
        ("shop/mail/README.md", []),
    ],
)
def test_files_that_no_import_leads_to_widen_the_right_tests(repo, path, expected):
    shop = SHOP | {"mail/mail.go": EMBEDS, "mail/mail_test.go": suite("mail", TestSend="Send()", TestHas='Has("a")')}
    files = {f"shop/{name}": text for name, text in shop.items()}
    files |= {"tool/go.mod": "module example.com/tool\n", "tool/a_test.go": suite("tool", TestTool="true")}
    files.setdefault(path, "package a\n" if path.endswith(".go") else "")
    repo.commit(files)
    repo.write({path: files[path] + ("toolchain go1.24.0\n" if path.endswith("go.mod") else "// edited\n")})
    assert selected(repo) == sorted(expected)


def test_the_data_of_another_languages_tests_still_selects_them(repo):
    repo.commit(SHOP | {"test_a.py": "def test_a():\n    pass\n", "testdata/a.json": "1"})
    repo.write({"testdata/a.json": "2"})
    assert {"test_a", "TestSend"} <= set(selected(repo))


def test_a_new_test_belongs_beside_its_source(repo):
    outer = suite("tests", TestSend="mail.Send()").replace('"os"', '"os"\n\t"example.com/shop/mail"')
    repo.commit(SHOP | {"mail/mail_test.go": "package mail\n", "tests/mail_test.go": outer})
    repo.write({"mail/mail.go": SHOP["mail/mail.go"] + "func Read() int { return 1 }\n"})
    repo.write({"tax/vat.go": "package tax\nfunc V() int { return 1 }\n"})
    steps = repo.json("check")["exit_path"]
    assert {step["call"]: step["in"] for step in steps} == {
        "mail/mail.go::Read": "mail/mail_test.go",
        "tax/vat.go::V": "tax/vat_test.go",
    }
