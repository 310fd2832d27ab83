"""Does the model predict values that the response cannot take?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.residuals import Residuals
from naismith.data.unused import Candidate

_SHARE = 0.01  # of the predictions
_LEAST_ROWS = 10  # fewer say little about a bound
# These can be negative, whatever has been seen.
_SIGNED = r"(log|ln)\w*|diff\w*|change|delta|gain|z|temp\w*"
_PERCENT = r"pct|perc(ent\w*)?"


def _trials(examined: Examined, residuals: Residuals) -> Iterator[Trial]:
    y, model = examined.response, examined.model
    every = model.design.y
    is_amount = every.min() >= 0 and len(y.values) >= _LEAST_ROWS and not y.is_called(_SIGNED)
    if not (examined.is_plain_measurement and is_amount):
        return
    is_percent = y.is_called(_PERCENT) or "%" in y.name
    top = 1 if every.max() <= 1 else 100 if is_percent and every.max() <= 100 else None
    response, *natural = model.at(examined.draws, examined.rows)

    def below(bound: float) -> float:
        at_bound = replace(response, values=np.full(len(y.values), bound))
        with np.errstate(all="ignore"):
            return float(np.nan_to_num(model.family.cdf(at_bound, *natural)).mean())

    share = (0 if model.family.link.scale else below(0)) + (1 - below(top) if top else 0)
    seen, missed = (f"lies from 0 to {top}", "outside that") if top else ("is never negative", "")
    yield Trial(
        y.name,
        share > _SHARE,
        None,
        f"{y.name} {seen}, but {share:.1%} of the model's predictions are {missed}".strip() + ".",
        _remedy(examined, replace(y, values=every), top),
    )


def _remedy(examined: Examined, y: Candidate, top: int | None) -> Remedy:
    main, *submodels = examined.frame.sides
    if main.offsets or submodels or not main.terms.has_intercept:
        # Each of those would mean something else under another link.
        return Remedy(by_hand="choose a family with that range, such as gamma or beta")
    if top == 1 and y.is_whole:
        return Remedy(family="bernoulli")
    if top == 1 and y.values.min() > 0 and y.values.max() < 1:
        return Remedy(family="beta")
    if top:
        return Remedy(by_hand="model successes in trials, or shares inside 0 to 1 as beta")
    if y.values.min() > 0:
        return Remedy(family="gamma")
    return Remedy(family="negative_binomial" if y.is_whole else "hurdle_gamma")


RANGE = Assumption(
    "range",
    _trials,
    "No more than 1% of the predictions of {} are impossible.",
    "The family keeps to the response's range, or the data show no bound.",
)
