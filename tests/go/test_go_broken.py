"""What an edit to Go certainly stops from compiling, and what only looks so."""

import pytest
from go_shop import SHOP, check, edited, names

TAX, CART = "tax/tax.go", "cart/cart.go"


@pytest.mark.parametrize(
    ("path", "old", "new", "user", "words"),
    [
        (TAX, "func Rate(", "func Levy(", "Total", "tax/tax.go::Rate, which was removed"),
        (TAX, "Percent", "Share", "Describe", "tax/tax.go::Rule.Percent, which was removed"),
        (TAX, "    South\n", "", "IsSouth", "tax/tax.go::South, which was removed"),
        (TAX, "Region", "Area", "IsSouth", "tax/tax.go::Region, which was removed"),
        (TAX, "Rate(price int)", "Rate(price, year int)", "Total", "now takes other arguments"),
        (
            TAX,
            "Rate(price int) int { return price / 5 }",
            "Rate(p string) int { return 1 }",
            "Total",
            "other arguments",
        ),
        (TAX, "(int, int) { return price, 0 }", "int { return price }", "Net", "another number of results"),
        (TAX, ") Apply(", ") Use(", "Default", "tax/tax.go::Rule, which no longer satisfies Pricer"),
        (TAX, "(r Rule)", "(r *Rule)", "Default", "no longer satisfies Pricer"),
        (TAX, "Apply(price int)", "Apply(price int, more ...int)", "Default", "no longer satisfies Pricer"),
        (
            CART,
            "    Apply(price int) int\n",
            "    Apply(price int) int\n    Name() string\n",
            "Default",
            "no longer satisfies",
        ),
        (CART, "    Apply(price int) int\n", "", "Price", "cart/cart.go::Pricer.Apply, which was removed"),
        (CART, "func Total(", "func Sum(", "TestTotal", "cart/cart.go::Total, which was removed"),
    ],
)
def test_broken(repo, path, old, new, user, words):
    report = check(repo, edited(path, old, new))
    assert (report.verdict, names(report.broken)) == ("FAIL", [user])
    assert words in report.broken[0].reason


@pytest.mark.parametrize(
    "head",
    [
        {TAX: None},
        {TAX: None, "levy/tax.go": SHOP[TAX]},
        edited(TAX, "package tax", "package levy"),
    ],
    ids=["removed", "moved", "renamed"],
)
def test_a_package_that_is_gone(repo, head):
    assert {"Total", "Describe", "Net"} <= {*names(check(repo, head).broken)}


RATE = "func Rate(price int) int { return price / 5 }"
WITHOUT_RATE = edited(TAX, RATE, "")


@pytest.mark.parametrize(
    "head",
    [
        edited(TAX, "Rate(price int)", "Rate(price int, years ...int)"),
        edited(TAX, RATE, "func Rate[T ~int](price T) T { return price }"),
        edited(TAX, RATE, "var Rate = func(price int) int { return price }"),
        edited(TAX, RATE, "func Rate(price float64) int { return 1 }"),
        edited(TAX, "    Percent int\n}", "    base\n}\n\ntype base struct{ Percent int }"),
        edited(TAX, "type Rule struct", "type Rule = rule\n\ntype rule struct"),
        WITHOUT_RATE | {"tax/rate.go": f"package tax\n\n{RATE}\nfunc oops( {{\n"},
        WITHOUT_RATE | {"tax/rate.go": f"package tax\n\n{RATE}\n{'// padding' * 250_000}\n"},
        {TAX: None, ".gitignore": "/tax/\n"},
    ],
    ids=["variadic", "generic", "variable", "constant", "promoted", "alias", "unparsable", "too large", "generated"],
)
def test_not_broken(repo, head):
    assert check(repo, head).broken == ()


def test_a_function_that_moves_within_its_package_affects_nothing(repo):
    report = check(repo, WITHOUT_RATE | {"tax/a_rate.go": f"package tax\n\n{RATE}\n"})
    assert [(each.id, each.change) for each in report.changed] == [("tax/a_rate.go::Rate", "moved")]
    assert (report.broken, names(report.radius)) == ((), ["Total"])


TWINS = SHOP | {
    "mail/one.go": "//go:build linux\n\npackage mail\n\nfunc dial(port int) {}\n",
    "mail/two.go": "//go:build !linux\n\npackage mail\n\nfunc dial(port int) {}\n",
    "mail/mail.go": "package mail\n\nfunc Send() { dial(25) }\n",
}


