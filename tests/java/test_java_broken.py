"""What a change to Java breaks, and what only looks as if it did."""

import pytest

import aftershock

ROOT = "src/main/java/"
TAX = """package money;
public class Tax {
    public static final int CAP = 1;
    public Tax(String region) { }
    public int rate(int price) { return 1; }
    public int rate(String code) { return 2; }
    public static int floor() { return 3; }
    public static int most() { return 4; }
    public String toString() { return "tax"; }
    public enum Kind { LOW, HIGH }
}
"""
RULE = "package money;\npublic interface Rule { int apply(int price); }\n"
TILL = """package shop;
import static money.Tax.floor;
import money.Rule;
import money.Tax;
class Till {
    Object make() { return new Tax("x"); }
    int byPrice(Tax tax) { return tax.rate(1); }
    int byCode(Tax tax) { return tax.rate("a"); }
    int cap() { return Tax.CAP + Tax.most(); }
    int least() { return floor(); }
    String text(Tax tax) { return tax.toString(); }
    void kind(Tax.Kind kind) { switch (kind) { case HIGH: break; } }
    Object near() { return new Slip(); }
    static class Flat implements Rule {
        @Override public int apply(int price) { return 0; }
    }
}
"""
FILES = {
    "money/Tax.java": TAX,
    "money/Rule.java": RULE,
    "shop/Till.java": TILL,
    "shop/Slip.java": "package shop;\nclass Slip { }\n",
}


def broken(repo, head, base=FILES):
    repo.commit({ROOT + path: text for path, text in base.items()} | {"pom.xml": "<project></project>"})
    repo.write({path if path.startswith(("src/", "pom")) else ROOT + path: text for path, text in head.items()})
    report = aftershock.check(repo=repo.path, base="HEAD")
    return {each.id.partition("::")[2]: each.missing.partition("::")[2] for each in report.broken}


def edited(path, old, new):
    assert old in FILES[path]
    return {path: FILES[path].replace(old, new)}


def tax(old, new):
    return edited("money/Tax.java", old, new)


BREAKS = {
    "a renamed method": (tax(" rate(", " share("), {"Till.byPrice": "Tax.rate", "Till.byCode": "Tax.rate"}),
    "one overload": (tax("public int rate(String code) { return 2; }", ""), {"Till.byCode": "Tax.rate"}),
    "a parameter's type": (tax("rate(int price)", "rate(Rule price)"), {"Till.byPrice": "Tax.rate"}),
    "a constructor's parameters": (tax("(String region)", "(String region, int year)"), {"Till.make": "Tax.Tax"}),
    "a method made private": (tax("public int rate(int", "private int rate(int"), {"Till.byPrice": "Tax.rate"}),
    "a method that is no longer static": (tax("static int most", "int most"), {"Till.cap": "Tax.most"}),
    "a field": (tax("CAP", "MOST"), {"Till.cap": "Tax.CAP"}),
    "a static import": (tax("floor", "base"), {"Till.least": "Tax.floor"}),
    "an enum's constant": (tax(", HIGH", ""), {"Till.kind": "Tax.Kind.HIGH"}),
    "a nested class": (tax("Kind", "Sort"), {"Till.kind": "Tax.Kind"}),
    "a class of the package": ({"shop/Slip.java": None}, {"Till.near": "Slip"}),
    "an imported class": ({"money/Rule.java": None}, {"Till.Flat": "Rule"}),
    "a new abstract method": (
        edited("money/Rule.java", "int apply", "int name(); int apply"),
        {"Till.Flat": "Rule.name"},
    ),
    "what is overridden": (edited("money/Rule.java", "int apply(int price);", ""), {"Till.Flat.apply": "Rule.apply"}),
}


@pytest.mark.parametrize("name", BREAKS)
def test_breaks(repo, name):
    head, expected = BREAKS[name]
    assert broken(repo, head) == expected


def test_a_removed_package_breaks_its_users(repo):
    found = broken(repo, {"money/Tax.java": None, "money/Rule.java": None})
    assert (found["Till.make"], found["Till.Flat"], "Till.near" in found) == ("Tax", "Rule", False)


