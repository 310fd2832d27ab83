import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.designs import Prepared, holding, sample, span_alike

from naismith import InputError

D = sample()


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("f * x", "Intercept|f|x|f:x"),
        ("f:x", "Intercept|f[False]:x|f[True]:x"),
        ("0 + x + b + f", "x|b[u]|b[v]|f"),
        ("x + (z - 1)", "x|z"),
        ("b / x", "Intercept|b[T.v]|b[u]:x|b[v]:x"),
        ("x %in% b", "Intercept|x:b[u]|x:b[v]"),
        ("(x + z + b)^2 - x:z", "Intercept|x|z|b[T.v]|x:b[T.v]|z:b[T.v]"),
        ("x:z + x:b", "Intercept|x:z|x:b[T.v]"),
        (". - a", "Intercept|x|z|b[T.v]|f"),
        ("I((x-3)^2/2) + poly(z,2)", "Intercept|I((x - 3) ** 2 / 2)|poly(z, 2)[1]|poly(z, 2)[2]"),
        ("C(a, contr.sum)", "Intercept|C(a, contr.sum)[S.p]|C(a, contr.sum)[S.q]"),
        ('C(b, Treatment("v"))', "Intercept|C(b, Treatment('v'))[T.u]"),
    ],
)
def test_terms_expand_and_are_coded_as_in_r(right, names):
    assert Prepared(f"y ~ {right}").names == tuple(names.split("|"))


@given(
    st.sets(st.sampled_from(range(12)), min_size=9),
    st.sampled_from(["a * b", "a:b", "0 + a / b", "a * b * x", "x * b * a"]),
)
@settings(derandomize=True, deadline=None, max_examples=40)
def test_an_interaction_spans_exactly_the_cells_that_have_rows(cells, right):
    cell = np.resize(sorted(cells), 60)
    frame = D.assign(a=np.array(list("pqr"))[cell % 3], b=np.array(list("stuv"))[cell // 3])
    if frame["b"].nunique() < 4:
        return
    means = pd.get_dummies(cell).to_numpy(float)
    expected = np.hstack([means, means * D[["x"]].to_numpy()]) if "x" in right else means
    x = Prepared(f"y ~ {right}", frame).design.x
    assert x.shape == expected.shape
    assert span_alike(x, expected)


def test_empty_cells_can_cost_a_lower_interaction_too():
    cell = np.resize(range(1, 7), 60)
    frame = D.assign(a=cell % 2 == 0, b=cell // 2 % 2 == 0, f=cell // 4 == 0)
    x = Prepared("y ~ a * b * f", frame).design.x
    assert x.shape[1] == 6
    assert span_alike(x, pd.get_dummies(cell).to_numpy(float))


def test_only_a_prediction_for_an_empty_cell_is_refused():
    prepared = Prepared("y ~ a * b", D[(D.a != "p") | (D.b != "v")])
    (empty,) = prepared.encoder.sides[0].matrix.empty_cells
    assert (empty.cells, empty.left_out) == (["a = p and b = v"], ["a[T.r]:b[T.v]"])
    assert prepared.new(a=["q"], b=["v"]).x.tolist() == [[1, 1, 0, 1, 1]]
    with pytest.raises(InputError, match="no row with a = p and b = v, so it cannot predict row 2"):
        prepared.new(a=["p", "p"], b=["u", "v"])


def test_an_empty_cell_hides_no_other_collinearity():
    frame = D[(D.a != "p") | (D.b != "v")].assign(twin=lambda d: d.a + d.b == "qv")
    with pytest.raises(InputError, match="exactly collinear"):
        Prepared("y ~ twin + a * b", frame)


def test_only_a_main_effect_is_read_as_a_difference():
    assert not any(effect.column for effect in Prepared("y ~ a:b").design.effects)
    effect = Prepared("y ~ C(v)", holding([0.5, 1])).design.effects[1]
    assert (effect.column, effect.level, effect.baseline) == ("v", "1.0", "0.5")
