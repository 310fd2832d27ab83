import numpy as np
import pandas as pd
import pytest
from support.designs import Prepared, sample

from naismith import InputError

D = sample()


@pytest.mark.parametrize(
    ("left", "expected"),
    [
        ("y - x", D.y - D.x),
        ("y^2", D.y**2),
        ("log(y, 10)", np.log10(D.y)),
        ("f + (x > 3)", 1 * D.f + (D.x > 3)),
        ("I(x > 3 | f)", (D.x > 3) | D.f),
        ("ifelse(a == 'p', y, -1)", D.y.where(D.a == "p", -1)),
        ("qlogis(y / 7)", np.log(D.y / (7 - D.y))),
        ("scale(y)", (D.y - D.y.mean()) / D.y.std()),
    ],
)
def test_the_left_side_is_arithmetic(left, expected):
    assert np.allclose(Prepared(f"{left} ~ z").design.y, expected)


def test_a_transformed_response_has_its_jacobian():
    assert np.allclose(Prepared("y^2 ~ z").design.response.log_jacobian, np.log(2 * D.y))


@pytest.mark.parametrize(
    ("where", "rows", "undecided"),
    [
        ("p | q", [1, 2, 3, 4, 7], [6, 8, 9]),
        ("p & q", [1], [3, 7, 9]),
        ("!p", [4, 5, 6], [7, 8, 9]),
        ("!(p %in% TRUE)", [4, 5, 6, 7, 8, 9], []),
        ("is.na(q)", [3, 6, 9], []),
    ],
)
def test_missing_values_follow_the_logic_of_r(where, rows, undecided):
    three = [True, False, None]
    frame = pd.DataFrame({"y": range(9), "p": np.repeat(three, 3), "q": three * 3})
    prepared = Prepared("y ~ 1", frame, where=where)
    assert prepared.design.rows.tolist() == rows
    assert prepared.table.incomplete_rows == undecided


def test_a_gap_that_the_formula_fills_keeps_its_row():
    prepared = Prepared("y ~ ifelse(is.na(x), 0, x)", D.assign(x=D.x.mask(D.f)))
    assert np.allclose(prepared.design.x[:, 1], D.x.mask(D.f, 0))


def test_whole_column_functions_are_frozen():
    new = Prepared("y ~ I(x - mean(x)) + I(z > quantile(z, 0.9))").new(x=[6.0], z=[6.0])
    assert np.allclose(new.x, [1, 6 - D.x.mean(), 1])


def test_a_filter_that_is_undefined_is_refused():
    with pytest.raises(InputError, match="undefined in rows"):
        Prepared("y ~ z", where="log(x - 3) > 0")


@pytest.mark.parametrize("left", ["k | trials(n)", "cbind(k, n - k)", "prop(k, n)"])
def test_rows_of_no_trials_are_left_out_and_counted(left):
    prepared = Prepared(f"{left} ~ 1", pd.DataFrame({"k": [1, 0, 0, 2], "n": [3, 0, 2, 5]}))
    assert prepared.design.known.tolist() == [3, 2, 5]
    assert (prepared.table.rows_without_trials, prepared.table.incomplete_rows) == ([2], [])
    assert prepared.new(n=[7]).known == 7
