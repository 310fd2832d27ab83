import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naismith import InputError
from naismith.data.formula.model import Formula
from naismith.data.formula.parser import parse_condition
from naismith.data.formula.tree import Call, Literal, Name, Operation

OPERATORS = ["+", "-", "*", "/", "**", "%%", "%in%", ":", "<", "==", "&", "|", "and", "not in"]
TREES = st.recursive(
    st.sampled_from([Name("x"), Name("a.b"), Literal(2), Literal(0.5), Literal("R&D")]),
    lambda nodes: (
        st.builds(Operation, st.sampled_from(OPERATORS), st.tuples(nodes, nodes))
        | st.builds(Operation, st.sampled_from(["-", "!", "not"]), st.tuples(nodes))
        | st.builds(Call, st.just("log"), st.tuples(nodes))
    ),
    max_leaves=8,
)


@given(TREES)
@settings(derandomize=True, deadline=None, max_examples=300)
def test_a_name_parses_back_to_its_tree(tree):
    assert parse_condition(str(tree)) == tree


@given(st.lists(st.sampled_from([*"xy01()[]~|+-*/:^!,;=.`'% ", "I(", "log(", "gp(", "%in%"])))
@settings(derandomize=True, deadline=None, max_examples=300)
def test_any_text_is_a_formula_or_gets_one_line(pieces):
    try:
        assert "y" in Formula("y ~ " + "".join(pieces)).columns
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("x > 3 | f & h", "(x > 3) | (f & h)"),
        ("!x == 3 & f", "(!(x == 3)) & f"),
        ("-x^2^z", "-(x^(2^z))"),
        ("x * z %% 2", "x * (z %% 2)"),
        ("-1:3", "(-1):3"),
        ("x + !f == h", "x + (!(f == h))"),
        ("order or notes and android", "`order` or (`notes` and `android`)"),
    ],
)
def test_operators_bind_as_in_r(written, meant):
    assert parse_condition(written) == parse_condition(meant)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y | mi(w) ~ x", r"mi\(\) is not supported"),
        ("y ~ logit(x)", r"logit\(\) is not supported"),
        ("y ~ I(np.savetxt('file', x))", "is not supported"),
        ("y ~ d$x", r"\$ is not supported"),
        ("y ~ x - offset(w)", r"offset\(-w\)"),
        ("y ~ age + age-gap", "- gap removes nothing"),
        ("y ~ log(x)^2", r"write I\("),
        ("y ~ x | g", "in brackets"),
        ("y ~ " + "*".join("abcdefghijklmnopqr"), "limit of 2,000 predictors"),
        ("y ~ I(" + "-" * 2000 + "x)", "limit of 150"),
    ],
    ids=lambda text: text[:30],
)
def test_what_cannot_be_fitted_is_refused_by_name_without_data(formula, message):
    with pytest.raises(InputError, match=message) as refusal:
        Formula(formula)
    assert "did you mean" not in str(refusal.value)
