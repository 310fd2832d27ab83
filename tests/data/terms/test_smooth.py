"""What `s()` adds to a formula."""

import pytest
from support.models import build, line

import naismith

FRAME = line(40).assign(t=range(40), f=list("ab") * 20)


@pytest.mark.parametrize(
    ("terms", "columns", "names"),
    [
        ("s(t)", ["center(t)"], ["s(t)"]),
        ("t + s(t)", ["t"], ["s(t)"]),
        ("s(t, period=12)", [], ["s(t)"]),
        ("s(t) + s(t, period=12)", ["center(t)"], ["s(t)", "s(t, period=12)"]),
        ("s(t) + s(t, by=f)", ["center(t)", "center(t):f[T.b]"], ["s(t)", "s(t, by=f)"]),
    ],
)
def test_straight_parts_and_names(terms, columns, names):
    model = build(f"y ~ {terms}", FRAME)[0]
    assert list(model.design.names[1:]) == columns
    assert [term.name for term in model.terms] == names


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("s(x, z)", r"gp\(x, z\)"),
        ("s(f, bs='re')", r"write \(1 \| g\)"),
        ("s(x, by=t)", "`by` must be a factor"),
        ("s(x, period=0)", "a period above 0"),
        ("s(x, k=4.5)", "whole number"),
        ("s(x, fx=TRUE)", "does not support 'fx'"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(term, message):
    with pytest.raises(naismith.InputError, match=message):
        build(f"y ~ {term}", FRAME)
