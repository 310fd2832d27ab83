"""The maths of models whose columns have names that LaTeX would choke on."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from support.models import build, line

from naismith.model.description import describe
from naismith.reporting.equations import model_equation, prior_equation

FRAME = line(36).assign(a_b=np.arange(36) % 4, t_0=np.arange(36), v_1=np.arange(36) % 7)


def typeset(formula, **keys):
    record = json.loads(json.dumps(describe(build(formula, FRAME, **keys)[0])))
    model = SimpleNamespace(record=record)
    return model_equation(model), {
        p["parameter"]: prior_equation(model, p) for p in record["priors"]
    }


def test_each_parameter_has_a_symbol_of_its_own_and_no_column_is_named():
    equation, priors = typeset("y ~ s(t_0) + (v_1 | a_b) + ar1(t_0); sigma ~ v_1 + (1 | a_b)")
    assert not any(name in equation + "".join(priors.values()) for name in ("a_b", "t_0", "v_1"))
    assert len({text.partition(r"\sim")[0] for text in priors.values()}) == len(priors) == 11
    assert r"\log \sigma_i = \beta^{\sigma}_{0} + \beta^{\sigma}_{1} x_{i1} + u^{(4)}" in equation
    assert priors["ar1.rho"] == r"$\rho \sim \text{Uniform}(-1, 1)$"


@pytest.mark.parametrize(("stated", "is_starred"), [({}, True), ({"cor(a_b)": "lkj(2)"}, False)])
def test_stars_mark_the_priors_on_orthonormal_columns(stated, is_starred):
    equation, priors = typeset("y ~ (v_1 | a_b)", priors=stated)
    assert {"*" in text for text in (equation, priors["sd(v_1 | a_b)"])} == {is_starred}
