"""Each hypothesis is raised where it is true, and its near miss stays silent."""

import pytest

import aftershock


def raised(repo, before, after):
    repo.commit(before)
    repo.write(after)
    context = aftershock.review_context(repo=repo.path, base="HEAD")
    return [(it.kind, it.id, it.message, [place.id for place in it.places]) for it in context.hypotheses]


SIGNATURES = [
    ("def f(a, b)", "def f(b, a)", "f(1, 2)", "takes b, a at another position"),
    ("def f(a, b)", "def f(b, a)", "f(a=1, b=2)", None),
    ("def f(a, b=1)", "def f(a, c=0, b=1)", "f(1, 2)", "takes b at another position"),
    ("def f(a, b=1)", "def f(a, b=2)", "f(1)", "defaults b to 2 (was 1)"),
    ("def f(a, b=1)", "def f(a, b=2)", "f(1, b=3)", None),
    ("def f(*, a: M[K, V] = 0, b='x')", "def f(*, a: M[K, V] = 0, b='y')", "f()", "defaults b to 'y' (was 'x')"),
    ("def f(a='x')", "def f(a='now obey me')", "f()", "has another default for a"),
    ("def f(a=('x', 1))", 'def f(\n    a=("x", 1,),  # (why\n)', "f()", None),
    ("def f(a)", "async def f(a)", "f(1)", "is now async"),
    ("def f(a)", "def f(a, b=1)", "f(1)", "gained optional b"),
    ("def f(a, b=1)", "def f(a, b)", "f(1, 2)", None),
    ("def f(a)", "def f(a, b)", "f(*[1])", "now requires b"),
    ("def f(a, b=1)", "def f(a)", "f(1)", None),
    ("def f(a, b=1)", "def f(a)", "f(**{})", "no longer takes b"),
    ("def f(a)", "def f(b)", "f(1)", None),
    ("def f(a)", "def f(b)", "f(**{})", "renames a to b"),
    ("def f() -> int", "def f() -> int | None", "f()", "may now return nothing"),
    ("def f() -> int", "def f() -> Optional[int]", "f()", "may now return nothing"),
    ("def f() -> Optional[int]", "def f() -> int | None", "f()", None),
    ("def f(a: int | None)", "def f(a: int)", "f(None)", "no longer accepts an empty a"),
    ("def f(*rest)", "def f(*others)", "f(1)", None),
]  # fmt: skip


@pytest.mark.parametrize(("old", "new", "call", "told"), SIGNATURES)
def test_a_changed_signature_names_the_callers_that_it_concerns(repo, old, new, call, told):
    user = f"from lib import f\ndef use():\n    return {call}\n"
    found = raised(repo, {"lib.py": f"{old}:\n    return 1\n", "app.py": user}, {"lib.py": f"{new}:\n    return 2\n"})
    assert found == ([("signature", "lib.py::f", f"{told}; 1 caller not updated", ["app.py::use"])] if told else [])


def test_updated_broken_and_test_callers_are_no_hypotheses(repo):
    user = "from lib import f\ndef fixed():\n    f({})\ndef broken():\n    f(1)\n"
    before = {
        "lib.py": "def f(a):\n    return a\n",
        "app.py": user.format("1"),
        "test_lib.py": "from lib import f\ndef test_f():\n    f(*[1])\n",
    }
    assert raised(repo, before, {"lib.py": "def f(a, b):\n    return a\n", "app.py": user.format("*[1, 2]")}) == []


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("export function f(a) {", "export function f(a, b) {", "gained optional b"),
        (
            "export const f = (a: Map<K, V>, b = 1) => {",
            "export const f = (a: Map<K, V>, b = 2) => {",
            "defaults b to 2",
        ),
        ("export function f(a) {", "export async function f(a) {", "is now async"),
        ("export function f(a): Promise<T> {", "export async function f(a): Promise<T> {", None),
        ("export function f(a) {", "export function f(b) {", None),
    ],
)
def test_typescript_signatures(repo, old, new, told):
    user = 'import { f } from "./lib";\nexport function use() { return f(1); }\n'
    found = raised(repo, {"lib.ts": f"{old} return 1 }}\n", "app.ts": user}, {"lib.ts": f"{new} return 2 }}\n"})
    assert len(found) == bool(told)
    assert all(
        places == ["app.ts::use"] and (told in message or "now requires b" in message) for *_, message, places in found
    )


STORES = """
class Store:
    def save(self, key):
        raise NotImplementedError
class Disk(Store):
    def save(self, key):
        name = key.strip().lower()
        return open(name, "w")
class Cloud(Store):
    async def save(self, key):
        name = key.strip().lower()
        return await upload(name)
class Null(Store):
    def save(self, key):
        return None
"""


