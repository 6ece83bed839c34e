"""Which definitions an edit to Go changes, and which tests that selects."""

import pytest
from go_shop import SHOP, check, edited, names

import aftershock

TAX = "tax/tax.go"
UNTIDY = """\ufeff//go:build (linux||darwin)&&!race

package mail
import "sort"; import ("fmt"; _ "embed")
type Note struct{ To, From string; size int }
var ( limit = 0XFF; scale = 1E3 )
func (n Note) Fits(a int,b int,) (bool) { if (n.size > a) { fmt.Println(`a
b`, []int{1,2,}); }; for ;; { sort.Ints(nil) } }
"""
TIDY = """// Copyright.

//go:build (linux || darwin) && !race
// +build linux darwin
// +build !race

// Package mail sends.
package mail

import (
	_ "embed"
	"fmt"
	"sort"
)

//go:generate stringer
type Note struct {
	To, From string // who
	size     int
}

var limit = 0xFF
var scale = 1e3

// Fits tells.
func (n Note) Fits(a int, b int) bool {
	if n.size > a {
		fmt.Println(`a
b`, []int{
			1,
			2, /* two */
		})
	}
	for {
		sort.Ints(nil)
	}
}
"""


def test_formatting_comments_and_the_order_of_imports_change_nothing(repo):
    report = check(repo, {"mail/note.go": TIDY}, SHOP | {"mail/note.go": UNTIDY.replace("\n", "\r\n").encode()})
    assert (report.verdict, report.changed, report.tests, report.limitations) == ("PASS", (), (), ())


def test_the_constraint_that_gofmt_derives_from_an_old_one_changes_nothing(repo):
    old = "// +build linux,386 darwin\n// +build !race\n\npackage mail\n"
    new = f"//go:build ((linux && 386) || darwin) && !race\n{old}"
    assert check(repo, {"mail/doc.go": new}, SHOP | {"mail/doc.go": old}).changed == ()


PAGE = {
    "mail/page.go": """
        //go:build linux

        package mail

        // #define SIZE 1
        import "C"
        import _ "embed"

        //go:embed one.html
        var page string

        type Note struct {
            To   string `json:"to"`
            From string
        }

        func size(a, b int, list []int) int { return (a + b) * len(list[a:]) }
    """,
    "mail/page_test.go": "package mail\n\nfunc ExampleSend() {\n\tSend()\n\t// Output: sent\n}\n",
}


@pytest.mark.parametrize(
    ("path", "old", "new", "changed"),
    [
        ("mail/page.go", "build linux", "build darwin", ["<module>"]),
        ("mail/page.go", "SIZE 1", "SIZE 2", ["<module>"]),
        ("mail/page.go", '_ "embed"', '_ "image/png"', ["<module>"]),
        ("mail/page.go", "one.html", "two.html", ["page"]),
        ("mail/page.go", '"to"', '"target"', ["Note.To"]),
        ("mail/page.go", "    From string\n", "    From string\n    Copy string\n", ["Note.Copy"]),
        ("mail/page.go", "(a + b) *", "a + b *", ["size"]),
        ("mail/page.go", "[a:]", "[:a]", ["size"]),
        ("mail/page_test.go", "sent", "lost", ["ExampleSend"]),
        (TAX, "    South\n", "    East\n    South\n", ["East", "South", "West"]),
        (TAX, "    West\n", "    West\n    East\n", ["East"]),
        (TAX, "= iota", "= iota + 1", ["North", "South", "West"]),
    ],
)
def test_changed(repo, path, old, new, changed):
    assert names(check(repo, edited(path, old, new, SHOP | PAGE), SHOP | PAGE).changed) == changed


def test_a_function_selects_only_the_tests_that_reach_it(repo):
    report = check(repo, edited(TAX, "price * r", "2 * price * r"))
    assert (names(report.radius), names(report.tests), report.uncovered) == (["Price"], ["TestPrice"], ())


@pytest.mark.parametrize(
    "start", ["func init() { load() }", "var table = load()", "var _ = func() int { return load() }()"]
)
@pytest.mark.parametrize("path", ["tax/a.go", "tax/z.go"])
def test_what_runs_on_import_selects_the_tests_of_the_packages_importers(repo, start, path):
    base = SHOP | {path: f"package tax\n\n{start}\n", "tax/load.go": "package tax\n\nfunc load() int { return 1 }\n"}
    assert names(check(repo, edited("tax/load.go", "1", "2", base), base).tests) == ["TestPrice", "TestTotal"]


def test_a_function_that_a_variable_only_holds_does_not_run_on_import(repo):
    base = SHOP | {"tax/load.go": "package tax\n\nvar later = func() { load() }\n\nfunc load() int { return 1 }\n"}
    assert names(check(repo, edited("tax/load.go", "1", "2", base), base).uncovered) == ["later", "load"]


