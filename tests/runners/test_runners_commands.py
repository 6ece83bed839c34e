"""Which runner each project gets, and the exact words that it is given."""

import json

import pytest

import aftershock


def lines(repo, folder=".", format="commands", **options):
    return aftershock.dumps(aftershock.select_tests(repo=repo.path / folder, **options), format=format).splitlines()


PYTEST = "python -m pytest tests/test_tax.py::Tax::test_rate"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, "python -m unittest tests.test_tax.Tax.test_rate"),
        ({"manage.py": "", "requirements.txt": "pytest"}, "python manage.py test tests.test_tax.Tax.test_rate"),
        ({"manage.py": "", "requirements/dev.txt": "pytest-django"}, PYTEST),
        ({"setup.cfg": b"\xef\xbb\xbf[tool:pytest]\r\n", "manage.py": ""}, PYTEST),
        ({"tests/conftest.py": ""}, PYTEST),
        ({"tests/test_plain.py": "def test_plain():\n    pass\n"}, PYTEST),
    ],
)
def test_the_python_runner_is_detected(repo, shop_files, set_rate, files, expected):
    repo.commit(shop_files | files)
    set_rate(2)
    assert lines(repo) == [expected]


def test_it_selects_what_check_does_and_gives_what_its_command_prints(repo, shop_files, set_rate):
    repo.commit(shop_files | {"rates.csv": "1"})
    set_rate(2)
    selection = aftershock.select_tests(repo=repo.path)
    assert selection.unaffected == ("tests/test_tax.py::Tax::test_rate_of_fee",)
    assert json.loads(aftershock.dumps(selection)) == repo.json("tests")
    repo.write({"rates.csv": "2"})
    assert aftershock.select_tests(repo=repo.path).tests == aftershock.check(repo=repo.path).tests
    with pytest.raises(aftershock.AftershockError, match="There is no runner 'nose'"):
        aftershock.select_tests(repo=repo.path, runner="nose")


def test_files_outside_testpaths_run_only_from_their_own_folder(repo, shop_files, set_rate):
    slow = {"pytest.ini": "[pytest]\ntestpaths = tests\n", "live/tests/test_live.py": shop_files["tests/test_tax.py"]}
    repo.commit(shop_files | slow)
    set_rate(2)
    assert lines(repo) == [PYTEST]
    assert [file.reason for file in aftershock.select_tests(repo=repo.path).left_out] == ["not_collected"]
    assert "../live/tests/test_live.py::Tax::test_rate" in lines(repo, "live", format="args")


def test_a_class_or_a_file_stands_for_all_its_tests(repo):
    uses = "class TestA:\n    def test_a(self):\n        tax.rate()\n"
    other = "def test_other():\n    pass\n"
    files = {"test_all.py": f"import tax\n{uses}", "test_some.py": f"import tax\n{uses}{other}"}
    repo.commit(files | {"tax.py": "def rate():\n    return 1\n"})
    repo.write({"tax.py": "def rate():\n    return 2\n"})
    assert lines(repo, format="args") == ["test_all.py", "test_some.py::TestA"]


def test_a_list_too_long_for_a_command_line_becomes_files_and_then_several_commands(repo):
    folder = "/".join(["long" * 25] * 2)
    many = "".join(f"def test_{number}():\n    tax.rate()\n" for number in range(600))
    some = "import tax\ndef test_no():\n    pass\ndef test_yes():\n    tax.rate()\n"
    repo.commit({"tax.py": "def rate():\n    return 1\n", f"{folder}/test_many.py": some + many, "test_few.py": some})
    repo.write({"tax.py": "def rate():\n    return 2\n"})
    assert lines(repo, format="args") == [f"{folder}/test_many.py", "test_few.py::test_yes"]

    repo.write({f"{folder}/test_{number}.py": some for number in range(600)})
    commands = aftershock.select_tests(repo=repo.path).commands
    assert max(len(" ".join(command.arguments)) for command in commands) <= 100_000
    assert len({word for command in commands for word in command.arguments}) == 602


TAX = "export const rate = () => 1;\nexport const fee = () => 3;\n"
SUITE = """
    import { rate, fee } from "./tax.js";
    describe("tax (EU)", () => {
      it("is $1.50 'net'", () => rate());
      it("fee", () => fee());
    });
"""


