"""Where Student-t errors are too slow to be fitted by default, do the residuals call for them?"""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.residuals import Residuals
from naismith.model.families.defaults import leaves_tails_to_checks
from naismith.samplers.field.cavities import cavities

_LEAST_ROWS = 20
_KURTOSIS = 1.0  # the least excess that matters: that of a t with 10 degrees of freedom


def _trials(examined: Examined, residuals: Residuals) -> Iterator[Trial]:
    """A latent value hides its own row's error, so each row is predicted from the others."""
    model, rows, draw = examined.model, examined.rows, examined.draws
    if not (model.family.is_gaussian and leaves_tails_to_checks(model.design)):
        return
    if len(rows) < _LEAST_ROWS:
        return
    target = examined.posterior.approximations.target
    (mean,), (variance,) = cavities(model, target, draw[-1:], examined.rng("tails"), rows)
    response, _, *theta = model.at(draw[-1:], rows)
    noise = np.ravel(model.family.error_scale(response, *theta)) ** 2
    errors = (response.values - mean) / np.sqrt(variance + noise)
    yield Trial(
        examined.response.name,
        stats.kurtosis(errors) > _KURTOSIS,
        float(stats.kurtosistest(errors, alternative="greater").pvalue),
        "Some rows lie further from what the others predict than Normal errors would allow.",
        Remedy(family="student_t"),
    )


LIGHT_TAILS = Assumption(
    "light_tails", _trials, "The errors of {} have no heavy tails to speak of."
)
