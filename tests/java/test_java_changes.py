"""Which Java definitions an edit changes, and which files can be read."""

import re
from random import Random

import pytest

import aftershock

PATH = "src/main/java/shop/Cart.java"
CART = '''package shop;

import java.util.List;
import java.util.Map;

public class Cart {
    static final int[] SIZES = {1, 2};
    enum Kind { SMALL, LARGE }
    List<Map<String, String>> lines;
    static { System.out.println("start"); }

    public static String label() { return "a long text"; }

    String help() {
        return """
            first
              second
            """;
    }

    int total(int a) { return a + 1; }

    int total() { return 2; }

    Runnable later() { return new Runnable() { public void run() { total(3); } }; }
}
'''


def changed(repo, after, before=CART):
    repo.commit({PATH: before.encode()})
    repo.write({PATH: after if isinstance(after, bytes) else after.encode()})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert not [each for each in report.limitations if each.path]
    return {each.id.partition("::")[2]: each.change for each in report.changed}


def edited(old, new):
    assert old in CART
    return CART.replace(old, new)


UNCHANGED = {
    "comments": edited("    int total() { return", "    /** Two. */\n    int total(/* none */) { // sum\n return"),
    "import order": edited(
        "import java.util.List;\nimport java.util.Map;", "import java.util.Map;\nimport java.util.List;"
    ),
    "a wildcard import": edited("import java.util.List;\nimport java.util.Map;", "import java.util.*;"),
    "modifier order": edited("public static String", "static public String"),
    "a split string": edited('"a long text"', '"a long"\n + " text"'),
    "optional punctuation": edited("{1, 2}", "{1, 2,}").replace("LARGE }", "LARGE,; };"),
    "indentation": edited("    ", "\t"),
    "a BOM and CRLF": b"\xef\xbb\xbf" + CART.replace("\n", "\r\n").encode(),
    "a comment in Latin-1": f"// caf\xe9\n{CART}".encode("latin-1"),
}


@pytest.mark.parametrize("name", UNCHANGED)
def test_changes_nothing(repo, name):
    assert changed(repo, UNCHANGED[name]) == {}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a + 1", "a - 1", {"Cart.total": "modified"}),
        ("  second", "second", {"Cart.help": "modified"}),
        ('"start"', '"begin"', {"Cart": "modified"}),
        ("total(3)", "total(4)", {"Cart.later.run": "modified"}),
        ("LARGE", "LARGE, HUGE", {"Cart.Kind.HUGE": "added"}),
        ("SMALL, LARGE", "LARGE, SMALL", {"Cart.Kind": "modified"}),
        ("    int total()", "    @Deprecated int total()", {"Cart.total": "modified"}),
        ("    int total()", "    void clear() { }\n    int total()", {"Cart.clear": "added"}),
    ],
)
def test_changes_the_innermost_definition(repo, old, new, expected):
    assert changed(repo, edited(old, new)) == expected


def test_another_import_affects_the_users_of_its_name(repo):
    text = "import javax.mail.Session;\nclass Mail { void send(Session it) { } void idle() { } }\n"
    repo.commit({"Mail.java": text})
    repo.write({"Mail.java": text.replace("javax", "jakarta")})
    radius = {each.id for each in aftershock.check(repo=repo.path, base="HEAD").radius}
    assert "Mail.java::Mail.send" in radius
    assert "Mail.java::Mail.idle" not in radius


def test_imports_folded_into_wildcards_affect_nothing_but_another_wildcard_does(repo):
    body = "@Entity class Pet { @Id Scanner id; void f() { check(Mode.ON, LIMIT); } }"
    single = [
        "javax.db.Entity",
        "javax.db.Id",
        "javax.db.Mode",
        "java.util.Scanner",
        "static a.B.check",
        "static a.B.LIMIT",
    ]
    whole = "import javax.db.*; import java.util.*; import static a.B.*;\n" + body
    repo.commit({"Pet.java": "".join(f"import {each};" for each in single) + body})
    repo.write({"Pet.java": whole})
    assert aftershock.check(repo=repo.path, base="HEAD").radius == ()
    repo.commit()
    repo.write({"Pet.java": whole.replace("javax", "jakarta")})
    assert [each.id for each in aftershock.check(repo=repo.path, base="HEAD").radius] == ["Pet.java::<module>"]


def test_a_class_that_moves_to_another_package_is_moved(repo):
    repo.commit({PATH: CART.encode()})
    repo.write({PATH: None, PATH.replace("shop", "till"): CART.replace("package shop", "package till").encode()})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert {each.change for each in report.changed if not each.id.endswith("<module>")} == {"moved"}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("class Cart { void f( }", "could not be parsed at line 1"),
        ("class Cart { int f = " + "(" * 300 + "1" + ")" * 300 + "; }", "nested more than"),
        ("void main() { }", "outside a class"),
    ],
)
def test_what_cannot_be_read_is_a_limitation(repo, text, problem):
    repo.commit({PATH: CART.encode()})
    repo.write({PATH: text})
    report = repo.json("check", "--base", "HEAD")
    assert report["verdict"] == "WARN"
    assert problem in str(report["limitations"])


