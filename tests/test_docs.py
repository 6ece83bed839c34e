"""The manual's links lead somewhere, its pages can be found from the README, and its specs hold."""

import re
from textwrap import dedent

import pytest
import test_specs

from programs import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "benchmarks/README.md"])


def prose(page):
    return re.sub(r"(?ms)^(`{3,}).*?^\1$", "", page.read_text(encoding="utf-8"))


def blocks(page, language):
    found = re.findall(rf"(?ms)^ *(`{{3,}}){language}\n(.*?)^ *\1$", (ROOT / page).read_text(encoding="utf-8"))
    return [dedent(code) for _, code in found]


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in re.findall(r"(?m)^#+ (.*)", prose(page))}


def test_no_link_is_dead():
    found = ((page, file, anchor) for page in PAGES for file, anchor in links(page))
    assert [it for it in found if not it[1].exists() or (it[2] and it[2] not in anchors(it[1]))] == []


def test_the_readme_leads_to_every_page():
    assert {*ROOT.glob("docs/**/*.md")} - {file for file, _ in links(ROOT / "README.md")} == set()


def test_the_files_that_pages_name_exist():
    named = {it for page in PAGES for it in re.findall(r"`(\w+/[\w/]+\.py)`", prose(page))}
    homes = (ROOT, ROOT / "src/aftershock", ROOT / "benchmarks")
    assert named
    assert [path for path in sorted(named) if not any((home / path).exists() for home in homes)] == []


def test_the_specs_that_contributors_are_shown_hold(make_repo):
    edges, change = blocks("CONTRIBUTING.md", "markdown")
    test_specs.test_edges(make_repo("edges"), edges)
    test_specs.test_change(make_repo("change"), change)


def test_the_guide_to_frameworks_adds_one(make_repo, add_framework):
    page, module = "docs/internals/extending.md", {}
    (spec,), (rules,) = blocks(page, "markdown"), blocks(page, "python")
    with pytest.raises(AssertionError):
        test_specs.test_edges(make_repo("before"), spec)
    exec(rules, module)
    add_framework("python", module["RULES"])
    test_specs.test_edges(make_repo("after"), spec)


def test_the_files_that_the_action_and_the_template_name_exist():
    texts = (file.read_text(encoding="utf-8") for file in (ROOT / "action.yml", *ROOT.glob("templates/*")))
    named = {path for text in texts for path in re.findall(r"\b(?:src|docs)/[\w./-]*[\w/]", text)}
    assert named
    assert [path for path in sorted(named) if not (ROOT / path).exists()] == []
