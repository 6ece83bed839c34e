"""The logic and the globs by which every language tells whether a test or a file is taken in."""

import pytest

from aftershock.languages.common.project.filters import Certainty, evaluate, fits_globs


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("YES or NO and NO", Certainty.YES),
        ("( YES or NO ) and NO", Certainty.NO),
        ("UNKNOWN and NO", Certainty.NO),
        ("UNKNOWN or NO", Certainty.UNKNOWN),
        ("not UNKNOWN", Certainty.LIKELY),
        ("not not NO", Certainty.NO),
        (" or ".join(["NO"] * 2000), Certainty.NO),
    ],
    ids=range(7),
)
def test_an_expression_is_false_only_if_no_unknown_word_could_make_it_true(expression, expected):
    assert evaluate(expression.split(), Certainty.__getitem__, ("or", "and", "not")) == expected


@pytest.mark.parametrize(
    "expression", ["", "NO and", "( NO", "NO )", "NO NO", "( " * 2000 + "NO" + " )" * 2000], ids=len
)
def test_an_expression_that_cannot_be_read_rules_nothing_out(expression):
    assert evaluate(expression.split(), lambda word: Certainty.NO, ("or", "and", "not")) == Certainty.UNKNOWN


@pytest.mark.parametrize(
    ("glob", "fits"), [("**/*Test", True), ("a/**/b/*", True), ("a/**", True), ("*/CartTest", False), ("a/b", False)]
)
def test_only_a_double_star_crosses_folders(glob, fits):
    assert fits_globs(["a", "b", "CartTest"], glob.split("/")) == fits
