"""Every link in the manual leads somewhere, and every page can be found from the README."""

import re

from programs import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "benchmarks/README.md"])


def prose(page):
    return re.sub(r"(?ms)^(`{3,}).*?^\1$", "", page.read_text(encoding="utf-8"))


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
