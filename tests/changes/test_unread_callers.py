"""A route that only files outside the graph call is not withdrawn in silence."""

import pytest

import aftershock
from aftershock.render import formats

APP = '@app.post("/api/v1/orders/{id}/refund")\ndef refund(id):\n    return 1\n'
SHOP = {
    "server/app.py": APP,
    "tests/test_app.py": "from server.app import refund\n\ndef test_refund():\n    refund(1)\n",
    "web/http.ts": 'import axios from "axios";\nexport const http = axios.create({ baseURL: "/api/v1/orders" });\n',
}
RENAME = {"server/app.py": ("/refund", "/repay")}
VUE = """
<template>
  <!-- <script>fetch("/api/v1/orders/1/refund", { method: "POST" })</script> -->
  <button @click="send(id)">R\u00fcckgabe > "now"</button>
</template>
<script type="application/ld+json">{"a": 1, "b": 2}</script>
<script src="./more.js" />
<script setup lang="ts" generic="T extends Array<string>">
import { http } from "./http";
const { id } = defineProps<{ id: string }>();
function send(id: string) {
  return http.post(`/${id}/refund`);
}
</script>
<style>a { color: red }</style>
"""
SVELTE = """
<script context="module">export const title = "Refund";</script>
<script>
  export let id;
  $: label = title + id;
  const send = () => fetch(`/api/v1/orders/${id}/refund`, { method: "POST" });
</script>
{#if id}<button on:click={send}>{label}</button>{/if}
"""


@pytest.mark.parametrize(("path", "text", "line"), [("web/Refund.vue", VUE, 11), ("web/Refund.svelte", SVELTE, 5)])
def test_a_components_script_is_broken(check, path, text, line):
    answer = check(SHOP | {path: text}, RENAME)
    assert [(it.id, it.path, it.line) for it in answer.report.broken] == [(f"{path}::send", path, line)]
    assert (answer.verdict, answer.limitations) == ("FAIL", [])
    assert all(aftershock.dumps(answer.report, format=format) for format in formats(aftershock.Report))


def test_a_component_that_moves_with_the_route_is_not(check):
    answer = check(SHOP | {"web/Refund.vue": VUE}, RENAME | {"web/Refund.vue": ("/refund`", "/repay`")})
    assert (answer.broken, answer.limitations) == ({}, [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("web/B.vue", '<script lang="coffee">act = (id) -> post "/api/v1/orders/#{id}/refund"</script>'),
        ("android/Api.kt", '@POST("orders/{id}/refund")\nfun refund(id: String)'),
        ("ios/Api.swift", 'let url = "\\(base)/api/v1/orders/\\(id)/refund"'),
        ("jobs/refund.sh", "curl -X POST http://shop:8000/api/v1/orders/$1/refund"),
        ("lib/shop.rb", 'post("/orders/" + id + "/refund")'),
    ],
)
def test_what_may_call_it_is_a_warning(check, path, text):
    answer = check(SHOP | {path: text}, RENAME)
    assert (answer.verdict, answer.broken) == ("WARN", {})
    assert [(it.path, it.line, it.route) for it in answer.report.doubtful] == [
        (path, 1, "POST /api/v1/orders/*/refund")
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"a.rb": 'post("/api/v2/orders/1/refund")'},
        {"a.rb": 'post("/api/v1/orders/1/refunds"); post("/orders/1/refund/undo"); read("/var/orders/1/refund")'},
        {"a.rb": 'post("/orders/1/refund")', ".aftershock.toml": '[files]\nignore = ["*.rb"]'},
        {"a.rb": 'post("/orders/1/refund")', ".aftershock.toml": '[[waivers]]\nroute = "/orders"\nreason = "moved"'},
    ],
)
def test_other_paths_ignored_files_and_waived_routes_are_not(check, files):
    assert check(SHOP | files, RENAME).verdict == "PASS"


def test_warm_cold_replayed_and_remembered_agree(repo, tmp_path):
    repo.commit(SHOP | {"web/Refund.vue": VUE, "a.rb": 'post("/orders/1/refund")'})
    for old, new in (("/refund", "/repay"), ("return 1", "return 2"), ("post", "put")):
        repo.write({"server/app.py": APP.replace(old, new)})
        cold = aftershock.check(repo=repo.path, base="HEAD", cache=False)
        warm = aftershock.check(repo=repo.path, base="HEAD", record=tmp_path / "run.evidence")
        assert cold == warm == aftershock.replay(tmp_path / "run.evidence")
    assert aftershock.record_review(repo=repo.path, base="HEAD", pr=1).findings == 3
    assert "Refund.vue" in aftershock.review_context(repo=repo.path, base="HEAD").block


def test_components_of_another_repository_are_traced(make_repo):
    """Its other code shows a use of us, which would have been taken for all that there is."""
    web, shop = make_repo("web"), make_repo("shop")
    web.commit({"web/http.ts": SHOP["web/http.ts"], "web/Refund.vue": VUE, "web/up.ts": 'fetch("/api/v1/health");'})
    app = APP + '@app.get("/api/v1/health")\ndef health(): ...\n'
    shop.commit({"app.py": app, "system-map.yaml": "repos: {shop: {}, web: {depends_on: [shop], checkout: ../web}}"})
    for old, new, broken in (("return 1", "return 2", 0), ("/refund", "/repay", 1)):
        (entry,) = aftershock.check(
            repo=shop.write({"app.py": app.replace(old, new)}).path, base="HEAD"
        ).cross_repo.affected
        assert ([(it.id, it.line) for it in entry.consumers], len(entry.broken)) == (
            [("web/Refund.vue::send", 11), ("web/Refund.vue::default", 3)],
            broken,
        )
