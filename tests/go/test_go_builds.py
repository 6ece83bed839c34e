"""A change's own mistakes, and the builds that it makes impossible. `go vet` says the same of each."""

import os
import subprocess
from textwrap import dedent

import pytest
from go_shop import SHOP, check, edited

import programs

TAX, MAIL = "tax/tax.go", "mail/mail.go"
TEXT = dedent(SHOP[TAX]).lstrip("\n")
USER = 'package mail\n\nimport "example.com/shop/tax"\n\nfunc Send() { %s }\n'

IMPOSSIBLE = {
    "module renamed": {"go.mod": "module example.com/store\n\ngo 1.22\n"},
    "package made a module": {"tax/go.mod": "module example.com/shop/tax\n\ngo 1.22\n"},
    "made a test": {TAX: None, "tax/tax_test.go": TEXT},
    "for another system": {TAX: None, "tax/tax_windows.go": TEXT},
    "hidden": {TAX: None, "tax/_tax.go": TEXT},
    "ignored": {TAX: f"//go:build ignore\n\n{TEXT}"},
    "tagged": {TAX: f"//go:build (paid || trial) && !js\n\n{TEXT}"},
    "old constraint": {TAX: f"// +build windows\n\n{TEXT}"},
    "two packages": {"tax/more.go": "package levy\n"},
    "a program": edited(TAX, "package tax", "package main"),
    "a cycle": edited(TAX, "package tax", 'package tax\n\nimport _ "example.com/shop/cart"'),
    "a test's cycle": {"tax/a_test.go": 'package tax\n\nimport _ "example.com/shop/cart"\n'},
    "declared twice": {"tax/more.go": "package tax\n\nfunc Rate() {}\n"},
    "internal": {
        "tax/internal/x/x.go": "package x\n",
        "mail/x.go": 'package mail\n\nimport _ "example.com/shop/tax/internal/x"\n',
    },
    "a missing package": {"mail/x.go": 'package mail\n\nimport _ "example.com/shop/taxx"\n'},
    "a missing name": {MAIL: USER % "tax.Rtae(1)"},
    "a missing method": {MAIL: USER % "tax.Rule{}.Undo()"},
    "a call that does not fit": {MAIL: USER % "tax.Rate(1, 2)"},
}
POSSIBLE = {
    "a constraint that holds": {TAX: f"//go:build !js && go1.18\n\n{TEXT}"},
    "twins": {TAX: f"//go:build unix\n\n{TEXT}", "tax/tax_windows.go": TEXT},
    "a generator": {"tax/gen.go": "//go:build ignore\n\npackage main\n\nfunc Rate() {}\nfunc main() {}\n"},
    "an outer test": {"tax/a_test.go": 'package tax_test\n\nimport _ "example.com/shop/cart"\n'},
    "test data": {"tax/testdata/a.go": "package a\n\nfunc f() { missing() }\n"},
}


def builds(repo):
    environment = os.environ | {"GOFLAGS": "-mod=readonly", "GOPROXY": "off", "GOOS": "linux", "GOWORK": "off"}
    command = [programs.program("go", "scripts/setup-toolchains"), "vet", "./..."]
    return not subprocess.run(command, cwd=repo.path, env=environment, capture_output=True, check=False).returncode


@pytest.mark.parametrize("name", [*IMPOSSIBLE, *POSSIBLE])
def test_a_break_is_what_go_refuses(repo, name):
    report = check(repo, (IMPOSSIBLE | POSSIBLE)[name])
    assert bool(report.broken) == (name in IMPOSSIBLE)
    assert report.broken or not report.doubtful
    if programs.heavy:
        assert builds(repo) == (name in POSSIBLE)


@pytest.mark.parametrize(
    ("head", "words"),
    [
        ({TAX: None, "tax/tax_linux.go": TEXT}, "never built for darwin"),
        ({"tax/gen.go": "package tax\n\n//go:generate maker\n", MAIL: USER % "tax.Made()"}, "go:generate"),
        ({".gitignore": "*.pb.go", MAIL: USER % "tax.Made()"}, "git ignores"),
        ({TAX: None, ".gitignore": "/tax/\n"}, "git ignores"),
    ],
)
def test_doubtful(repo, head, words):
    report = check(repo, head)
    assert (report.broken, {words in each.doubt for each in report.doubtful}) == ((), {True})


def test_what_did_not_build_at_the_base_is_no_break(repo):
    base = SHOP | {MAIL: USER % "tax.Rtae(1)"} | IMPOSSIBLE["a cycle"]
    report = check(repo, {MAIL: None, "mail/send.go": USER % "tax.Rtae(2)", TAX: base[TAX] + "\nvar X = 1\n"}, base)
    assert (report.broken, report.doubtful) == ((), ())