@pytest.mark.parametrize(("program", "tests"), [('"go"', ["TestRun"]), ("os.Args[0]", ["TestRun"]), ('"git"', [])])
def test_a_test_that_may_start_the_product_is_selected_by_any_change(repo, program, tests):
    source = f'package run\nimport ("os"; "os/exec")\nfunc TestRun(t *testing.T) {{ exec.Command({program}) }}'
    report = check(repo, edited(TAX, "price, 0", "price, 1"), SHOP | {"run/run_test.go": source})
    assert names(test for test in report.tests if test.path == "run/run_test.go") == tests


SUITE = {
    "mail/mail.go": "package mail\n\nfunc Send() { _ = 1 }\nfunc Open() { _ = 2 }\nfunc Queue() { _ = 3 }\n",
    "mail/main_test.go": """
        package mail_test

        import (
            "testing"

            "example.com/shop/mail"
        )

        func TestMain(m *testing.M) { mail.Open(); m.Run() }
        func TestOff(t *testing.T) { t.Parallel(); t.Skip("later"); mail.Queue() }
        func TestSlow(t *testing.T) { if testing.Short() { t.Skip() } }
        func Testify(t *testing.T) {}
        func TestHelper(t *testing.T, name string) {}
        func FuzzSend(f *testing.F) {}
        func BenchmarkQueue(b *testing.B) { mail.Queue() }
        func ExampleQueue() { mail.Queue() }
        func ExampleSend() {
            // Unordered output: a
        }
    """,
    "mail/testdata/sample_test.go": 'package sample\n\nimport "testing"\n\nfunc TestSample(t *testing.T) {}\n',
}
COLLECTED = ["ExampleSend", "FuzzSend", "TestOff", "TestSend", "TestSlow"]


def test_all_that_go_test_runs_starts_with_testmain(repo):
    report = check(repo, edited("mail/mail.go", "2", "4", SUITE), SHOP | SUITE)
    assert (names(report.tests), report.uncovered) == (COLLECTED, ())


def test_a_skipped_test_a_benchmark_and_an_example_without_output_close_no_gap(repo):
    report = check(repo, edited("mail/mail.go", "3", "4", SUITE), SHOP | SUITE)
    assert [(step.call, step.file) for step in report.exit_path] == [("mail/mail.go::Queue", "mail/mail_test.go")]


def test_source_among_a_tests_data_selects_that_packages_tests(repo):
    head = edited("mail/testdata/sample_test.go", "{}", "{ t.Fail() }", SUITE)
    assert names(check(repo, head, SHOP | SUITE).tests) == COLLECTED


def test_new_generated_code_is_excused(repo):
    header = f"{'// Licence text.' * 40}\n\n// Code generated by a tool. DO NOT EDIT.\n\n"
    body = "package mail\n\nfunc Wire() { Send() }\n"
    report = check(repo, {"mail/wire.go": header + body, "mail/hand.go": body.replace("Wire", "Hand")})
    assert {gap.path: bool(gap.excuse) for gap in report.uncovered} == {"mail/hand.go": False, "mail/wire.go": True}


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("package tax\n\nfunc Rate( {\n", "could not be parsed"),
        (f"package tax\n\nvar a = {'(' * 300}1{')' * 300}\n", "nested"),
        (f"package tax\n\nvar a = T{'{' * 300}{'}' * 300}\n", "nested"),
    ],
    ids=["syntax", "brackets", "literals"],
)
def test_a_file_that_cannot_be_read_warns_and_breaks_nothing(repo, source, words):
    report = check(repo, {TAX: source})
    assert (report.verdict, report.broken) == ("WARN", ())
    assert words in str(report.limitations)


def test_declarations_that_lead_back_to_themselves_or_run_long_end(repo):
    chain = "\n".join(f"var v{number} = v{number + 1}" for number in range(3000))
    source = f"""package knot
        type A = B
        type B = A
        type C D
        type D C
        type E struct {{ *E; f x }}
        type F interface {{ F }}
        type G[T any] struct {{ *G[[]T] }}
        type H[T H[T]] []H[T]
        var x = E{{}}.f.g
        {chain}
        var text = {" + ".join(['"a"'] * 3000)}
        func use(a A, c C, e E, f F, g G[int], h H[int]) {{
            a.m(); c.m(); e.m(); f.m(); g.m(); h[0].m(); v0.m(); end()
        }}
        func end() {{ {" else ".join(["if x {}"] * 500)} }}
    """
    repo.commit({"knot.go": source.encode()})
    graph = aftershock.export_graph(repo=repo.path)
    assert ("knot.go::use", "knot.go::end") in [(edge.source, edge.target) for edge in graph.edges]


