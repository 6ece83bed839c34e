"""Links from the page to the source."""

import re

import pytest

import aftershock

HTML = ("check", "--base", "HEAD~", "--head", "HEAD", "--format", "html")


def links(page):
    return set(re.findall(r'href="(?!#|data:,")(.*?)"', page))


def links_of(report, source_url):
    return links(aftershock.dumps(report, format="html", source_url=source_url))


@pytest.mark.parametrize(
    ("source_url", "link"),
    [
        ("https://github.example/a/b", "https://github.example/a/b/blob/%s/till.py#L3"),
        ("http://gitlab.example:8080/a/b/c.git/", "http://gitlab.example:8080/a/b/c/-/blob/%s/till.py#L3"),
        ("https://a.example/src/{path}?at={commit}#{line}", "https://a.example/src/till.py?at=%s#3"),
    ],
)
def test_an_address_or_a_pattern_gives_links_at_the_head(shop, source_url, link):
    assert link % shop.head in links_of(shop, source_url)


def test_what_was_removed_is_linked_at_the_base(shop):
    found = {link for link in links_of(shop, "https://a.example/{commit}/{path}#{line}") if "tax.py" in link}
    assert found == {f"https://a.example/{shop.head}/tax.py#1", f"https://a.example/{shop.base}/tax.py#3"}


def test_an_uncommitted_file_has_no_link_and_the_others_have_the_base(repo, report_with_names):
    report = report_with_names(["a #?%ü"])
    assert {link.partition("#L")[0] for link in links_of(report, "https://a.example/r")} == {
        f"https://a.example/r/blob/{report.base}/a%20%23%3F%25%C3%BC.js"
    }


@pytest.mark.parametrize(
    "source_url",
    [
        *(
            "javascript:secret",
            "git@a.example:secret.git",
            "a.example/secret",
            "https://",
            "https://a.example/secret b",
        ),
        *("https://me:secret@a.example/r", "https://a.example/r?token=secret", "https://a.example/{secret}/{path}"),
        *("https://a.example/secret/{path}", "https://{path}/secret/{commit}"),
    ],
)
def test_anything_else_is_refused_and_not_repeated(repo, source_url):
    done = repo.run(*HTML, "--source-url", source_url)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert "--source-url" in done.stderr
    assert "secret" not in done.stderr


def test_the_default_comes_from_ci_and_never_from_a_remote(repo, shop):
    repo.git("remote", "add", "origin", "https://github.example/a/b")
    gitlab = {"CI_PROJECT_URL": "https://code.example/a/b"}
    github = {"GITHUB_SERVER_URL": "https://code.example", "GITHUB_REPOSITORY": "a/b"}
    assert f"https://code.example/a/b/-/blob/{shop.head}/till.py#L3" in links(repo.run(*HTML, env=gitlab).stdout)
    assert f"https://code.example/a/b/blob/{shop.head}/till.py#L3" in links(repo.run(*HTML, env=github).stdout)
    plain = aftershock.dumps(shop, format="html")
    assert links(plain) == set()
    assert repo.run(*HTML).stdout == repo.run(*HTML, "--source-url", "", env=gitlab).stdout == plain

    done = repo.run(*HTML, env={"CI_PROJECT_URL": "https://me:secret@code.example/a/b"})
    assert (done.stdout, "no links" in done.stderr, "secret" in done.stderr) == (plain, True, False)