def test_a_removed_package_breaks_those_that_import_it_whole(repo):
    base = {
        "money/Rule.java": RULE,
        "shop/Cart.java": "import money.*;\nimport java.util.*;\nclass Cart { Rule rule; }",
    }
    assert broken(repo, {"money/Rule.java": None}, base) == {"Cart.rule": "Rule"}


HARMLESS = {
    "a wider parameter": tax("rate(int price)", "rate(long price)"),
    "a boxed parameter": tax("rate(int price)", "rate(Integer price)"),
    "a supertype": tax("rate(String code)", "rate(CharSequence code)"),
    "varargs": tax("(String region)", "(String region, int... years)"),
    "an override of Object's": tax('public String toString() { return "tax"; }', ""),
    "a new default method": edited("money/Rule.java", "int apply", "default int name() { return 1; } int apply"),
    "a method pulled up": {
        "money/Tax.java": TAX.replace("class Tax", "class Tax extends Base").replace(" rate(int", " other(int"),
        "money/Base.java": "package money;\npublic class Base { public int rate(int price) { return 1; } }\n",
    },
    "a method that an outside class may supply": {
        "money/Tax.java": TAX.replace("class Tax", "class Tax extends org.lib.Base").replace(" rate(", " other(")
    },
    "a file that does not parse": {"money/Tax.java": "package money;\npublic class Tax { int ("},
    "a class rewritten in Kotlin": {"shop/Slip.java": None, "src/main/kotlin/shop/Slip.kt": "package shop\nclass Slip"},
    "a class that moves to another module": {
        "shop/Slip.java": None,
        "src/extra/java/shop/Slip.java": FILES["shop/Slip.java"],
    },
    "a class that a library's wildcard supplies": {
        "shop/Slip.java": None,
        **edited("shop/Till.java", "import money.Rule;", "import money.Rule;\nimport org.paper.*;"),
    },
    "a package that becomes a dependency": {
        "money/Tax.java": None,
        "money/Rule.java": None,
        "pom.xml": "<project><dependency><artifactId>money</artifactId></dependency></project>",
    },
}


@pytest.mark.parametrize("name", HARMLESS)
def test_does_not_break(repo, name):
    assert broken(repo, HARMLESS[name]) == {}


PET = "import lombok.*;\n%s class Pet { String name; %s }\n"
VET = "class Vet { String call(Pet pet) { return pet.getName(); } void feed(Pet pet) { pet.feed(); } }\n"


def test_a_namesake_in_a_module_that_may_not_be_the_one_breaks_nothing(repo):
    user = "package c;\nclass Cart { int run() { return money.Tax.floor(); } }"
    repo.commit({f"old/{ROOT}money/Tax.java": TAX, f"web/{ROOT}c/Cart.java": user})
    repo.write({f"demo/{ROOT}money/Tax.java": "package money;\npublic class Tax { }"})
    assert aftershock.check(repo=repo.path, base="HEAD").broken == ()


def test_lombok_may_take_over_an_accessor_but_no_other_method(repo):
    base = {"Pet.java": PET % ("", "String getName() { return name; } void feed() { }"), "Vet.java": VET}
    assert broken(repo, {"Pet.java": PET % ("@Getter", "")}, base) == {"Vet.feed": "Pet.feed"}


def test_what_lombok_supplied_is_missing_without_its_annotation(repo):
    base = {"Pet.java": PET % ("@Getter", "void feed() { }"), "Vet.java": VET}
    assert broken(repo, {"Pet.java": PET % ("", "void feed() { }")}, base) == {"Vet.call": "Pet.name"}


def test_a_query_of_a_spring_data_repository_can_be_missing(repo):
    pets = (
        "import org.springframework.data.jpa.repository.*;\ninterface Pets extends JpaRepository<Object, Long> { %s }"
    )
    vet = "class Vet { void one(Pets it) { it.findByName(); } void all(Pets it) { it.findAll(); } }"
    base = {"Pets.java": pets % "Object findByName(); Object findAll();", "Vet.java": vet}
    assert broken(repo, {"Pets.java": pets % ""}, base) == {"Vet.one": "Pets.findByName"}