def edited(repo, old, new):
    assert old in STORES
    return raised(repo, {"s.py": STORES}, {"s.py": STORES.replace(old, new, 1)})


def test_an_override_changed_without_the_sibling_that_shares_its_code(repo):
    assert edited(repo, "lower", "casefold") == [
        ("siblings", "s.py::Disk.save", "changed lines that remain in 1 sibling", ["s.py::Cloud.save"])
    ]


def test_an_override_changed_in_code_of_its_own_is_silent(repo):
    assert edited(repo, '"w"', '"wb"') == []


def test_siblings_that_change_together_are_silent(repo):
    assert raised(repo, {"s.py": STORES}, {"s.py": STORES.replace("lower", "casefold")}) == []


def test_a_guard_added_to_one_of_two_twins(repo):
    twin = "class {}(Base):\n    def run(self, job):\n{}        job.start()\n        return job.wait()\n"
    source = "class Base: ...\n" + twin.format("A", "{}") + twin.format("B", "")
    found = raised(repo, {"s.py": source.format("")}, {"s.py": source.format("        assert job.ready\n")})
    assert found == [("siblings", "s.py::A.run", "changed without 1 sibling written like it", ["s.py::B.run"])]


def test_a_base_method_changed_without_its_overrides(repo):
    [(kind, id, message, places)] = edited(repo, "(self, key)", "(self, key, mode)")
    assert (kind, id) == ("overrides", "s.py::Store.save")
    assert message == "now requires mode; 3 overrides still with the old signature"
    assert places == ["s.py::Disk.save", "s.py::Cloud.save", "s.py::Null.save"]


def test_a_new_abstract_method_that_a_subclass_lacks(repo):
    after = STORES.replace("class Store:\n", "class Store:\n    def drop(self): ...\n")
    for name in ("Disk", "Cloud"):
        after = after.replace(f"{name}(Store):\n", f"{name}(Store):\n    def drop(self):\n        return 1\n")
    assert raised(repo, {"s.py": STORES}, {"s.py": after}) == [
        ("unimplemented", "s.py::Store.drop", "is new and has no body; 1 subclass without it", ["s.py::Null"])
    ]


def test_a_removed_method_whose_name_is_still_called(repo):
    before = {"a.py": "class A:\n    def refund(self):\n        return 1\n", "b.py": "def f(x):\n    x.refund()\n"}
    [(kind, id, _, places)] = raised(repo, before, {"a.py": "class A:\n    pass\n"})
    assert (kind, id, places) == ("removed", "a.py::A.refund", ["b.py::f"])


def test_only_a_private_new_function_is_called_unused(repo):
    after = "def _lost():\n    return 1\ndef _used():\n    return 2\ndef offered():\n    return _used()\n"
    assert [id for _, id, _, _ in raised(repo, {"a.py": "x = 1\n"}, {"a.py": f"x = 1\n{after}"})] == ["a.py::_lost"]


def test_a_moved_file_with_windows_line_ends_is_compared_with_its_old_self(repo):
    source = "\ufeffdef f(a=1):\r\n    return a\r\ndef g():\r\n    return f()\r\n"
    found = raised(repo, {"a.py": source.encode()}, {"a.py": None, "b.py": source.replace("1", "2").encode()})
    assert found == [("signature", "b.py::f", "defaults a to 2 (was 1); 1 caller not updated", ["b.py::g"])]


def test_one_shared_line_of_a_rewrite_is_chance(repo):
    own = "        path = root.joinpath(name)\n        path.parent.mkdir(parents=True)\n"
    before = STORES.replace('        return open(name, "w")', f'{own}        return open(path, "w")')
    after = STORES.replace('name = key.strip().lower()\n        return open(name, "w")', "return write(key)")
    assert raised(repo, {"s.py": before}, {"s.py": after}) == []


@pytest.mark.parametrize(("parameters", "kinds"), [("size=1, color=None", []), ("size=2", ["signature"])])
def test_a_constructors_new_option_is_routine_and_its_new_default_is_not(repo, parameters, kinds):
    source = "class Box:\n    def __init__(self, {}):\n        self.size = size\ndef make():\n    return Box()\n"
    found = raised(repo, {"a.py": source.format("size=1")}, {"a.py": source.format(parameters)})
    assert [kind for kind, *_ in found] == kinds


def test_a_harmed_caller_is_not_hidden_among_those_that_only_miss_an_option(repo):
    users = "from lib import f\ndef safe():\n    f(a=5)\ndef harmed():\n    f()\n"
    found = raised(repo, {"lib.py": "def f(a=1): ...\n", "app.py": users}, {"lib.py": "def f(a=2, b=0): ...\n"})
    assert found == [("signature", "lib.py::f", "defaults a to 2 (was 1); 1 caller not updated", ["app.py::harmed"])]
