"""A file's route depends on other files, so an edit to those must link it again."""

import json

import pytest

import aftershock

NEXT = json.dumps({"dependencies": {"next": "15"}, "devDependencies": {"cypress": "13"}})
FILES = {
    "package.json": NEXT,
    "app/layout.tsx": "export default function Root() {}\n",
    "app/films/[id]/page.tsx": "export default function Film() {}\n",
    "app/api/films/route.ts": "export function GET() {}\n",
    "lib/client.tsx": "export const films = () => fetch('/api/films');\n"
    "export const To = (id) => <a href={`/films/${id}`} />;\n",
    "cypress/e2e/film.cy.ts": "it('opens', () => cy.visit('/films/1'));\n",
}


@pytest.mark.parametrize(
    "edit",
    [
        {"package.json": NEXT.replace("next", "react")},
        {"next.config.js": "export default { basePath: '/shop' };\n"},
        {"app/films/layout.tsx": "export default function Films() {}\n"},
        {"app/layout.tsx": "export default function Renamed() {}\n"},
        {"app/layout.tsx": None},
        {"middleware.ts": "export function middleware() {}\n"},
    ],
    ids=lambda edit: next(iter(edit)),
)
def test_a_warm_graph_is_the_cold_one(repo, edit):
    repo.commit(FILES)
    before = aftershock.export_graph(repo=repo.path).edges
    repo.commit(edit)

    warm = aftershock.export_graph(repo=repo.path).edges

    assert warm != before
    assert warm == aftershock.export_graph(repo=repo.path, cache=False).edges


def test_a_link_with_a_computed_segment_needs_its_dynamic_page(repo):
    repo.commit(FILES | {"app/films/new/page.tsx": "export default function New() {}\n"})
    repo.write({"app/films/[id]/page.tsx": None})

    report = aftershock.check(repo=repo.path, base="HEAD", cache=False)

    assert [it.id for it in report.broken] == ["lib/client.tsx::To"]
    assert [it.path for it in report.doubtful] == ["cypress/e2e/film.cy.ts"]
