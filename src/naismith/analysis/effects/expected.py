"""Draws of the expected response at any rows."""

import numpy as np

from naismith.analysis.effects.measure import expected
from naismith.analysis.prediction import linear_predictors
from naismith.arrays import Array, blocks, evenly
from naismith.data.design import Predictors
from naismith.errors import InputError
from naismith.fitting.posterior import Posterior
from naismith.model.randomness import stream

_MOST_DRAWS, _LEAST_DRAWS, _USUAL_CELLS, _MOST_CELLS = 4000, 100, 10**8, 10**9


def expected_draws(posterior: Posterior, new: Predictors | None, most: int | None) -> Array:
    """Outcomes by draws by rows, at the fitted rows unless there are `new` ones.

    A group that the fit never saw takes a value drawn from the groups' distribution.
    """
    model = posterior.model
    count = len((new or model.design).rows)
    most = most or int(np.clip(_USUAL_CELLS / count, _LEAST_DRAWS, _MOST_DRAWS))
    draws = evenly(posterior.run.draws, most)
    if len(draws) * count > _MOST_CELLS:
        raise InputError(
            f"{len(draws):,} draws of {count:,} rows pass the limit of {_MOST_CELLS:,} numbers; "
            "ask for fewer draws or rows"
        )
    if new is None:
        response, predictors = model.design.response, lambda rows: model.predictors(draws, rows)
    else:
        known = np.nan_to_num(new.known, nan=float(model.family.is_discrete))
        response, predictors = (
            new.response.unobserved(known),
            lambda rows: _at(posterior, draws, new.take(rows)),
        )
    parts = blocks(count, len(draws) // 4)
    each = [expected(model, draws, predictors(rows), response.take(rows)) for rows in parts]
    return np.concatenate(each, axis=2)


def _at(posterior: Posterior, draws: Array, new: Predictors) -> Array:
    mean, variance = linear_predictors(posterior, draws, new)
    if not variance.any():
        return mean
    return mean + np.sqrt(variance) * stream(
        posterior.seed, "expected", int(new.rows[0])
    ).standard_normal(mean.shape)