@pytest.mark.parametrize(("path", "broken", "doubtful"), [("mail/one.go", ["Send"], []), ("mail/two.go", [], ["Send"])])
def test_each_twin_counts_in_its_own_builds(repo, path, broken, doubtful):
    report = check(repo, edited(path, "port int", "port, tries int", TWINS), TWINS)
    assert (names(report.broken), names(report.doubtful)) == (broken, doubtful)
    assert (names(report.radius), names(report.tests)) == (["Send"], ["TestSend"])


@pytest.mark.parametrize(
    ("wiring", "broken"),
    [
        ({}, []),
        ({"go.work": "go 1.22\nuse .\nuse ./app\n"}, ["main"]),
        (
            {"app/go.mod": b"\xef\xbb\xbfmodule app\r\nreplace (\r\n\texample.com/shop => ..\\ // here\r\n)\r\n"},
            ["main"],
        ),
    ],
    ids=["published", "workspace", "replaced"],
)
def test_another_module_breaks_only_if_it_is_built_with_this_copy(repo, wiring, broken):
    app = {
        "app/go.mod": "module app\n\nrequire example.com/shop v1.0.0\n",
        "app/main.go": 'package main\n\nimport "example.com/shop/mail"\n\nfunc main() { mail.Send() }\n',
    }
    report = check(repo, {"mail/mail.go": "package mail\n", "mail/mail_test.go": None}, SHOP | app | wiring)
    assert (names(report.broken), names(report.radius)) == (broken, ["main"])


@pytest.mark.parametrize(("argument", "broken"), [("r", ["use"]), ("r.Cookie(name)", [])])
def test_only_a_call_can_give_several_arguments(repo, argument, broken):
    user = f'package log\nimport "net/http"\nfunc use(r *http.Request, name string) {{ note({argument}) }}\n'
    base = {"use.go": user, "note.go": "package log\nfunc note(a any) {}\n"}
    assert names(check(repo, {"note.go": "package log\nfunc note(a any, b error) {}\n"}, base).broken) == broken


def test_a_type_that_silently_stops_satisfying_an_interface_affects_those_who_ask_for_it(repo):
    base = {
        "page.go": "package web\ntype page struct{}\nfunc (page) Drain() {}\n",
        "end.go": "package web\nfunc end(v any) { if d, ok := v.(interface{ Drain() }); ok { d.Drain() } }\n",
    }
    report = check(repo, edited("page.go", "Drain()", "Drain(n int)", base), base)
    assert (report.broken, names(report.radius)) == ((), ["end"])


@pytest.mark.parametrize("package", ["tax", "tax_test"])
def test_a_package_is_gone_though_its_tests_are_left_behind(repo, package):
    base = SHOP | {"tax/left_test.go": f"package {package}\n"}
    assert {"Total", "Describe", "Net"} <= {*names(check(repo, {TAX: None, "levy/tax.go": SHOP[TAX]}, base).broken)}


def test_a_package_of_test_files_alone_is_there_for_the_tests_beside_it(repo):
    base = SHOP | {
        "only/help_test.go": "package only\nfunc Help() int { return 1 }\n",
        "only/use_test.go": 'package only_test\nimport ("testing"; "example.com/shop/only")\n'
        "func TestUse(t *testing.T) { only.Help() }\n",
    }
    assert names(check(repo, edited("only/help_test.go", "Help", "Aid", base), base).broken) == ["TestUse"]


POINTS = {
    "point.go": "package plane\ntype Point struct{ X, Y int }\n",
    "use.go": """package plane
        func plain() Point { return Point{1, 2} }
        func listed() []*Point { return []*Point{{1, 2}} }
        func keyed() Point { return Point{X: 1} }
        func empty() Point { return Point{} }
        """,
}


@pytest.mark.parametrize("fields", ["X, Y, Z int", "X int", "X, Y int; error"])
def test_a_literal_without_keys_must_give_every_field(repo, fields):
    report = check(repo, edited("point.go", "X, Y int", fields, POINTS), POINTS)
    assert names(report.broken) == ["listed", "plain"]
    assert "Point, which now has another number of fields" in report.broken[0].reason
    assert {"listed", "plain"} <= {*names(report.radius)}


def test_a_literal_without_keys_outlasts_a_renamed_field(repo):
    assert check(repo, edited("point.go", "X, Y", "X, Up", POINTS), POINTS).broken == ()
