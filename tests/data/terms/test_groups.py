"""What the bar means, as in lme4."""

import numpy as np
import pytest
from support.models import build, line

import naismith

FRAME = line(36).assign(a=np.arange(36) % 2, b=np.arange(36) // 12, f=list("uvw") * 12)


@pytest.mark.parametrize(
    ("terms", "parameters"),
    [
        ("(x | a)", ["sd(a)", "sd(x | a)", "cor(Intercept, x | a)"]),
        ("(x | a) + (1 + x | a)", ["sd(a)", "sd(x | a)", "cor(Intercept, x | a)"]),
        ("(x - 1 | a/b)", ["sd(x | a)", "sd(x | a:b)"]),
        ("(f || b)", ["sd(b)", "sd(f[T.v] | b)", "sd(f[T.w] | b)"]),
    ],
)
def test_the_parameters_of_each_spelling(terms, parameters):
    assert [p.name for p in build(f"y ~ {terms}", FRAME)[0].hyperparameters[1:]] == parameters


@pytest.mark.parametrize(
    ("term", "message"), [("(0 | a)", "nothing before the bar"), ("(s(x) | a)", "only ordinary")]
)
def test_what_cannot_vary_is_refused(term, message):
    with pytest.raises(naismith.InputError, match=message):
        build(f"y ~ {term}", FRAME)
