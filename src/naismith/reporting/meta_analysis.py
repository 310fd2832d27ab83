"""The pooled estimate of a meta-analysis, and the interval of a new study's true value."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from naismith.arrays import Array, spread_levels
from naismith.data.structures import INTERCEPT
from naismith.reporting.answers import Answers, bounds, quoted


@dataclass(frozen=True)
class Pooled:
    estimate: dict[str, float]
    prediction: dict[str, float] | None  # None if the studies share one true value

    def sentences(self, answers: Answers) -> str:
        view = answers.view
        name = view.label(answers.model.record["response"])
        unit = view.unit(answers.model.record["response"])
        text = f"The pooled {name} is {quoted(self.estimate, unit, view.interval_name)}."
        if self.prediction:
            interval = view.interval_name.replace("interval", "prediction interval")
            text += f" The true value in a new study has a {interval} of {bounds(self.prediction)}."
        return text


def pooled(answers: Answers) -> Pooled | None:
    """None unless the rows have known errors, no predictors, and at most groups that differ."""
    record = answers.model.record
    has_only_groups = all(term["kind"] == "groups" for term in record["terms"])
    if not (record["has_se"] and has_only_groups and [*record["effects"]] == [INTERCEPT]):
        return None
    if answers.predictors:
        return None
    draws, tail = answers.model.draws(), (1 - answers.view.interval) / 2

    def summary(values: Array) -> dict[str, float]:
        lower, upper = np.quantile(values, [tail, 1 - tail])
        return {"mean": values.mean(), "lower": lower, "upper": upper}

    centre = draws[INTERCEPT].ravel()
    if not record["terms"]:
        return Pooled(summary(centre), None)
    spread = np.sqrt(sum(draws[term["parameters"][0]].ravel() ** 2 for term in record["terms"]))
    noise = special.ndtri(spread_levels(10 * len(centre)))
    return Pooled(summary(centre), summary(centre.repeat(10) + spread.repeat(10) * noise))