def test_evidence_memory_and_context(repo, tmp_path):
    check(repo, edited(TAX, "Rate(price int)", "Rate(price int, years ...int)"))
    evidence = str(tmp_path / "run.evidence")
    assert repo.json("check", "--base", "HEAD", "--record", evidence) == repo.json("replay", evidence)
    assert repo.run("memory", "record", "--base", "HEAD", "--pr", "7", "--author", "ada").returncode == 0
    assert "cart/cart.go:13 Total uses Rate" in repo.run("context", "--base", "HEAD").stdout


def test_what_a_test_file_registers_is_run_by_the_packages_tests(repo):
    specs = {
        "mail/queue.go": "package mail\n\nfunc Queue() { _ = 1 }\n",
        "mail/queue_test.go": 'package mail\n\nimport . "example.org/ginkgo"\n\nvar _ = It("a", func() { Queue() })\n',
    }
    report = check(repo, edited("mail/queue.go", "1", "2", specs), SHOP | specs)
    assert (names(report.tests), report.uncovered) == (["TestSend"], ())


def test_only_a_missing_folder_of_the_module_is_an_orphan(repo):
    source = 'package mail\nimport (_ "example.com/shop/gone"; _ "example.com/shopping"; _ "net/mail")\n'
    repo.commit(SHOP | {"mail/more.go": source})
    orphans = aftershock.graph_stats(repo=repo.path).health.orphan_imports
    assert [each.specifier for each in orphans] == ["example.com/shop/gone"]


def test_a_package_below_internal_or_pkg_is_part_of_the_product(repo):
    product = ["internal/tools/a.go", "pkg/run/sandbox/a.go"]
    paths = [*product, "tools/a.go", "examples/internal/a.go", "internal/third_party/a.go"]
    base = dict.fromkeys(paths, "package a\nfunc F() int { return 1 }\n")
    report = check(repo, dict.fromkeys(paths, "package a\nfunc F() int { return 2 }\n"), base)
    assert sorted(each.path for each in report.uncovered) == product


@pytest.mark.parametrize(
    ("value", "is_function"),
    [
        ("func() int { return 1 }", True),
        ("sync.OnceValue(func() int { return 1 })", True),
        ("CountFunc(func() int { return 1 })", True),
        ("func() int { return 1 }()", False),
    ],
)
def test_a_variable_that_is_given_a_closure_is_a_function(repo, value, is_function):
    source = f'package mail\nimport "sync"\ntype CountFunc func() int\nvar count = {value}\n'
    base = SHOP | {"mail/count.go": source}
    report = check(repo, edited("mail/count.go", "1", "2", base), base)
    assert (names(report.uncovered), names(report.tests)) == (["count"] * is_function, ["TestSend"])


def test_a_closure_in_a_variable_is_tested_by_a_call_and_may_run_on_import(repo):
    base = SHOP | {"tax/load.go": "package tax\nvar load = func() int { return 1 }\nvar loaded = load()\n"}
    base |= {"tax/load_test.go": 'package tax\nimport "testing"\nfunc TestLoad(t *testing.T) { load() }\n'}
    report = check(repo, edited("tax/load.go", "1", "2", base), base)
    assert (report.uncovered, names(report.tests)) == ((), ["TestLoad", "TestPrice", "TestTotal"])


@pytest.mark.parametrize(
    ("path", "source", "tests"),
    [
        ("shop/shop.go", "package shop", []),
        ("shop/shop.go", 'package shop\nimport _ "example.com/shop/all"', ["TestShop"]),
        ("shop/more_test.go", 'package shop_test\nimport _ "example.com/shop/card"', ["TestShop"]),
        ("cart/more_test.go", 'package cart\nimport _ "example.com/shop/card"', ["TestPrice"]),
        ("shop/shop.go", 'package shop\nimport "plugin"\nfunc Load() { plugin.Open("card.so") }', ["TestShop"]),
    ],
)
def test_a_test_runs_only_the_implementations_that_it_is_built_with(repo, path, source, tests):
    base = SHOP | {
        "card/card.go": "package card\ntype Card struct{}\nfunc (Card) Apply(price int) int { return 1 }\n",
        "all/all.go": 'package all\nimport _ "example.com/shop/card"\n',
        "shop/shop_test.go": """
            package shop
            import "example.com/shop/cart"
            func TestShop(t *testing.T) { cart.Price(nil) }
        """,
        path: source,
    }
    report = check(repo, edited("card/card.go", "1", "2", base), base)
    assert (names(report.radius), names(report.tests)) == (["Price"], tests)
