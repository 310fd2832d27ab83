"""Are there more zeros, or fewer, than the model expects?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.censoring import pile_at
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.residuals import Residuals, one_case, orthonormal
from naismith.config.families import FAMILIES

_SHARE, _RATIO = 0.02, 1.1  # of the rows, and of the two counts: the least that matter


def _trials(examined: Examined, residuals: Residuals) -> Iterator[Trial]:
    y, family = examined.response, examined.model.family
    if set(examined.model.design.response.modifiers) - {"weights"}:
        return
    if f"hurdle_{examined.settings.family}" in FAMILIES and family.is_discrete:
        yield _among_counts(examined)
    elif examined.is_plain_measurement and y.values.min() == 0 and not family.zero_part:
        count, p_value = pile_at(y.values)
        if not y.is_whole or y.values.max() > 100:  # else counts, which are a matter of range
            yield Trial(
                y.name,
                p_value is not None,
                p_value or 1.0,
                f"{y.name} is exactly 0 in {count / len(y.values):.0%} of the rows, "
                "which a continuous family cannot predict.",
                Remedy(family="hurdle_gamma"),
            )


def _among_counts(examined: Examined) -> Trial:
    """The score test of van den Broek (1995), which allows for the fitted coefficients."""
    model, family, y = examined.model, examined.model.family, examined.response
    response, *natural = one_case(model, examined.draws, examined.rows)
    nothing = replace(response, values=np.zeros(len(y.values)))
    chances = np.exp(family.log_likelihood(nothing, *natural)).mean(axis=0)
    variance = chances @ (1 - chances)
    if not model.sparse_terms:  # or else the residuals are a draw's, which nothing has fitted
        _, *natural = model.at(examined.centre, examined.rows)
        root = np.sqrt(np.fmax(family.information(response, *natural)[0], 1e-300))
        covariances = chances * family.gradient(nothing, *natural)[0] / root
        basis = orthonormal(root[:, None] * examined.residuals.x)
        variance = max(variance - np.sum((covariances @ basis) ** 2), 0.05 * variance)
    seen, expected, n = int(np.sum(y.values == 0)), float(chances.sum()), len(chances)
    # A Poisson count of the same variance has the skew that matters when zeros are rare.
    gap = abs(seen - expected)
    p_value = 2 * special.gammainc(variance + gap, variance)
    kind = "zero_inflated" if seen > expected else "hurdle"
    return Trial(
        y.name,
        gap > _SHARE * n and max(seen, expected) > _RATIO * min(seen, expected),
        float(p_value),
        f"{y.name} is 0 in {seen / n:.0%} of the rows, where the model expects {expected / n:.0%}.",
        Remedy(family=f"{kind}_{examined.settings.family}"),
    )


ZEROS = Assumption(
    "zeros",
    _trials,
    "{} has about as many zeros as the model expects.",
    "The response is not a count or an amount with zeros, or the model already allows for them.",
)