def test_an_import_that_the_package_lacks_is_an_orphan_unless_it_may_be_generated(repo):
    till = "package shop;\nimport money.Gone;\nimport money.QTax;\nimport org.lib.Thing;\nclass Till { }\n"
    repo.commit({f"{ROOT}money/Tax.java": TAX, f"{ROOT}shop/Till.java": till})
    orphans = repo.json("check", "--base", "HEAD")["health"]["orphan_imports"]
    assert [(each["specifier"], each["line"]) for each in orphans] == [("money.Gone", 2)]


def slip(body, imports=""):
    return {"shop/Slip.java": f"package shop;\nimport money.Tax;\n{imports}\nclass Slip {{ {body} }}\n"}


MISTAKES = {
    "a missing class": slip("", "import money.Taxx;"),
    "a missing method": slip("int f(Tax tax) { return tax.share(1); }"),
    "a missing field": slip("int f() { return Tax.MOST; }"),
    "a call that does not fit": slip("int f(Tax tax) { return tax.rate(1, 2); }"),
    "an abstract method": slip("static class Own implements money.Rule { }"),
    "a file of another name": {"money/Rule.java": None, "money/Law.java": RULE},
    "a class that is declared twice": {"shop/Copy.java": FILES["shop/Slip.java"]},
    "another package": tax("package money", "package cash"),
    "a class that is made a test's": {"money/Rule.java": None, "src/test/java/money/Rule.java": RULE},
    "a class that is no longer public": edited("money/Rule.java", "public interface", "interface"),
    "a method that is no longer public": tax("public static int most", "static int most"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_what_the_change_itself_keeps_from_compiling(repo, name):
    assert broken(repo, MISTAKES[name])


def test_a_mistake_of_the_base_is_no_break(repo):
    base = FILES | slip("int f(Tax tax) { return tax.share(1); }", "import money.Taxx;")
    assert broken(repo, slip("int g(Tax tax) { return 1 + tax.share(1); }", "import money.Taxx;"), base) == {}


@pytest.mark.parametrize("name", ["a method that an outside class may supply", "a package that becomes a dependency"])
def test_what_a_library_may_supply_is_doubtful(repo, name):
    assert broken(repo, HARMLESS[name]) == {}
    assert aftershock.check(repo=repo.path, base="HEAD").doubtful


@pytest.mark.parametrize("value", ["price -> 1", "new money.Rule() { public int apply(int price) { return 1; } }"])
def test_a_lambda_or_an_anonymous_class_whose_interface_gains_a_method(repo, value):
    base = {"money/Rule.java": RULE, "Use.java": f"class Use {{ money.Rule f() {{ return {value}; }} }}"}
    assert broken(repo, edited("money/Rule.java", "int apply", "int name(); int apply"), base)


def test_a_module_that_stops_depending_on_one_that_it_uses(repo):
    pom = "<project><artifactId>%s</artifactId>%s</project>"
    needs = "<dependencies><dependency><artifactId>money</artifactId></dependency></dependencies>"
    repo.commit(
        {
            "money/pom.xml": pom % ("money", ""),
            f"money/{ROOT}money/Rule.java": RULE,
            "web/pom.xml": pom % ("web", needs),
            f"web/{ROOT}web/Use.java": "package web;\nimport money.Rule;\nclass Use { Rule rule; }",
        }
    )
    repo.write({"web/pom.xml": pom % ("web", "")})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert (report.broken, [each.line for each in report.doubtful]) == ((), [2])


def test_a_library_of_the_same_group_may_add_a_class_to_a_package(repo):
    library = "<dependency><groupId>money</groupId><artifactId>rates</artifactId></dependency>"
    pom = f"<project><artifactId>shop</artifactId>{library}</project>"
    assert broken(repo, MISTAKES["a missing class"] | {"pom.xml": pom}) == {}
    assert aftershock.check(repo=repo.path, base="HEAD").doubtful
