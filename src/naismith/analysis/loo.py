"""Leave-one-out prediction by Pareto-smoothed importance sampling, repaired by refitting."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import special

from naismith.analysis.evidence import log_normaliser
from naismith.analysis.weights import GOOD_K, USABLE_K, smoothed
from naismith.arrays import Array, blocks, evenly
from naismith.fitting.diagnostics import mcse
from naismith.fitting.posterior import Posterior
from naismith.fitting.threads import in_parallel
from naismith.model.model import Model
from naismith.model.randomness import stream
from naismith.samplers.field.cavities import cavities

_MOST_DRAWS = 8000
# With many rows, most barely move the posterior. A first pass on few draws settles those, and
# smoothing goes to the most influential rows and to any whose log-likelihood varies more than this.
_FIRST_PASS_DRAWS, _SMOOTHED_ROWS, _SETTLED_SD = 400, 1000, 0.2
_REPAIR_ERROR = 0.02
_CAVITY_CELLS, _CAVITY_WORK = 10_000_000, 5e10
_PER_ROW = ["elpd_loo", "error", "loo_fitted", "cdf", "pareto_k", "lpd", "fitted", "weight"]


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
    def error(self) -> float:
        """Monte Carlo error, plus the whole leave-one-out correction of each unreliable row."""
        rows = self.pointwise
        doubt = (rows["lpd"] - rows["elpd_loo"])[rows["loo_method"] == "unreliable"].abs().sum()
        return float(np.linalg.norm(rows["error"]) + doubt)


def standard_error(pointwise: Array) -> float:
    return float(np.sqrt(len(pointwise) * pointwise.var(ddof=1))) if len(pointwise) > 1 else np.nan


def loo(posterior: Posterior) -> Loo:
    values, is_smoothed = (_integrated if _integrates(posterior) else _plain)(posterior)
    frame = pd.DataFrame(values, columns=_PER_ROW)
    frame["loo_method"] = np.where(is_smoothed, "psis", "direct")
    _repair(posterior, frame)
    # A count has a lump of probability of its own, which the randomised PIT spreads out.
    lump = np.exp(frame["elpd_loo"]) if posterior.model.family.is_discrete else 0
    pit = frame["cdf"] - lump * stream(posterior.seed, "pit").random(len(frame))
    tail = 2 * np.minimum(frame["cdf"], 1 - frame["cdf"] + lump)
    return Loo(frame.assign(pit=pit.clip(0, 1), tail_probability=tail))


def _integrates(posterior: Posterior) -> bool:
    return posterior.landscape.target is not posterior.model


def _plain(posterior: Posterior) -> tuple[Array, Array]:
    model, draws, n = posterior.model, posterior.run.draws, len(posterior.model.x)
    values, is_careful = np.empty((n, len(_PER_ROW))), np.ones(n, bool)
    if n > _SMOOTHED_ROWS:
        few = evenly(draws, _FIRST_PASS_DRAWS)
        parts = in_parallel(
            lambda rows: _direct(model, few, rows), blocks(n, 16 * len(few)), posterior.threads
        )
        values, influence = (np.concatenate(side) for side in zip(*parts, strict=True))
        least = min(_SETTLED_SD, np.partition(influence, -_SMOOTHED_ROWS)[-_SMOOTHED_ROWS])
        is_careful = influence > least
    careful, many = np.flatnonzero(is_careful), evenly(draws, _MOST_DRAWS)
    for part in blocks(len(careful), len(many)):
        rows = careful[part]
        log_likelihood, expected, in_sample = _in_sample(model, many, rows)
        cdf = model.family.cdf(*model.at(many, rows))
        values[rows] = np.column_stack([*_reweighted(log_likelihood, expected, cdf, 0), *in_sample])
    return values, is_careful


def _integrated(posterior: Posterior) -> tuple[Array, Array]:
    """A row can all but decide its own latent value, so those are integrated out first."""
    model, family, landscape = posterior.model, posterior.model.family, posterior.landscape
    n, draws = len(model.x), posterior.run.draws
    most = int(np.clip(min(_CAVITY_CELLS / n, _CAVITY_WORK / landscape.draw_work), 100, 2000))
    draws = evenly(draws, most)
    means, variances = cavities(model, landscape.target, draws, stream(posterior.seed, "cavities"))
    least_sd = _SETTLED_SD if n > _SMOOTHED_ROWS else 0

    def part(rows: slice) -> Array:
        y, known = model.design.y[rows], model.design.known[rows]
        found = family.blurred(y, means[:, rows], variances[:, rows], *model.given(draws, known))
        left_out = _reweighted(found[0], family.expected(means[:, rows], known), found[1], least_sd)
        return np.column_stack([*left_out, *_in_sample(model, draws, rows)[2]])

    values = np.concatenate(in_parallel(part, blocks(n, 16 * len(draws)), posterior.threads))
    return values, values[:, _PER_ROW.index("pareto_k")] != 0


def _in_sample(model: Model, draws: Array, rows: Array | slice) -> tuple[Array, Array, list[Array]]:
    """The log-likelihood and expected response, draws by rows, and the in-sample summaries."""
    family, arguments = model.family, model.at(draws, rows)
    log_likelihood = family.log_likelihood(*arguments)
    expected = family.expected(arguments[1], model.design.known[rows])
    lpd = special.logsumexp(log_likelihood, axis=0) - np.log(len(draws))
    return (
        log_likelihood,
        expected,
        [lpd, expected.mean(axis=0), family.weight(*arguments).mean(axis=0)],
    )


def _direct(model: Model, draws: Array, rows: slice) -> tuple[Array, Array]:
    """Rows of little influence: a second-order expansion in the log-likelihood is exact enough."""
    family, arguments = model.family, model.at(draws, rows)
    log_likelihood = family.log_likelihood(*arguments)
    expected = family.expected(arguments[1], model.design.known[rows])
    fitted, weight = expected.mean(axis=0), family.weight(*arguments).mean(axis=0)
    cdf = family.cdf(*model.at(draws.mean(axis=0, keepdims=True), rows))[0]
    mean = log_likelihood.mean(axis=0)
    log_likelihood -= mean
    variance = np.einsum("ij,ij->j", log_likelihood, log_likelihood) / (len(draws) - 1)
    loo_fitted = fitted - np.einsum("ij,ij->j", log_likelihood, expected) / len(draws)
    error, k = np.sqrt(variance / len(draws)), np.zeros(len(mean))
    columns = mean - variance / 2, error, loo_fitted, cdf, k, mean + variance / 2, fitted, weight
    return np.column_stack(columns), np.sqrt(variance)


def _reweighted(log_likelihood: Array, expected: Array, cdf: Array, least_sd: float) -> list[Array]:
    """Each row's elpd, its error, expected value and CDF without that row, and the Pareto k."""
    log_weights, k = special.log_softmax(-log_likelihood, axis=0), np.zeros(cdf.shape[1])
    for row in np.flatnonzero(log_likelihood.std(axis=0) > least_sd):
        log_weights[:, row], k[row] = smoothed(-log_likelihood[:, row])
    weights = np.exp(log_weights)
    elpd = special.logsumexp(log_weights + log_likelihood, axis=0)
    error = np.linalg.norm(np.exp(log_weights + log_likelihood - elpd) - weights, axis=0)
    return [elpd, error, (weights * expected).sum(axis=0), (weights * cdf).sum(axis=0), k]


