"""Compare a study's models by leave-one-out prediction and by evidence."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from naismith.analysis.loo import standard_error
from naismith.arrays import Array
from naismith.model.model import Model

COLUMNS = [
    *("model", "elpd_loo", "elpd_se", "elpd_diff", "diff_se"),
    *("log_evidence", "log_evidence_error", "probability", "elpd_error", "response"),
]


@dataclass(frozen=True)
class Scores:
    """One model's standing, for the response as its formula writes it."""

    pointwise_elpd: Array  # in the order of the data's rows
    elpd_error: float
    log_evidence: float  # NaN under an improper prior
    log_evidence_error: float


def comparable(models: Mapping[str, Model]) -> dict[str, dict[str, Array]]:
    """Groups of models that describe the same thing, by its name.

    Each model comes with the log Jacobian that puts its density on the group's scale.
    """
    groups: dict[tuple[str, bool], dict[str, Model]] = defaultdict(dict)
    for name, model in models.items():
        response, is_discrete = model.design.response, model.family.is_discrete
        is_plain = is_discrete or response.log_jacobian is None
        groups[response.name if is_plain else response.columns[0], is_discrete][name] = model
    scaled = {}
    for (column, is_discrete), members in groups.items():
        responses = {name: model.design.response for name, model in members.items()}
        written = {response.name for response in responses.values()}
        is_mixed = len(written) > 1
        title = column if is_mixed else written.pop()
        if (column, not is_discrete) in groups:  # a mass and a density are not comparable
            title += " as a count" if is_discrete else " as a measurement"
        scaled[title] = {
            name: response.log_jacobian
            if is_mixed and response.log_jacobian is not None
            else np.zeros(1)
            for name, response in responses.items()
        }
    return scaled


def compare(models: Mapping[str, Model], scores: Mapping[str, Scores]) -> pd.DataFrame:
    """The best predictor of each response comes first, and `elpd_diff` is measured from it."""
    rows = []
    for response, jacobians in comparable(models).items():
        elpd = {name: scores[name].pointwise_elpd + change for name, change in jacobians.items()}
        evidence = {
            name: scores[name].log_evidence + change.sum() for name, change in jacobians.items()
        }
        known = {name: value for name, value in evidence.items() if np.isfinite(value)}
        probability = {}
        if len(known) >= min(2, len(evidence)):
            probability = dict(zip(known, special.softmax(list(known.values())), strict=True))
        ranked = sorted(elpd, key=lambda name: -elpd[name].sum())
        for name in ranked:
            gap, own = elpd[name] - elpd[ranked[0]], scores[name]
            rows.append(
                (
                    *(name, elpd[name].sum(), standard_error(elpd[name])),
                    *(gap.sum(), standard_error(gap), evidence[name], own.log_evidence_error),
                    *(probability.get(name, np.nan), own.elpd_error, response),
                )
            )
    return pd.DataFrame(rows, columns=COLUMNS)
