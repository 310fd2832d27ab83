"""Compare a study's models by leave-one-out prediction and by evidence."""

from collections import defaultdict
from collections.abc import Collection, Mapping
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

    pointwise_elpd: Array  # of one case from each of the data's rows, in their order
    elpd_error: float
    log_evidence: float  # NaN under an improper prior
    log_evidence_error: float


def comparable(models: Mapping[str, Model]) -> dict[str, dict[str, Array]]:
    """Groups of models that describe the same thing, by its name.

    Each model comes with the log Jacobian, for all of each row's cases, to the group's scale.
    """
    groups: dict[tuple[str, str], dict[str, Model]] = defaultdict(dict)
    measures: dict[bytes, str] = {}
    for name, model in models.items():
        response = model.design.response
        is_plain = model.family.is_discrete or response.log_jacobian is None
        observed = model.family.has_mass(response), response.cases, response.is_censored
        kinds = [] if response.censoring is None else [response.censoring]
        # A mass and a density are not comparable, and nor are the masses of different ranges.
        key = np.concatenate([*observed, *kinds]).tobytes()
        measure = measures.setdefault(key, _measure(model, measures.values()))
        groups[response.name if is_plain else response.columns[0], measure][name] = model
    scaled = {}
    for (column, measure), members in groups.items():
        written = {model.design.response.name for model in members.values()}
        title = column if len(written) > 1 else min(written)
        if sum(other == column for other, _ in groups) > 1:
            title += f" as {measure}"
        scaled[title] = {
            name: _log_jacobian(model) if len(written) > 1 else np.zeros(1)
            for name, model in members.items()
        }
    return scaled


def _measure(model: Model, taken: Collection[str]) -> str:
    family, response = model.family, model.design.response
    words = "a count" if family.is_discrete else "a measurement"
    if response.censoring is not None:
        words += ", censored"
    elif family.has_mass(response).any() and not family.is_discrete:
        words += " or an exact zero"
    words += ", weighted" * (response.weights is not None)
    return words + f" ({len(taken) + 1})" * (words in taken)


def _log_jacobian(model: Model) -> Array:
    response = model.design.response
    if response.log_jacobian is None:
        return np.zeros(1)
    return response.log_jacobian * response.cases * ~model.family.has_mass(response)


def compare(models: Mapping[str, Model], scores: Mapping[str, Scores]) -> pd.DataFrame:
    """The best predictor of each response comes first, and `elpd_diff` is measured from it."""
    rows = []
    for response, jacobians in comparable(models).items():
        cases = models[next(iter(jacobians))].design.response.cases
        elpd = {
            name: scores[name].pointwise_elpd + change / cases for name, change in jacobians.items()
        }
        evidence = {
            name: scores[name].log_evidence + change.sum() for name, change in jacobians.items()
        }
        known = {name: value for name, value in evidence.items() if np.isfinite(value)}
        probability = {}
        if len(known) >= min(2, len(evidence)):
            probability = dict(zip(known, special.softmax(list(known.values())), strict=True))
        ranked = sorted(elpd, key=lambda name: -elpd[name] @ cases)
        for name in ranked:
            gap, own = elpd[name] - elpd[ranked[0]], scores[name]
            rows.append(
                (
                    *(name, elpd[name] @ cases, standard_error(elpd[name], cases)),
                    *(
                        gap @ cases,
                        standard_error(gap, cases),
                        evidence[name],
                        own.log_evidence_error,
                    ),
                    *(probability.get(name, np.nan), own.elpd_error, response),
                )
            )
    return pd.DataFrame(rows, columns=COLUMNS)
