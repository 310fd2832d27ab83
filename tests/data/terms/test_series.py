"""Times, counted in whole steps."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.models import build, line

import naismith


def series(times, formula="y ~ ar1(t)", **columns):
    return build(formula, line(len(times)).assign(t=times, **columns))[0].terms[0].structure


@pytest.mark.parametrize(
    ("frequency", "step"),
    [
        *(("D", "day"), ("W", "week"), ("MS", "month"), ("ME", "month")),
        *(("QS", "quarter"), ("QE", "quarter"), ("YS", "year"), ("YE", "year")),
    ],
)
@pytest.mark.parametrize("start", ["1968-11-03", "2020-02-29"])
def test_dates_count_in_their_own_step_across_gaps(frequency, step, start):
    kept = [0, 1, 2, 5, 6, 13, 14, 40]
    found = series(pd.date_range(start, periods=41, freq=frequency)[kept])
    assert (found.step, found.times.tolist()) == (step, kept)


@given(st.integers(1, 31))
def test_any_day_of_the_month_is_monthly(day):
    first = pd.Timestamp(2019, 12, day)
    found = series([first + pd.DateOffset(months=k) for k in range(8)])
    assert (found.step, found.times.tolist()) == ("month", list(range(8)))


def test_rows_in_any_order_sort_into_their_series():
    found = series([3, 1, 2, 2, 1, 1], "y ~ ar1(t, by=g)", g=list("ababab"))
    assert list(found.levels) == ["a: 1", "a: 2", "a: 3", "b: 1", "b: 2"]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([1, 2, 3.5, 4, 5], r"whole numbers, but 't' is uneven in row 3; .*gp\(t\)"),
        (pd.date_range("2020-01-01", periods=5, freq="12h"), "whole number of days apart"),
    ],
)
def test_uneven_times_are_refused(times, message):
    with pytest.raises(naismith.InputError, match=message):
        series(times)


@pytest.mark.parametrize("term", ["ar1(t | g)", "ar1(t, g)"])
def test_other_spellings_are_shown_ours(term):
    with pytest.raises(naismith.InputError, match=r"ar1\(time, by=group\)"):
        series(range(6), f"y ~ {term}", g=list("ab") * 3)