def package(runner, folder=".", **files):
    manifest = json.dumps({"scripts": {"test": runner}})
    own = {"package.json": manifest, "tax.js": TAX, "-a.test.js": SUITE} | files
    return {f"{folder}/{path}": text for path, text in own.items()}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("jest", "npx --no-install jest --runTestsByPath ./-a.test.js"),
        ("vitest", "npx --no-install vitest run ./-a.test.js"),
        ("mocha", "npx --no-install mocha ./-a.test.js"),
        ("node --test", "node --test ./-a.test.js"),
    ],
)
def test_each_javascript_runner_gets_its_own_words(repo, script, expected):
    repo.commit(package(script))
    assert lines(repo, format="args") == ["--help" if script == "vitest" else "--version"]
    repo.write({"tax.js": TAX.replace("1", "2")})
    assert lines(repo) == [expected]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("cross-env TZ=UTC nyc mocha -r tsx -w '*.js'", "env TZ=UTC npx --no-install mocha --require=tsx"),
        (
            "tsc && node --inspect-brk --expose-gc tools/jest.js -i -u",
            "node --expose-gc tools/jest.js --runInBand --runTestsByPath",
        ),
        ("react-scripts test --env=jsdom", "npx --no-install react-scripts test --watchAll=false --env=jsdom"),
        ("tsx --test --test-shard=1/2 '*.test.js'", "npx --no-install tsx --test ./"),
    ],
)
def test_the_test_script_gives_its_options_but_not_as_arguments(repo, script, expected):
    repo.commit(package(script))
    repo.write({"tax.js": TAX.replace("1", "2")})
    assert lines(repo)[0].startswith(expected)
    assert [word for word in lines(repo, format="args") if word != "--runTestsByPath"] == ["./-a.test.js"]


def test_an_nx_project_runs_from_the_workspace_with_its_own_configuration(repo):
    target = {"targets": {"test": {"options": {"jestConfig": "{projectRoot}/jest.config.js"}}}}
    own = {"project.json": json.dumps(target), "jest.config.js": "module.exports = {}", "a.test.js": SUITE}
    repo.commit({f"app/{path}": text for path, text in own.items()} | {"nx.json": "{}", "app/tax.js": TAX})
    repo.write({"app/tax.js": TAX.replace("1", "2")})
    assert lines(repo) == ["npx --no-install jest --config=app/jest.config.js --runTestsByPath app/a.test.js"]


def test_a_mixed_repository_gets_a_command_for_each_project(repo, shop_files, set_rate):
    api = shop_files | {"pytest.ini": ""}
    files = {f"{folder}/{path}": text for folder in ("api", "examples/demo") for path, text in api.items()}
    repo.commit(files | package("jest", "old") | package("vitest", "web app"))
    assert lines(repo, format="args") == ["--help"]
    set_rate(2, "api")
    set_rate(2, "examples/demo")
    repo.write(dict.fromkeys(["old/tax.js", "web app/tax.js"], TAX + "console.log(1);\n"))

    vitest = "(cd './web app' && npx --no-install vitest run ./-a.test.js)"
    everything = [
        f"(cd ./api && {PYTEST})",
        "(cd ./old && npx --no-install jest --runTestsByPath ./-a.test.js)",
        vitest,
    ]
    assert lines(repo) == lines(repo, format="args") == everything
    assert lines(repo, runner="vitest") == [vitest]
    assert lines(repo, runner="pytest", format="args") == ["api/tests/test_tax.py::Tax::test_rate"]
    assert lines(repo, "examples/demo") == [PYTEST]
    left_out = aftershock.select_tests(repo=repo.path, runner="pytest").left_out
    assert [file.reason for file in left_out] == ["example", "other_runner", "other_runner"]


def test_a_project_is_not_left_out_for_lying_below_a_name_with_underscores(repo, shop_files, set_rate):
    project = shop_files | {"pytest.ini": ""}
    repo.commit({f"{folder}/{path}": text for folder in ("api", "_samples/a") for path, text in project.items()})
    set_rate(2, "_samples/a")
    assert f"(cd ./_samples/a && {PYTEST})" in lines(repo)


def test_a_test_file_that_could_not_be_read_is_run_whole(repo):
    repo.commit(package("vitest"))
    repo.write({"new.test.js": b"\0\0"})
    assert lines(repo) == ["npx --no-install vitest run new.test.js"]
