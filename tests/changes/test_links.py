"""Imports are followed through symbolic links, and what cannot be followed is unread source."""

import pytest

import aftershock

TAX = "def rate():\n    return 1\n"
TESTS = {
    "app/cart.py": "from shop.tax import rate\n\ndef total():\n    return rate()\n",
    "tests/test_cart.py": "from app.cart import total\n\ndef test_total():\n    total()\n",
    "tests/test_other.py": "def test_other():\n    pass\n",
}
ALL = {"tests/test_cart.py", "tests/test_other.py"}


def link(repo, path, target):
    (repo.path / path).parent.mkdir(parents=True, exist_ok=True)
    (repo.path / path).unlink(missing_ok=True)
    (repo.path / path).symlink_to(target)


def check(repo, **options):
    return aftershock.check(repo=repo.path, base="HEAD", **options)


@pytest.mark.parametrize(
    "links",
    [
        {"shop/tax.py": "../real/tax.py"},
        {"shop": "real"},
        {"shop": "hop/", "hop": "./real", "loop": "loop", "up": ".."},
    ],
)
def test_source_is_followed_through_a_link(repo, links):
    for path, target in links.items():
        link(repo, path, target)
    repo.commit(TESTS | {"real/__init__.py": "", "real/tax.py": TAX})
    repo.write({"real/tax.py": TAX.replace("1", "2")})
    assert [it.path for it in check(repo).tests] == ["tests/test_cart.py"]
    repo.write({"real/tax.py": ""})
    assert [(it.id, it.missing) for it in check(repo).broken] == [("app/cart.py::total", "real/tax.py::rate")]


def test_a_linked_folder_of_typescript_is_followed(repo):
    link(repo, "web/shared", "../shared")
    repo.commit({"shared/a.ts": "export const a = 1;\n", "web/b.ts": 'import { a } from "./shared/a";\nf(a);\n'})
    repo.write({"shared/a.ts": "export const z = 1;\n"})
    assert [it.path for it in check(repo).broken] == ["web/b.ts"]


def test_a_linked_file_may_use_its_new_neighbours(repo):
    link(repo, "shop/user.py", "../shared/user.py")
    repo.commit({"shop/__init__.py": "", "shop/tax.py": TAX, "shared/user.py": "from .tax import rate\n"})
    repo.write({"shop/tax.py": ""})
    assert [(it.path, it.missing) for it in check(repo).doubtful] == [("shop/user.py", "shop/tax.py::rate")]


def test_a_file_that_a_link_builds_into_another_package_is_unread(repo):
    link(repo, "b/tax.go", "../a/tax.go")
    repo.commit(
        {"go.mod": "module m\n", "a/tax.go": "package p\n\nvar Rate = 1\n", "b/b.go": "package p\nvar B = Rate"}
    )
    report = check(repo.write({"a/tax.go": "package p\n"}))
    assert (report.verdict, report.limitations[0].path) == ("WARN", "a/tax.go")


@pytest.mark.parametrize("target", ["../real/new.py", "/elsewhere/tax.py"])
@pytest.mark.parametrize("head", ["working tree", "index", "patch"])
def test_a_retargeted_link_to_source_is_unread(repo, head, target):
    link(repo, "shop/tax.py", "../real/tax.py")
    repo.commit(TESTS | {"real/tax.py": TAX, "real/new.py": TAX})
    assert check(repo).verdict == "PASS"
    link(repo, "shop/tax.py", target)
    options = {"diff": f"{repo.git('diff')}\n".encode()} if head == "patch" else {"staged": head == "index"}
    if head == "index":
        repo.git("add", "-A")
    report = check(repo, **options)
    assert (report.verdict, report.broken, {it.path for it in report.tests}) == ("WARN", (), ALL)
    assert report == check(repo, cache=False, **options)


def test_a_retargeted_link_to_prose_passes(repo):
    link(repo, "README.md", "docs/a.md")
    repo.commit(TESTS | {"docs/a.md": "a", "docs/b.md": "b"})
    link(repo, "README.md", "docs/b.md")
    assert check(repo).verdict == "PASS"


@pytest.mark.parametrize("head", ["working tree", "index", "patch", "commit"])
@pytest.mark.parametrize("change", ["modified", "added", "removed"])
def test_a_submodule_is_unread_source_that_any_test_may_run(repo, make_repo, tmp_path, head, change):
    base = repo.commit(TESTS | {"shop/tax.py": TAX})
    inner = make_repo("repo/shop/sub")
    inner.commit({"lib.py": "A = 1\n"})
    if change != "added":
        base = repo.commit()
    inner.commit({"lib.py": "A = 2\n"})
    if change == "removed":
        inner.path.rename(tmp_path / "gone")
    if head != "working tree" or change == "added":
        repo.git("add", "-A")
    options = {"staged": head == "index"}
    if head == "patch":
        options = {"diff": f"{repo.git('diff', '--cached')}\n".encode()}
    elif head == "commit":
        options = {"head": repo.commit()}
    report = aftershock.check(repo=repo.path, base=base, record=tmp_path / "evidence", **options)
    assert [(it.path, it.change, it.category) for it in report.changed_files] == [("shop/sub", change, "unread")]
    assert (report.verdict, {it.path for it in report.tests}) == ("WARN", ALL)
    assert report.limitations[0].message == "shop/sub is a submodule, whose code is not read"
    assert aftershock.replay(tmp_path / "evidence", verify=True, repo=repo.path) == report