def test_damaged_source_never_stops_the_analysis(repo):
    random, words = Random(0), re.findall(r"\w+|\s+|.", CART)
    for number in range(150):
        damaged = [*words]
        for _ in range(random.randint(1, 6)):
            at = random.randrange(len(damaged))
            damaged[at : at + random.randint(0, 2)] = random.sample(
                [*words, *"<>@[]", "::", "->"], random.randint(0, 1)
            )
        repo.write({f"m{number}/Cart.java": "".join(damaged).encode()})
    repo.commit({"Local.java": "class Local { void f() { List<,> it = null; } }"})
    paths = {each.path for each in aftershock.export_graph(repo=repo.path).definitions}
    assert len(paths) == 151


def test_long_flat_code_and_cycles_are_read(repo):
    sums, branches = " + ".join(["f()"] * 2000), " else ".join(["if (true) { g(); }"] * 2000)
    text = f"""class A extends B {{ int f() {{ return 1; }} void g() {{ }} int sum() {{ return {sums}; }}
        void pick() {{ {branches} }} <T extends U, U extends T> void loop(T it) {{ it.f(); }} }}
        class B extends A {{ static final String X = Y, Y = X; }}"""
    repo.commit({"A.java": text})
    edges = {(each.source, each.target) for each in aftershock.export_graph(repo=repo.path).edges}
    assert {("A.java::A.sum", "A.java::A.f"), ("A.java::A.pick", "A.java::A.g")} <= edges


def test_a_new_enum_constant_affects_the_switches_that_have_no_default(repo):
    use = """class Use {
        int whole(Kind it) { return switch (it) { case A -> 1; case B -> 2; }; }
        void old(Kind it) { switch (it) { case A: break; case B: break; } }
        int open(Kind it) { return switch (it) { case A -> 1; default -> 2; }; }
        void oldOpen(Kind it) { switch (it) { case A: break; case B: default: break; } }
        Kind one() { return Kind.A; } }"""
    repo.commit({"Kind.java": "enum Kind { A, B }", "Use.java": use})
    repo.write({"Kind.java": "enum Kind { A, B, C }"})
    radius = {each.id for each in aftershock.check(repo=repo.path, base="HEAD").radius}
    assert radius == {"Use.java::Use.whole", "Use.java::Use.old"}


def test_a_package_is_part_of_the_product_whatever_its_name(repo):
    product = [f"core/src/main/java/shop/{name}/A.java" for name in ("generated", "tools", "vendor")]
    aside = [f"{root}/java/shop/A.java" for root in ("core/src/jmh", "core/src/generated", "vendor/lib/src/main")]
    paths = list(enumerate(product + aside))
    repo.commit({path: f"package p{at}; class A {{ int f() {{ return 1; }} }}" for at, path in paths})
    repo.write({path: f"package p{at}; class A {{ int f() {{ return 2; }} }}" for at, path in paths})
    assert sorted(each.path for each in aftershock.check(repo=repo.path, base="HEAD").uncovered) == product


@pytest.mark.parametrize("header", ["/*\n * This file is generated by jOOQ.\n */", "// Generated by protoc."])
def test_a_generators_header_makes_a_file_no_gap(repo, header):
    repo.commit({PATH: f"{header}\n{CART}"})
    repo.write({PATH: f"{header}\n{edited('a + 1', 'a - 1')}"})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert (len(report.changed), report.uncovered) == (1, ())


@pytest.mark.parametrize(
    ("members", "users"),
    [
        ("int go(int a, int b);", {"arrow", "named", "whole"}),
        ("int go(int a); void stop();", {"arrow", "named", "whole"}),
        ("int go(int a); default void stop() { }", set()),
    ],
)
def test_an_abstract_method_affects_the_lambdas_and_anonymous_classes_that_must_implement_it(repo, members, users):
    use = """class Use {
        Step arrow() { return a -> a; }
        Step named() { return Math::abs; }
        Step whole() { return new Step() { public int go(int a) { return 1; } }; }
        Step passed(Step it) { return it; } }"""
    repo.commit({"Step.java": "interface Step { int go(int a); }", "Use.java": use})
    repo.write({"Step.java": f"interface Step {{ {members} }}"})
    assert {each.id.rpartition(".")[2] for each in aftershock.check(repo=repo.path, base="HEAD").radius} == users


@pytest.mark.parametrize(
    ("fields", "users"),
    [("final int a, b, c;", ["make"]), ("final int a;", ["make"]), ("final int a, b; int c;", [])],
)
def test_a_field_affects_the_callers_of_the_constructor_that_lombok_makes_from_it(repo, fields, users):
    text = "@lombok.RequiredArgsConstructor class Pair { %s }"
    use = "class Use { Pair make() { return new Pair(1, 2); } }"
    repo.commit({"Pair.java": text % "final int a, b;", "Use.java": use})
    repo.write({"Pair.java": text % fields})
    assert [each.id.rpartition(".")[2] for each in aftershock.check(repo=repo.path, base="HEAD").radius] == users
