"""Every family with every modifier and term: it agrees with NUTS, or is refused by name.

The tests take a seeded sample of the pairs. `--whole-crossing` takes them all.
"""

import itertools
import random

import numpy as np
import pandas as pd
import pytest
from support.laws import WITHOUT_TAILS, law_of, left_side
from support.models import grid_map

import naismith
from naismith.config.families import FAMILIES

TERMS = ["(1 | g)", "(1 + x | g)", "s(z, k = 5)", "ar1(t)", "gp(t)", "car(area)"]
MODIFIERS = ["weights(w)", "cens(c)", "trunc(ub = top)"]
PAIRS = list(itertools.product(FAMILIES, [*MODIFIERS, *TERMS]))
ROWS, SAMPLED = 108, 5


def pytest_generate_tests(metafunc):
    is_whole = metafunc.config.getoption("whole_crossing")
    pairs = PAIRS if is_whole else random.Random(0).sample(PAIRS, SAMPLED)
    metafunc.parametrize(("family", "part"), pairs)


def simulated(family, part):
    rng, group = np.random.default_rng(1), np.arange(ROWS) % 9
    frame = pd.DataFrame({"x": rng.normal(size=ROWS), "z": rng.random(ROWS), "g": group})
    eta = 0.5 + 0.5 * frame["x"].to_numpy() + (part in TERMS) * 0.7 * np.sin(group)
    first = {"poisson": 0.4, "categorical": 0.2, "ordinal": 1.0, "lognormal": 0.7, "beta": 8.0}
    law = law_of(family, eta, next((v for k, v in first.items() if k in family), 2.0))
    y, top = law.ppf(rng.random(ROWS)), np.maximum(law.ppf(0.8), 1e-3 if "beta" in family else 1)
    frame = frame.assign(y=y, top=top, t=group, area=group, w=1 + group % 3, c=1 * (y > top))
    if part.startswith("cens"):
        return frame.assign(
            y=np.minimum(y, top),
            c=frame["c"] | (frame.index == y.argmin()) * (family in WITHOUT_TAILS),
        )
    return frame[y <= top] if part.startswith("trunc") else frame


def test_a_pair_fits_and_agrees_with_nuts_or_is_refused(family, part, tmp_path):
    right = f"x + {part}" if part in TERMS else "x"
    formula = f"{left_side(family, *[part] * (part in MODIFIERS))} ~ {right}"
    keys, frame = {"family": family, "seed": 1, "target_ess": 400}, simulated(family, part)
    if part.startswith("car"):
        grid_map(keys.setdefault("neighbors", str(tmp_path / "map.csv")), 3)
    needs_tails = part.startswith(("cens", "trunc"))
    if (needs_tails and family in WITHOUT_TAILS) or (family, part) == ("categorical", "gp(t)"):
        with pytest.raises(
            naismith.InputError, match=rf"{part.split('(')[0]}\(\) is not supported"
        ):
            naismith.fit(formula, frame, **keys)
        return
    fit = naismith.fit(formula, frame, samplers=["auto", "nuts"], **keys)  # or ConvergenceError
    assert set(fit.samplers()["sampler"]) == {"auto", "nuts"}
    assert np.isfinite([fit.loo().elpd, fit.evidence().log_evidence]).all()
    assert fit.checks()["p_value"].between(0, 1).all()
    assert len(fit.outliers()) == len(fit.predict(frame)) == len(frame)
