"""`pytest --aftershock=BASE`, under the real pytest and xdist."""

import pytest

MORE = {
    "pytest.ini": "[pytest]\naddopts = --doctest-modules --doctest-glob=*.md\n",
    "README.md": ">>> import note; note.ran('readme')\n",
    "tests/test_more.py": """
        import pytest
        from note import ran
        from tax import rate
        class TestOuter:
            class TestInner:
                @pytest.mark.parametrize("text", ["a::b[0]", "c d"])
                def test_each(self, text):
                    ran("each")
                    rate()
        for name in ["made"]:
            globals()[f"test_{name}"] = lambda: ran("made")
    """,
}
AFFECTED = ["each", "each", "made", "rate", "readme"]


@pytest.mark.parametrize("folder", [".", "services/tax"])
def test_the_rest_is_deselected_and_unknown_tests_are_kept(repo, shop_files, set_rate, ran, python, folder):
    repo.commit({f"{folder}/{path}": text for path, text in (shop_files | MORE).items()})
    set_rate(2, folder)
    done = python("-m", "pytest", "--aftershock=main", folder=folder)
    assert (done.returncode, ran()) == (0, AFFECTED)
    assert "aftershock: 3 selected, 2 kept because the graph does not know them, 1 deselected" in done.stdout


@pytest.mark.heavy
def test_a_changed_document_keeps_only_its_own_doctests(repo, shop_files, ran, python):
    repo.commit(shop_files | MORE)
    repo.write({"README.md": MORE["README.md"] + "\nMore.\n"})
    assert (python("-m", "pytest", "--aftershock").returncode, ran()) == (0, ["readme"])


@pytest.mark.heavy
@pytest.mark.parametrize("workers", ["0", "2"])
def test_nothing_selected_is_not_a_failure(repo, shop_files, ran, python, workers):
    repo.commit(shop_files)
    assert (python("-m", "pytest", "--aftershock=main", "-n", workers).returncode, ran()) == (0, [])


@pytest.mark.heavy
def test_a_filter_of_the_users_that_matches_nothing_still_fails(repo, shop_files, python):
    repo.commit(shop_files)
    assert python("-m", "pytest", "--aftershock=main", "-k", "absent").returncode == 5


@pytest.mark.heavy
def test_xdist_computes_once(repo, shop_files, set_rate, ran, python, tmp_path):
    repo.commit(shop_files | MORE)
    set_rate(-100)
    trace = tmp_path / "git.log"
    done = python("-m", "pytest", "--aftershock=main", "-n", "2", env={"GIT_TRACE": str(trace)})
    assert (done.returncode, ran()) == (1, AFFECTED)
    assert trace.read_text().count("--show-object-format") == 2  # to select, and to record


@pytest.mark.heavy
def test_coverage_narrows_it_as_it_does_the_command(repo, shop_files, set_rate, ran, python):
    pytest.importorskip("coverage")
    shop_files["tax.py"] = "def rate():\n    return 1\ndef fee():\n    return 3 or rate()\n"
    repo.commit(shop_files | {".coveragerc": "[run]\ndynamic_context = test_function\n"})
    python("-m", "coverage", "run", "-m", "pytest")
    repo.write({"tax.py": shop_files["tax.py"].replace("1", "2")})
    assert (ran(), len(repo.json("tests")["tests"])) == (["fee", "rate"], 2)
    assert len(repo.json("tests", "--coverage", ".coverage", "--coverage-rev", "HEAD")["tests"]) == 1
    python("-m", "pytest", "--aftershock=main", "--aftershock-coverage=.coverage", "--aftershock-coverage-rev=HEAD")
    assert ran() == ["rate"]


@pytest.mark.heavy
def test_without_an_answer_nothing_runs_and_the_cause_is_told(repo, shop_files, ran, python):
    repo.commit(shop_files)
    done = python("-m", "pytest", "--aftershock=absent")
    assert (done.returncode, ran()) == (4, [])
    assert "The revision 'absent' names no commit" in done.stderr


def test_when_it_is_off_it_imports_nothing_more(repo, python):
    test = """
        import sys
        def test_modules():
            loaded = {name for name in sys.modules if name.startswith(("aftershock", "msgspec", "tree_sitter"))}
            own = {"model", "model.version", "interfaces", "interfaces.pytest_plugin"}
            assert loaded == {"aftershock", *(f"aftershock.{name}" for name in own)}
    """
    repo.write({"test_modules.py": test})
    assert python("-m", "pytest").returncode == 0
