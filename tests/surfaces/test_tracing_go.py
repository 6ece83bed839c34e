"""Which definitions of another repository a change to a Go module reaches, or breaks."""

import pytest
from tracing_help import affected, broken, contacts, edit, traced

CORE = "bank/bank.go"
LIBRARY = {
    "go.mod": "module example.com/acme/money/v2\n",
    "money.go": "package money\n\nfunc Fee(amount int) int { return rate() }\n\nfunc rate() int { return 5 }\n",
    CORE: """
        package bank

        type base struct{}

        func (base) Close() string { return "close" }

        type Account struct {
            base
            Owner string
        }

        func Open() (*Account, error) { return &Account{}, nil }
    """,
    "bank/deposit.go": 'package bank\n\nfunc (a *Account) Deposit() string { return "deposit" }\n',
    "internal/books/books.go": "package books\n\nfunc Keep() {}\n",
    "cmd/money/main.go": "package main\n\nfunc Run() {}\n",
}
SHOP = {
    "go.mod": "module example.com/shop\n\nrequire example.com/acme/money/v2 v2.0.0\n",
    "till.go": """
        package shop

        import (
            "example.com/acme/money/v2"
            "example.com/acme/money/v2/bank"
        )

        type Till struct{ account *bank.Account }

        func charge() int { return money.Fee(1) }

        func (t Till) pay() { t.account.Deposit() }

        func leave() {
            account, _ := bank.Open()
            account.Close()
        }

        func sample() any { return bank.Account{Owner: "me"} }
    """,
    "till_test.go": 'package shop\n\nimport "testing"\n\nfunc TestCharge(t *testing.T) { charge() }\n',
}


@pytest.fixture
def repos(make_repo):
    library, shop = make_repo("lib"), make_repo("shop")
    library.commit(LIBRARY)
    shop.commit(SHOP)
    return library, shop


@pytest.mark.parametrize(
    ("path", "old", "reached"),
    [
        ("money.go", "5", {"charge": "exact"}),
        ("bank/deposit.go", '"deposit"', {"Till.pay": "inferred"}),
        (CORE, '"close"', {"leave": "inferred", "sample": "possible"}),
    ],
)
def test_reached(repos, path, old, reached):
    edit(repos[0], path, old, f"{old} + {old}")
    found = traced(*repos)
    assert (contacts(found), broken(found)) == (reached, {})


@pytest.mark.parametrize(
    ("path", "old", "new", "users"),
    [
        ("money.go", "Fee(", "Cost(", {"charge": "example.com/acme/money/v2.Fee"}),
        ("money.go", "amount int", "amount, days int", {"charge": "example.com/acme/money/v2.Fee"}),
        ("money.go", "amount int", "amount int, days ...int", {}),
        ("bank/deposit.go", "Deposit", "Put", {"Till.pay": "example.com/acme/money/v2/bank.Account.Deposit"}),
        (CORE, "Owner", "Holder", {"sample": "example.com/acme/money/v2/bank.Account.Owner"}),
    ],
)
def test_broken(repos, path, old, new, users):
    edit(repos[0], path, old, new)
    assert broken(traced(*repos)) == users


def test_commands_and_internal_packages_are_not_offered(repos):
    edit(repos[0], "money.go", "5", "6")
    assert [*affected(repos[0]).surface.api.modules] == [
        "example.com/acme/money/v2",
        "example.com/acme/money/v2/bank",
    ]
