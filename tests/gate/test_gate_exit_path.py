"""Which tests to write, and where."""

import pytest

ANCHOR = {"tests/test_anchor.py": "def test_anchor():\n    pass\n"}


def test_one_public_entry_point_closes_the_gaps_below_it(change):
    source = """
        def _twist():
            return 100
        def _dye():
            return 100
        def _spin():
            return _twist() + _dye()
        def weave():
            return _spin()
    """
    report = change(ANCHOR | {"loom.py": source}, {"loom.py": ("100", "200")}, hops=1)
    assert [(step.call, step.closes, step.required) for step in report.exit_path] == [
        ("loom.py::weave", ("loom.py::_dye", "loom.py::_twist", "loom.py::_spin"), True)
    ]
    assert report.exit_path_method == "exact"


def test_a_public_gap_is_called_directly(change):
    source = "def dye():\n    return 100\ndef weave():\n    return dye()\n"
    report = change(ANCHOR | {"loom.py": source}, {"loom.py": ("100", "200")}, hops=0)
    assert [(step.call, step.required) for step in report.exit_path] == [("loom.py::dye", False)]


def test_only_as_many_steps_are_required_as_lift_the_fail(change):
    report = change(ANCHOR, {"loom.py": "".join(f"def shuttle{n}():\n    return {n}\n" for n in range(4))})
    assert [step.required for step in report.exit_path] == [True, True, False, False]


def python(source, test):
    module = source.removeprefix("src/").removesuffix(".py").replace("/", ".")
    return {source: "def old():\n    return 1\n", test: f"from {module} import old\ndef test_old():\n    old()\n"}


def script(source, test, specifier):
    body = f'import {{ it }} from "vitest";\nimport {{ old }} from "{specifier}";\nit("old", () => old());\n'
    return {source: "export const old = () => 1;\n", test: body}


@pytest.mark.parametrize(
    ("base", "source", "expected"),
    [
        ({"README.md": ""}, "loom/warp.py", "tests/test_warp.py"),
        ({"README.md": ""}, "src/warp.ts", "src/warp.test.ts"),
        (python("loom/weft.py", "tests/unit/test_weft.py"), "loom/warp.py", "tests/unit/test_warp.py"),
        (python("loom/weft.py", "loom/weft_test.py"), "loom/b/warp.py", "loom/b/warp_test.py"),
        (python("loom/a/weft.py", "tests/a/test_weft.py"), "loom/b/warp.py", "tests/b/test_warp.py"),
        (python("loom/weft.py", "tests/test_weft.py"), "loom/warp/__init__.py", "tests/test_warp.py"),
        (python("loom/weft.py", "tests/test_basics.py"), "loom/warp.py", "tests/test_warp.py"),
        (script("src/weft.ts", "src/weft.spec.ts", "./weft"), "src/b/warp.tsx", "src/b/warp.spec.tsx"),
        (script("src/weft.js", "src/__tests__/weft.js", "../weft"), "src/b/warp.js", "src/b/__tests__/warp.js"),
        (
            script("packages/a/src/weft.ts", "packages/a/test/weft.test.ts", "../src/weft"),
            "packages/b/src/warp.ts",
            "packages/b/test/warp.test.ts",
        ),
    ],
)
def test_a_new_test_file_follows_the_projects_layout(change, base, source, expected):
    text = "def fresh():\n    return 1\n" if source.endswith(".py") else "export const fresh = () => 1;\n"
    assert [(step.file, step.new_file) for step in change(base, {source: text}).exit_path] == [(expected, True)]


def test_where_tests_are_grouped_by_topic_the_file_that_uses_it_wins(change):
    base = python("loom/a/weft.py", "tests/cloth/test_weft.py") | python("loom/b/warp.py", "tests/thread/test_all.py")
    report = change(base, {"loom/b/warp.py": "def old():\n    return 1\ndef fresh():\n    return 2\n"})
    assert [step.file for step in report.exit_path] == ["tests/thread/test_all.py"]


@pytest.mark.parametrize("test", ["tests/deep/test_weft.py", "tests/test_basics.py"])
def test_a_file_that_already_has_a_test_file_keeps_it(change, test):
    head = {"loom/weft.py": "def old():\n    return 1\ndef fresh():\n    return 2\n"}
    report = change(ANCHOR | python("loom/weft.py", test), head)
    assert [(step.file, step.new_file) for step in report.exit_path] == [(test, False)]
