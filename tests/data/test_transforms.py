import numpy as np
import pytest
from support.designs import Prepared, sample

from naismith.data.transforms import back_transform

D = sample()


def undone(left):
    prepared = Prepared(f"{left} ~ a")
    found = back_transform(prepared.study.response(prepared.recipe), prepared.encoder.scope)
    return found and (str(found.original), found(prepared.design.y))


@pytest.mark.parametrize(
    "left",
    ["log(y)", "log(y, 10)", "log(2 * y + 1)", "100 * log10(y)", "I(y^0.25)", "qlogis(y / 7)"],
)
def test_a_transform_is_undone(left):
    name, values = undone(left)
    assert name == "y" and np.allclose(values, D.y)


def test_the_log_of_a_ratio_is_undone_as_far_as_the_ratio():
    name, values = undone("log(y / x)")
    assert name == "y / x" and np.allclose(values, D.y / D.x)


@pytest.mark.parametrize("left", ["y", "y / 1000", "y - x", "(y - 3)^2", "1 / y"])
def test_other_responses_stay_as_they_are(left):
    assert undone(left) is None
