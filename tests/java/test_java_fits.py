"""Changes that stop code from compiling, though it runs nothing that changed. That code is in the radius."""

import re

import pytest

import aftershock

TEST = "package use;\nclass UseTest { @org.junit.jupiter.api.Test void runs() { Object it = Use.class; } }\n"
SHAPE = "interface Shape { int size(); }"
BASE = "class Base { public void run() throws Exception { } }"
RUN = "class Use extends Base { public void run() throws Exception { } }"

# The declarations, an edit to them, the code that then fails, where it does, and whether that is certain.
CASES = {
    "a required element": (["@interface Mark { }"], ("{ }", "{ int rank(); }"), "@Mark class Use { }", "Use", True),
    "a lost default": (
        ["@interface Mark { int rank() default 1; }"],
        (" default 1", ""),
        "class Use { @Mark void go() { } }",
        "Use.go",
        True,
    ),
    "an element's type": (
        ["@interface Mark { int value(); }"],
        ("int ", "String "),
        "class Use { void go(@Mark(1) int a) { } }",
        "Use.go",
        False,
    ),
    "a lost parent": (
        ["class Tax implements Runnable { public void run() { } }"],
        (" implements Runnable", ""),
        "class Use { Runnable go(Tax tax) { return tax; } }",
        "Use.go",
        False,
    ),
    "a parent's lost parent": (
        ["class Base implements Cloneable { }", "class Tax extends Base { }"],
        (" implements Cloneable", ""),
        "class Use { Cloneable go(Tax tax) { return tax; } }",
        "Use.go",
        False,
    ),
    "a parent's argument": (
        ["interface Store extends java.util.List<Integer> { }"],
        ("Integer", "Long"),
        "class Use { int go(Store store) { return store.get(0); } }",
        "Use.go",
        False,
    ),
    "a narrowed bound": (
        ["class Box<T> { }"],
        ("<T>", "<T extends Number>"),
        "class Use { Box<String> box; }",
        "Use.box",
        False,
    ),
    "a class in a bound": (
        ["class Tax implements Cloneable { }"],
        (" implements Cloneable", ""),
        "class Use { <T extends Tax> Cloneable go(T it) { return it; } }",
        "Use.go",
        False,
    ),
    "a class that is hidden": (
        ["class Tax { public static class Kind { } }"],
        ("public static", "static"),
        "class Use { void go(Tax.Kind kind) { } }",
        "Use.go",
        False,
    ),
    "an exception that is none": (
        ["class Late extends Exception { }"],
        (" extends Exception", ""),
        "class Use { void go() throws Late { } }",
        "Use.go",
        False,
    ),
    "an overridden method's result": (
        [SHAPE],
        ("int ", "long "),
        "class Use implements Shape { public int size() { return 1; } }",
        "Use.size",
        False,
    ),
    "an anonymous class's override": (
        [SHAPE],
        ("int ", "long "),
        "class Use { Object it = new Shape() { public int size() { return 1; } }; }",
        "Use.it.size",
        False,
    ),
    "a method made final": ([BASE], ("public void", "public final void"), RUN, "Use.run", False),
    "a method that throws less": ([BASE], (" throws Exception", ""), RUN, "Use.run", False),
    "a grandparent's new method": (
        ["class Root {  }", "class Base extends Root { }"],
        ("{  }", "{ public int run() { return 1; } }"),
        RUN,
        "Use.run",
        False,
    ),
    "two defaults of one name": (
        ["interface Left { }", "interface Right { default void run() { } }"],
        ("{ }", "{ default void run() { } }"),
        "class Use implements Left, Right { }",
        "Use",
        False,
    ),
    "a sealed class's new kind": (
        ["sealed interface Shape { record Dot() implements Shape { } }"],
        ("{ } }", "{ } record Line() implements Shape { } }"),
        "class Use { int go(Shape it) { return switch (it) { case Shape.Dot dot -> 1; }; } }",
        "Use.go",
        False,
    ),
    "a record's new component": (
        ["record Point(int x) { }"],
        ("int x", "int x, int y"),
        "class Use { boolean go(Object it) { return it instanceof Point(int x); } }",
        "Use.go",
        True,
    ),
}


def sides(declarations, edit, user):
    def files(texts):
        named = {re.search(r"(?:class|interface|record) (\w+)", text)[1]: text for text in texts}
        return {f"src/main/java/lib/{name}.java": f"package lib;\npublic {text}\n" for name, text in named.items()}

    assert edit[0] in declarations[0]
    others = {"src/main/java/use/Use.java": f"package use;\nimport lib.*;\n{user}\n", "pom.xml": "<project/>"}
    return files([declarations[0].replace(*edit)]), files(declarations) | others


def check(repo, head, base):
    repo.commit(base | {"src/test/java/use/UseTest.java": TEST})
    repo.write(head)
    return aftershock.check(repo=repo.path, base="HEAD")


@pytest.mark.parametrize("name", CASES)
def test_what_no_longer_compiles_is_in_the_radius(repo, name):
    *case, user, is_certain = CASES[name]
    report = check(repo, *sides(*case))
    id = f"src/main/java/use/Use.java::{user}"
    assert (id, 1) in [(item.id, item.hops) for item in report.radius]
    assert [item.id for item in report.broken] == [id] * is_certain
    assert [test.path for test in report.tests] == ["src/test/java/use/UseTest.java"]


@pytest.mark.parametrize(
    ("declaration", "edit", "user"),
    [
        ("@interface Mark { }", ("{ }", "{ int rank() default 1; }"), "class Use { @Mark void go() { } }"),
        ("class Tax { }", ("Tax", "Tax implements Cloneable"), "class Use { void go(Tax tax) { } }"),
        ("class Tax { }", ("class", "@Deprecated final class"), "class Use { void go(Tax tax) { } }"),
        (BASE, ("{ }", "{ System.gc(); }"), RUN),
        (BASE, ("{ } }", "{ } public void stop() { } }"), RUN),
    ],
)
def test_what_takes_nothing_away_leaves_them_alone(repo, declaration, edit, user):
    report = check(repo, *sides([declaration], edit, user))
    assert report.changed
    assert (report.radius, report.broken) == ((), ())


@pytest.mark.parametrize(
    ("name", "before", "after", "is_selected"),
    [
        ("module-info", "module shop { exports lib; }", "module shop { }", True),
        ("use/package-info", "package use;", "@NonNullApi package use;", True),
        ("use/package-info", "@NonNullApi package use;", "package use;", True),
        ("use/package-info", "@NonNullApi package use;", "/** Uses. */ @NonNullApi package use;", False),
    ],
)
def test_what_is_said_of_a_module_or_a_package_selects_its_tests(repo, name, before, after, is_selected):
    path = f"src/main/java/{name}.java"
    report = check(repo, {path: after}, {path: before, "src/main/java/use/Use.java": "package use;\nclass Use { }"})
    assert len(report.tests) == is_selected


def test_a_call_that_no_longer_fits_what_lombok_supplies_is_in_the_radius(repo):
    user = "class Use { void go(Tax tax) { tax.setRate(1); } }"
    report = check(repo, *sides(["@lombok.Data class Tax { int rate; }"], ("int", "String"), user))
    assert [item.id for item in report.radius] == ["src/main/java/use/Use.java::Use.go"]
