"""Simulation-based calibration (Talts et al. 2018; Modrák et al. 2023).

Draw parameters from the prior, simulate a response, and refit. If the sampler is right, the rank
of each true value among its posterior draws is uniform. The model's priors, defaults included,
stay as the real data set them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from naismith.arrays import Array, evenly
from naismith.config.model import Sampling
from naismith.fitting.approximations import Approximations
from naismith.fitting.sampling import sample
from naismith.model.families.discrete import MAX_COUNT
from naismith.model.model import Model
from naismith.model.randomness import stream, subseed

RANK_COLUMNS = ["sampler", "replication", "parameter", "rank"]
COLUMNS = ["sampler", "parameter", "replications", "p_value", "passes"]
LOG_LIKELIHOOD = "log likelihood"
FALSE_ALARM = 1e-3  # the chance that a model whose samplers are right fails any of its tests
_MOST_CASES = 2000
_DRAWS = 99  # thinned from at least four times as many effective draws
_REFITTING = Sampling(chains=2, target_ess=400, max_draws=50_000)


def ranks(
    model: Model, samplers: Sequence[str], seed: int, replications: Iterable[int]
) -> pd.DataFrame:
    """As shares between 0 and 1. A refit that fails its verdict gives none, as it would a user."""
    rows = []
    if (response := model.design.response).weights is not None:  # each case needs its own value
        model = model.on_cases(
            response.sampled_cases(_MOST_CASES, stream(seed, "calibrated cases"))
        )
    for replication in replications:
        rng = stream(seed, "calibration", replication)
        with np.errstate(all="ignore"):
            truth = model.prior_draws(1, rng)
            y = model.family.simulate(rng, *model.at(truth))[0]
        # Passing over a replication for its data alone leaves the ranks uniform.
        if not np.isfinite(y).all() or (model.family.is_discrete and y.max() > MAX_COUNT):
            continue
        twin = replace(model, design=model.design.with_values(y))
        approximations = Approximations(twin, subseed(seed, "calibration fit", replication))
        for sampler in samplers:
            if not (run := sample(approximations, sampler, _REFITTING, is_refit=True)).problems:
                found = _quantities(twin, np.vstack([truth, evenly(run.draws, _DRAWS)]))
                rows += [
                    (sampler, replication, name, _rank(values, rng))
                    for name, values in found.items()
                ]
    return pd.DataFrame(rows, columns=RANK_COLUMNS)


def _quantities(model: Model, draws: Array) -> dict[str, Array]:
    """The log-likelihood catches what no single parameter can, such as ignoring the data."""
    named = model.named(draws[:, : len(model.parameters)])
    found = {name: named[name] for name in model.free_names}
    for term, values, _ in model.latent(draws):
        for label, own in term.reported_values(values).items():
            found[f"effect({label})[{term.level_names[0]}]"] = own[:, 0]
    return found | {LOG_LIKELIHOOD: model.log_likelihood(draws)}


def _rank(values: Array, rng: np.random.Generator) -> float:
    """Of the first value, spread evenly over its own place and those of any ties."""
    return float((values < values[0]).sum() + rng.random() * (values == values[0]).sum()) / len(
        values
    )


def uniformity(found: pd.DataFrame) -> pd.DataFrame:
    """Kolmogorov-Smirnov tests of the ranks, for bias, and of the folded ranks, for spread."""
    rows = []
    for (sampler, parameter), own in found.groupby(["sampler", "parameter"], sort=False):
        both = own["rank"], (2 * own["rank"] - 1).abs()
        least = min(stats.ks_1samp(values, stats.uniform.cdf).pvalue for values in both)
        rows.append((sampler, parameter, len(own), min(1.0, 2 * least)))
    table = pd.DataFrame(rows, columns=COLUMNS[:-1])
    return table.assign(passes=table["p_value"] * len(table) >= FALSE_ALARM)
