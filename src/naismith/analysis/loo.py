"""Leave-one-out prediction by Pareto-smoothed importance sampling, repaired by refitting."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import special

from naismith.analysis.evidence import log_normaliser
from naismith.analysis.group_integrals import GroupIntegrals
from naismith.analysis.weights import GOOD_K, smoothed, usable_k
from naismith.arrays import BLOCK_CELLS, Array, blocks, evenly
from naismith.fitting.diagnostics import mcse
from naismith.fitting.posterior import Posterior
from naismith.model.families.discrete import Discrete
from naismith.model.model import Model
from naismith.model.randomness import stream
from naismith.samplers.field.cavities import cavities
from naismith.samplers.field.scale_mixture import is_saturated
from naismith.threads import in_parallel

_MOST_DRAWS = 8000
# With many rows, most barely move the posterior. A first pass on few draws settles those, and
# smoothing goes to the most influential rows and to any whose log-likelihood varies more than this.
_FIRST_PASS_DRAWS, _SMOOTHED_ROWS, _SETTLED_SD = 400, 1000, 0.2
_REPAIR_ERROR = 0.02
_CAVITY_CELLS, _CAVITY_WORK, _GROUP_DRAWS = 10_000_000, 5e10, 1000
_LOW_LEVERAGE = 0.35  # a row's leverage is about the Pareto k that its weights will have
_PER_ROW = [
    *("elpd_loo", "error", "loo_fitted", "cdf", "pareto_k", "k_limit"),
    *("lpd", "fitted", "weight"),
]


@dataclass(frozen=True)
class Loo:
    """`pointwise` has a row for each row of data; its `loo_method` is `psis`, `refit`,
    `direct` (too little influence to need smoothing), `approximate` (through Gaussian
    stand-ins for the other counts) or `unreliable` (repair was not possible)."""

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
    frame = (_integrated if _integrates(posterior) else _plain)(posterior)
    _repair(posterior, frame)
    # A count has a lump of probability of its own, which the randomised PIT spreads out.
    lump = np.exp(frame["elpd_loo"]) if posterior.model.family.is_discrete else 0
    pit = frame["cdf"] - lump * stream(posterior.seed, "pit").random(len(frame))
    tail = 2 * np.minimum(frame["cdf"], 1 - frame["cdf"] + lump)
    return Loo(frame.assign(pit=pit.clip(0, 1), tail_probability=tail.clip(0, 1)))


def _integrates(posterior: Posterior) -> bool:
    """Whether there is anything that a single row can all but decide."""
    model = posterior.model
    has_values = bool(model.sparse_terms) or is_saturated(model)
    return has_values and posterior.engine.leave_one_out == "cavities"


def _plain(posterior: Posterior) -> pd.DataFrame:
    model, draws, n = posterior.model, posterior.run.draws, len(posterior.model.x)
    values, is_careful = np.empty((n, len(_PER_ROW))), np.ones(n, bool)
    if n > _SMOOTHED_ROWS:
        few = evenly(draws, _FIRST_PASS_DRAWS)
        parts = in_parallel(lambda rows: _direct(model, few, rows), blocks(n, 16 * len(few)))
        values, influence = (np.concatenate(side) for side in zip(*parts, strict=True))
        least = min(_SETTLED_SD, np.partition(influence, -_SMOOTHED_ROWS)[-_SMOOTHED_ROWS])
        is_careful = influence > least
    values[is_careful] = _smoothed(model, evenly(draws, _MOST_DRAWS), np.flatnonzero(is_careful), 0)
    method = np.where(is_careful, "psis", "direct")
    response, _, *theta = model.at(draws.mean(axis=0, keepdims=True))
    scale = np.broadcast_to(model.family.error_scale(response, *theta), (1, n))[0]
    return pd.DataFrame(values, columns=_PER_ROW).assign(loo_method=method, scale=scale)


def _smoothed(model: Model, draws: Array, chosen: Array, least_sd: float) -> Array:
    values = np.empty((len(chosen), len(_PER_ROW)))
    for part in blocks(len(chosen), len(draws)):
        log_likelihood, expected, in_sample = _in_sample(model, draws, chosen[part])
        cdf = model.family.cdf(*model.at(draws, chosen[part]))
        left_out = _reweighted(log_likelihood, expected, cdf, least_sd)
        values[part] = np.column_stack([*left_out, *in_sample])
    return values


def _integrated(posterior: Posterior) -> pd.DataFrame:
    """A row can all but decide its own latent value, so those are integrated out first."""
    model, family, approximations = (
        posterior.model,
        posterior.model.family,
        posterior.approximations,
    )
    n = len(model.x)
    most = int(np.clip(min(_CAVITY_CELLS / n, _CAVITY_WORK / posterior.draw_work), 100, 2000))
    draws, least_sd = evenly(posterior.run.draws, most), _SETTLED_SD if n > _SMOOTHED_ROWS else 0
    means, variances = cavities(
        model, approximations.target, draws, stream(posterior.seed, "cavities")
    )

    def part(rows: slice) -> Array:
        (response, eta, *theta), variance = model.at(draws, rows), variances[:, rows]
        found = family.marginal_predictive(response, means[:, rows], variance, *theta)
        expected = family.mean(response, means[:, rows], *theta)
        spread = np.median(variance + family.error_scale(response, *theta) ** 2, axis=0) ** 0.5
        ratio = (variance * family.information(response, eta, *theta)).mean(axis=0)
        left_out = _reweighted(found[0], expected, found[1], least_sd)
        in_sample = _in_sample(model, draws, rows)[2]
        return np.column_stack([*left_out, *in_sample, spread, ratio / (1 + ratio)])

    values = np.concatenate(in_parallel(part, blocks(n, 16 * len(draws))))
    frame = pd.DataFrame(values, columns=[*_PER_ROW, "scale", "leverage"])
    frame["loo_method"] = "approximate" if family.is_discrete else "psis"
    if isinstance(family, Discrete):
        _without_approximation(posterior, family, frame, draws, least_sd)
    return frame.drop(columns="leverage")


def _without_approximation(
    posterior: Posterior, family: Discrete, frame: pd.DataFrame, draws: Array, least_sd: float
) -> None:
    """For counts the cavities rest on Gaussian stand-ins, so an exact route replaces them where
    there is one: the draws themselves for rows of low leverage, or an integral over the group."""
    model = posterior.model
    is_grouped = GroupIntegrals.term_of(model, draws) is not None

    def replace(rows: Array, values: Array, worst_k: float = np.inf) -> None:
        k, limit = (values[:, _PER_ROW.index(name)] for name in ("pareto_k", "k_limit"))
        is_usable = k <= np.minimum(limit, worst_k)
        frame.loc[rows[is_usable], _PER_ROW[: values.shape[1]]] = values[is_usable]
        frame.loc[rows[is_usable], "loo_method"] = "psis"

    rows = np.flatnonzero(frame["leverage"] < _LOW_LEVERAGE / (1 + is_grouped))
    many = evenly(posterior.run.draws, max(len(draws), 2 * _CAVITY_CELLS // len(frame)))
    replace(rows, _smoothed(model, many, rows, least_sd), GOOD_K if is_grouped else np.inf)
    if not is_grouped:
        return
    draws, rows = evenly(draws, _GROUP_DRAWS), np.flatnonzero(frame["loo_method"] != "psis")
    groups = GroupIntegrals(model, draws)

    def integrated(own: Array) -> Array:
        (response, _, *theta), (log_mass, mean, variance) = (
            model.at(draws, own),
            groups.left_out(own),
        )
        rough = family.marginal_predictive(response, mean, variance, *theta)[1]
        cdf = family.consistent_cdf(response, log_mass, rough)
        expected = family.mean(response, mean, *theta)
        return np.column_stack(_reweighted(log_mass, expected, cdf, least_sd))

    batches = groups.sizes[rows].cumsum() * len(draws) // (BLOCK_CELLS // 8)
    parts = np.split(rows, np.flatnonzero(np.diff(batches)) + 1)
    if len(rows):
        replace(rows, np.concatenate(in_parallel(integrated, parts)))


def _in_sample(model: Model, draws: Array, rows: Array | slice) -> tuple[Array, Array, list[Array]]:
    """The log-likelihood and expected response, draws by rows, and the in-sample summaries."""
    family, arguments = model.family, model.at(draws, rows)
    log_likelihood = family.log_likelihood(*arguments)
    expected = family.mean(*arguments)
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
    expected = family.mean(*arguments)
    fitted, weight = expected.mean(axis=0), family.weight(*arguments).mean(axis=0)
    cdf = family.cdf(*model.at(draws.mean(axis=0, keepdims=True), rows))[0]
    mean = log_likelihood.mean(axis=0)
    log_likelihood -= mean
    variance = np.einsum("ij,ij->j", log_likelihood, log_likelihood) / (len(draws) - 1)
    loo_fitted = fitted - np.einsum("ij,ij->j", log_likelihood, expected) / len(draws)
    error, k = np.sqrt(variance / len(draws)), np.zeros(len(mean))
    left_out = mean - variance / 2, error, loo_fitted, cdf, k, np.full_like(k, usable_k(len(draws)))
    return np.column_stack([*left_out, mean + variance / 2, fitted, weight]), np.sqrt(variance)


def _reweighted(log_likelihood: Array, expected: Array, cdf: Array, least_sd: float) -> list[Array]:
    """Each row's elpd, its error, expected value and CDF without it, its Pareto k and k's limit."""
    log_weights, k = special.log_softmax(-log_likelihood, axis=0), np.zeros(cdf.shape[1])
    for row in np.flatnonzero(log_likelihood.std(axis=0) > least_sd):
        log_weights[:, row], k[row] = smoothed(-log_likelihood[:, row])
    weights = np.exp(log_weights)
    elpd = special.logsumexp(log_weights + log_likelihood, axis=0)
    error = np.linalg.norm(np.exp(log_weights + log_likelihood - elpd) - weights, axis=0)
    means = [(weights * values).sum(axis=0) for values in (expected, cdf)]
    return [elpd, error, *means, k, np.full_like(k, usable_k(len(weights)))]


def _repair(posterior: Posterior, frame: pd.DataFrame) -> None:
    """Refit without each doubtful row, the worst first, while the budget lasts.

    p(y_i | the rest) is the row's likelihood averaged over the refit's draws. Where few draws
    reach a far-out row, it is found instead as the ratio of the two fits' marginal likelihoods.
    """
    model, k = posterior.model, frame["pareto_k"]
    is_doubtful = k > frame["k_limit"]
    frame.loc[is_doubtful, "loo_method"] = "unreliable"
    if not _integrates(posterior):  # those refits are dear, and no more accurate than a usable k
        is_doubtful |= (k > GOOD_K) | (frame["error"] > 2.5 * _REPAIR_ERROR)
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
        expected = model.family.mean(*arguments)
        return [elpd, error, expected.mean(), model.family.cdf(*arguments).mean(), "refit"]

    rows = rows[: posterior.affordable_refits]
    for row, found in zip(rows, in_parallel(refit, rows), strict=True):
        if found:
            frame.loc[row, ["elpd_loo", "error", "loo_fitted", "cdf", "loo_method"]] = found
