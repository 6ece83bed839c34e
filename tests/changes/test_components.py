"""What the specs of components cannot say: odd files, and answers from the cache."""

import pytest

import aftershock
from aftershock.index.extraction import extract
from aftershock.index.fact_store import decode_facts

MARKUP = """---
import A from "./A";
---
<script setup lang="ts">const { a } = defineProps<{ a: string }>();</script>
<template><A v-for="(b, c) in d" #e="{ f }" *ngIf="g | h: 1 as i; else j" [k]="l" m="{n}" {...o}>é {{ p < q }}
{#each r as s (s.t)}{@const u = `${v}`}{/each} @for (w of x; track w) { @let y = z; } <!-- ``` --></A></template>
<style>a { b: c }</style>
"""
SUFFIXES = [".vue", ".svelte", ".astro", ".mdx", ".nghtml", ".ipynb"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_that_is_cut_short_is_read_as_far_as_it_goes(suffix):
    for end in range(0, len(MARKUP), 7):
        facts = decode_facts(extract(suffix, MARKUP[:end].replace("\n", "\r\n").encode("utf-8-sig")))
        assert all(span.end_line <= 8 for it in facts.declarations for span in it.spans)


@pytest.mark.parametrize("suffix", SUFFIXES[:-1])
def test_markup_that_is_not_understood_is_no_problem(suffix):
    text = '<template><a :b="c d" [e]="f g">{{ h i }} { j k }</a></template>'
    assert decode_facts(extract(suffix, text.encode())).problem == ""


def test_warm_answers_follow_what_the_build_imports(repo):
    repo.commit(
        {
            "nuxt.config.ts": "export default defineNuxtConfig({});",
            "utils/a.ts": "export function pounds() { return 1; }",
            "utils/b.ts": "export const B = 1;",
            "app.vue": '<script setup>import.meta.glob("./games/*.ts")</script>'
            "<template><Card />{{ pounds() }}</template>",
        }
    )
    edits = [
        {"utils/a.ts": "export const A = 1;"},
        {"utils/b.ts": "export function pounds() { return 2; }"},
        {"components/Card.vue": "<template><a /></template>", "games/darts.ts": "export const score = 1;"},
        {"nuxt.config.ts": 'export default defineNuxtConfig({ srcDir: "src" });'},
    ]
    broken = []
    for edit in edits:
        repo.write(edit)
        warm = aftershock.check(repo=repo.path, base="HEAD")
        assert warm == aftershock.check(repo=repo.path, base="HEAD", cache=False)
        broken.append((len(warm.broken), len(warm.doubtful)))
    assert broken == [(1, 0), (0, 0), (0, 0), (0, 1)]


def test_prose_in_mdx_changes_no_definition_and_selects_the_tests_that_import_it(repo):
    test = 'import Guide from "./guide.mdx";\ntest("shows", () => show(Guide));'
    repo.commit({"package.json": '{"scripts": {"test": "jest"}}', "a.test.js": test, "guide.mdx": "Old <b>text</b>"})
    report = aftershock.check(repo=repo.write({"guide.mdx": "New <b>text</b>"}).path, base="HEAD")
    assert (report.changed, [it.path for it in report.tests]) == ((), ["a.test.js"])


def test_a_minified_bundle_is_one_definition_that_may_export_anything(repo):
    bundle = "".join(f"function f{n}(a,b){{return a+b}}" for n in range(100))
    test = 'import { f1 } from "./vendor-Ab3d.js";\ntest("sum", () => f1(1, 2));\n'
    repo.commit({"vendor-Ab3d.js": bundle + "export{f1};", "a.test.js": test})
    repo.write({"vendor-Ab3d.js": bundle.replace("+", "-") + "export{f2 as f1};"})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert [it.id for it in report.changed] == ["vendor-Ab3d.js::<module>"]
    assert (report.verdict, [it.path for it in report.tests]) == ("PASS", ["a.test.js"])