def _repair(posterior: Posterior, frame: pd.DataFrame) -> None:
    """Refit without each doubtful row, the worst first, while the budget lasts.

    p(y_i | the rest) is the row's likelihood averaged over the refit's draws. Where few draws
    reach a far-out row, it is found instead as the ratio of the two fits' marginal likelihoods.
    """
    model, k = posterior.model, frame["pareto_k"]
    frame.loc[k > USABLE_K, "loo_method"] = "unreliable"
    is_doubtful = (k > GOOD_K) | (frame["error"] > 2.5 * _REPAIR_ERROR)
    if _integrates(posterior):  # these refits are dear, and no more accurate than a usable k
        is_doubtful = k > USABLE_K
    rows = k[is_doubtful].sort_values(ascending=False).index
    if rows.empty or len(frame) == 1 or not posterior.affordable_refits:
        return
    whole = cache(lambda: log_normaliser(posterior))
    good_enough = _REPAIR_ERROR * (5 if _integrates(posterior) else 1)

    def refit(row: int) -> list[object] | None:
        rest = posterior.refit(model.on_rows(np.arange(len(frame)) != row), "loo", row)
        if rest is None:
            return None
        arguments = model.at(rest.run.draws, [row])
        each = model.family.log_likelihood(*arguments).T
        ratios = np.exp(each - (elpd := special.logsumexp(each) - np.log(each.size)))
        if not (error := mcse(ratios)) < good_enough:
            without = log_normaliser(rest, _REPAIR_ERROR)
            elpd = whole().log_evidence - without.log_evidence
            error = float(np.hypot(whole().error, without.error))
        expected = model.family.expected(arguments[1], model.design.known[[row]])
        return [elpd, error, expected.mean(), model.family.cdf(*arguments).mean(), "refit"]

    rows = rows[: posterior.affordable_refits]
    for row, found in zip(rows, in_parallel(refit, rows, posterior.threads), strict=True):
        if found:
            frame.loc[row, ["elpd_loo", "error", "loo_fitted", "cdf", "loo_method"]] = found
