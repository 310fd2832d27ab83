"""Leave-one-out prediction by Pareto-smoothed importance sampling, repaired by refitting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from naismith.analysis.evidence import log_normaliser
from naismith.analysis.weights import GOOD_K, USABLE_K, smoothed
from naismith.arrays import Array, blocks, evenly
from naismith.fitting.posterior import Posterior
from naismith.fitting.threads import in_parallel
from naismith.model.model import Model

_MOST_DRAWS = 8000
# With many rows, most barely move the posterior. A first pass on few draws settles those, and
# smoothing goes to the most influential rows and to any whose log-likelihood varies more than this.
_FIRST_PASS_DRAWS, _SMOOTHED_ROWS, _SETTLED_SD = 400, 1000, 0.2
_REPAIR_ERROR = 0.02
_PER_ROW = ["elpd_loo", "lpd", "error", "fitted", "weight", "loo_fitted", "pit", "pareto_k"]


@dataclass(frozen=True)
class Loo:
    """`pointwise` has a row for each row of data; its `loo_method` is `psis`, `refit`,
    `direct` (too little influence to need smoothing) or `unreliable` (repair was not possible)."""

    pointwise: pd.DataFrame

    @property
    def elpd(self) -> float:
        return float(self.pointwise["elpd_loo"].sum())

    @property
    def se(self) -> float:
        return standard_error(self.pointwise["elpd_loo"].to_numpy())

    @property
    def p_loo(self) -> float:
        return float(self.pointwise["lpd"].sum()) - self.elpd

    @property
    def unreliable(self) -> int:
        return int((self.pointwise["loo_method"] == "unreliable").sum())

    @property
    def error(self) -> float:
        """Monte Carlo error, plus the whole leave-one-out correction of each unreliable row."""
        rows = self.pointwise
        doubt = (rows["lpd"] - rows["elpd_loo"])[rows["loo_method"] == "unreliable"].sum()
        return float(np.linalg.norm(rows["error"]) + doubt)


def standard_error(pointwise: Array) -> float:
    return float(np.sqrt(len(pointwise) * pointwise.var(ddof=1))) if len(pointwise) > 1 else np.nan


def loo(posterior: Posterior) -> Loo:
    model, states = posterior.model, posterior.run.pooled
    n = len(model.x)
    values, methods = np.empty((n, len(_PER_ROW))), np.full(n, "psis", dtype=object)
    careful = np.arange(n)
    if n > _SMOOTHED_ROWS:
        few = evenly(states, _FIRST_PASS_DRAWS)
        parts = in_parallel(
            lambda rows: _direct(model, few, rows), blocks(n, 16 * len(few)), posterior.threads
        )
        values, influence = (np.concatenate(side) for side in zip(*parts, strict=True))
        least = min(_SETTLED_SD, np.partition(influence, -_SMOOTHED_ROWS)[-_SMOOTHED_ROWS])
        careful = np.flatnonzero(influence > least)
        methods[influence <= least] = "direct"
    many = evenly(states, _MOST_DRAWS)
    for part in blocks(len(careful), len(many)):
        values[careful[part]] = _psis(model, many, careful[part])
    frame = pd.DataFrame(values, columns=_PER_ROW).assign(loo_method=methods)
    _repair(posterior, frame)
    return Loo(frame)


def _terms(model: Model, states: Array, rows: Array | slice) -> tuple[Array, Array, list[Array]]:
    """The log-likelihood and expected response, draws by rows, and the in-sample summaries."""
    family, y, eta, hyper = (
        model.family,
        model.design.y[rows],
        model.eta(states, rows),
        model.hyper(states),
    )
    log_likelihood, expected = family.log_likelihood(y, eta, *hyper), family.expected(eta)
    return (
        log_likelihood,
        expected,
        [expected.mean(axis=0), family.weight(y, eta, *hyper).mean(axis=0)],
    )


def _direct(model: Model, states: Array, rows: slice) -> tuple[Array, Array]:
    """Rows of little influence: a second-order expansion in the log-likelihood is exact enough."""
    log_likelihood, expected, (fitted, weight) = _terms(model, states, rows)
    centre = states.mean(axis=0, keepdims=True)
    pit = model.family.cdf(model.design.y[rows], model.eta(centre, rows), *model.hyper(centre))[0]
    mean = log_likelihood.mean(axis=0)
    log_likelihood -= mean
    variance = np.einsum("ij,ij->j", log_likelihood, log_likelihood) / (len(states) - 1)
    loo_fitted = fitted - np.einsum("ij,ij->j", log_likelihood, expected) / len(states)
    error, k = np.sqrt(variance / len(states)), np.zeros(len(mean))
    columns = mean - variance / 2, mean + variance / 2, error, fitted, weight, loo_fitted, pit, k
    return np.column_stack(columns), np.sqrt(variance)


def _psis(model: Model, states: Array, rows: Array) -> Array:
    log_likelihood, expected, (fitted, weight) = _terms(model, states, rows)
    fits = [smoothed(-column) for column in np.ascontiguousarray(log_likelihood.T)]
    log_weights, k = np.column_stack([w for w, _ in fits]), [k for _, k in fits]
    weights = np.exp(log_weights)
    elpd = special.logsumexp(log_weights + log_likelihood, axis=0)
    lpd = special.logsumexp(log_likelihood, axis=0) - np.log(len(states))
    error = np.linalg.norm(np.exp(log_weights + log_likelihood - elpd) - weights, axis=0)
    cdf = model.family.cdf(model.design.y[rows], model.eta(states, rows), *model.hyper(states))
    loo_fitted, pit = (weights * expected).sum(axis=0), (weights * cdf).sum(axis=0)
    return np.column_stack([elpd, lpd, error, fitted, weight, loo_fitted, pit, k])


def _repair(posterior: Posterior, frame: pd.DataFrame) -> None:
    """Refit without each doubtful row, the worst first, while the budget lasts.

    p(y_i | the rest) is the ratio of the two fits' marginal likelihoods. Unlike an average of
    the row's likelihood over the refit's draws, that stays accurate however far out the row lies.
    """
    model, k = posterior.model, frame["pareto_k"]
    frame.loc[k > USABLE_K, "loo_method"] = "unreliable"
    doubtful = k[(k > GOOD_K) | (frame["error"] > 2.5 * _REPAIR_ERROR)].sort_values(ascending=False)
    if doubtful.empty or len(frame) == 1:
        return
    whole = log_normaliser(posterior)

    def refit(row: int) -> list[object] | None:
        rest = posterior.refit(model.on_rows(np.arange(len(frame)) != row), "loo", row)
        if rest is None:
            return None
        without, states = log_normaliser(rest, _REPAIR_ERROR), rest.run.pooled
        eta = model.eta(states, [row])
        pit = model.family.cdf(model.design.y[[row]], eta, *model.hyper(states)).mean()
        elpd, error = (
            whole.log_evidence - without.log_evidence,
            np.hypot(whole.error, without.error),
        )
        return [elpd, error, model.family.expected(eta).mean(), pit, "refit"]

    rows = doubtful.index[: posterior.affordable_refits]
    for row, found in zip(rows, in_parallel(refit, rows, posterior.threads), strict=True):
        if found:
            frame.loc[row, ["elpd_loo", "error", "loo_fitted", "pit", "loo_method"]] = found
