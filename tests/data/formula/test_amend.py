import pytest
from hypothesis import given
from hypothesis import strategies as st

from naismith.data.formula.amend import ONE, Draft, is_only_of, varying, written
from naismith.data.formula.parser import parse_condition
from naismith.data.formula.tree import Call, Literal, Name

X = Name("x")


@pytest.mark.parametrize(
    "text",
    [
        "y ~ x + I(x^2) - 1",
        "`blood pressure` | se(s) ~ (a + b)^2 + (1 | `site no`) + a:b",
        'y ~ (g %in% c("a", "b")) + I(!f & (x > 3 | z < -1)) + I((x - 1) * 2)',
        "y ~ (1 | g); sigma ~ gp(a, b, lonlat=TRUE)",
        "post - pre ~ . - id",
    ],
)
def test_a_formula_is_written_as_it_was_typed(text):
    assert str(Draft.of(text)) == text


@given(st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="`"), min_size=1))
def test_any_name_or_text_reads_back(text):
    for node in Name(text), Literal(text):
        assert parse_condition(written(node)) == node


def test_terms_are_added_where_they_belong():
    assert str(Draft.of("y ~ 1").plus(varying(ONE, Name("a b")))) == "y ~ (1 | `a b`)"
    assert str(Draft.of("y ~ x").plus(X, "sigma")) == "y ~ x; sigma ~ x"
    assert str(Draft.of("y ~ x; sigma ~ z").plus(X, "sigma")) == "y ~ x; sigma ~ z + x"
    weights = Call("weights", (Name("n"),))
    assert str(Draft.of("y | cens(c) ~ x").modified(weights)) == "y | cens(c) + weights(n) ~ x"


def test_a_smooth_takes_the_place_of_every_term_of_its_column():
    draft = Draft.of("y ~ x + z + I(x^2) + offset(x)")
    smooth = draft.replacing(lambda term: is_only_of(term, "x"), Call("s", (X,)))
    assert str(smooth) == "y ~ s(x) + z + offset(x)"


def test_a_factor_takes_the_place_of_its_codes():
    factor = Call("C", (X,))
    assert str(Draft.of("y ~ x * z + (1 | x)").substituting(X, factor)) == "y ~ C(x) * z + (1 | x)"
    assert str(Draft.of("y ~ .").substituting(X, factor)) == "y ~ . - x + C(x)"
