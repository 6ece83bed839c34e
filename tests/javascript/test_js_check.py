"""The gate on JavaScript and TypeScript repositories, through the command line."""

import pytest

BELLS = "export function ring() {\n  return 1\n}\nexport function mute() {\n  return 0\n}\n"


def check(repo, base, head):
    repo.commit(base)
    return repo.write(head).json("check", "--base", "HEAD")


def ids(report, key):
    return [entry["id"] for entry in report[key]]


def test_a_hook_selects_the_tests_of_its_suite_alone(repo):
    tests = """
        import { mute, ring } from "./bells"
        describe("loud", () => {
          beforeEach(() => ring())
          it("wakes", () => {})
        })
        describe("quiet", () => {
          it("sleeps", () => mute())
          it.each([ring])("stirs", (sound) => sound())
        })
    """
    report = check(repo, {"bells.js": BELLS, "bells.test.js": tests}, {"bells.js": BELLS.replace("1", "2")})
    assert sorted(ids(report, "tests")) == ["bells.test.js::loud::wakes", "bells.test.js::quiet::stirs"]
    assert report["verdict"] == "PASS"


def test_a_skipped_test_closes_no_gap(repo):
    tests = 'import { ring } from "./bells"\nit.skip("rings", () => ring())\nit("runs", () => {})\n'
    report = check(repo, {"bells.js": BELLS, "bells.test.js": tests}, {"bells.js": BELLS.replace("1", "2")})
    assert ids(report, "uncovered") == ["bells.js::ring"]


def test_shared_tests_run_in_the_suite_that_calls_their_helper(repo):
    base = {
        "bells.js": BELLS,
        "test/shared.js": 'import { ring } from "../bells"\nexport function chimes() { it("rings", () => ring()) }\n',
        "test/tower.js": """
            import { chimes } from "./shared"
            describe("tower", () => {
              chimes()
              it("stands", () => {})
            })
        """,
    }
    report = check(repo, base, {"bells.js": BELLS.replace("1", "2")})
    assert "test/tower.js::tower" in ids(report, "tests")
    assert report["uncovered"] == []


def test_making_an_instance_runs_its_fields(repo):
    base = {
        "bells.js": BELLS,
        "clock.js": 'import { ring } from "./bells"\nexport class Clock { tone = ring() }\n',
        "clock.test.js": 'import { Clock } from "./clock"\ntest("builds", () => new Clock())\n',
    }
    report = check(repo, base, {"bells.js": BELLS.replace("1", "2")})
    assert ids(report, "tests") == ["clock.test.js::builds"]


@pytest.mark.parametrize(
    ("before", "after", "user"),
    [
        ("export function a() {}", "export function b() {}", 'import { a } from "./lib"\nconst use = () => a()'),
        ("export function a() {}", "function a() {}", 'import * as lib from "./lib"\nconst use = () => lib.a()'),
        ("exports.a = () => 1", "exports.b = () => 1", 'const use = () => require("./lib").a()'),
        ("export enum E { A, B }", "export enum E { A }", 'import { E } from "./lib"\nconst use = () => E.B'),
        ("export type T = 1", "export type U = 1", 'import type { T } from "./lib"\nconst use = (t: T) => t'),
        ("export const o = { a() {} }", "export const o = {}", 'import { o } from "./lib"\nconst use = () => o.a()'),
        (
            "export function a(x: 1) {}",
            "export function a(x: 1, y: 2) {}",
            'import { a } from "./lib"\nconst use = () => a(1)',
        ),
    ],
)
def test_what_is_still_used_is_broken(repo, before, after, user):
    report = check(repo, {"lib.ts": before, "main.ts": user}, {"lib.ts": after})
    assert "main.ts::use" in ids(report, "broken")


def test_plain_javascript_takes_any_arguments(repo):
    base = {"lib.js": "export function a(x) {}", "main.js": 'import { a } from "./lib"\nconst use = () => a(1)'}
    assert check(repo, base, {"lib.js": "export function a() {}"})["broken"] == []


def test_a_syntax_error_warns_and_breaks_nothing(repo):
    base = {"bells.js": BELLS, "main.js": 'import { mute } from "./bells"\nconst use = () => mute()'}
    report = check(repo, base, {"bells.js": "export function ring( {\n"})
    assert (report["verdict"], report["broken"]) == ("WARN", [])


def test_an_edited_alias_reaches_its_users(repo):
    config = '{"compilerOptions": {"paths": {"sound": ["./%s"]}}}'
    base = {
        "a.ts": BELLS,
        "b.ts": BELLS,
        "tsconfig.json": config % "a",
        "main.ts": 'import { ring } from "sound"\nexport const use = () => ring()',
    }
    assert "main.ts::use" in ids(check(repo, base, {"tsconfig.json": config % "b"}), "radius")


def test_a_test_that_uses_an_object_reaches_what_its_file_registered_on_it(repo):
    base = {
        "bells.js": BELLS,
        "app.js": """
            import server from "server"
            import { ring } from "./bells"
            export const app = server()
            app.get("/ring", (request, reply) => reply.send(ring()))
        """,
        "app.test.js": 'import ask from "ask"\nimport { app } from "./app"\ntest("rings", () => ask(app, "/ring"))\n',
    }
    report = check(repo, base, {"bells.js": BELLS.replace("1", "2")})
    assert (ids(report, "tests"), report["uncovered"]) == (["app.test.js::rings"], [])
