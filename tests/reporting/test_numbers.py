import pytest
from hypothesis import given
from hypothesis import strategies as st

from naismith.reporting import numbers


def value_of(text):
    powers = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-", ",")
    return float(text.replace(" ×\u00a010", "e").translate(powers))


@given(st.floats(-1e12, 1e12), st.floats(1e-9, 1e9))
def test_rounding_loses_no_more_than_a_few_errors(value, error):
    assert abs(value_of(numbers.rounded(value, error)) - value) <= 5 * error + 1e-15 * abs(value)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [(5.6123, 0.009, "5.61"), (-1234.5, 7, "−1,230"), (1.23e-8, 1e-10, "1.23 ×\u00a010⁻⁸")],
)
def test_no_digit_is_shown_beyond_the_monte_carlo_error(value, error, text):
    assert numbers.rounded(value, error) == text


def test_extreme_factors_and_probabilities():
    assert numbers.from_log(2302.6) == "10¹⁰⁰⁰"
    assert (numbers.probability(0), numbers.probability(1)) == ("< 0.01", "> 0.99")
