"""The table of latent terms."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from naismith.data.design import Design
from naismith.data.structures import Areas, Curve, Groups, Placement, Series, Sites
from naismith.model.families.base import Family
from naismith.model.parameters import Hyperparameter
from naismith.model.terms.areal import areal
from naismith.model.terms.base import LatentTerm
from naismith.model.terms.groups import GroupEffects
from naismith.model.terms.process import GaussianProcess
from naismith.model.terms.series import Autoregression
from naismith.model.terms.smooth import Smooth

TERMS: dict[type, Callable[[Any, Placement, str], LatentTerm]] = {
    Groups: GroupEffects,
    Curve: Smooth,
    Series: Autoregression,
    Sites: GaussianProcess,
    Areas: areal,
}
_MOST_CASES = 1_000_000


def latent_terms(design: Design) -> tuple[LatentTerm, ...]:
    """A term's scales come from the cases, so a weighted table has its expanded rows' priors."""
    placements = design.placements
    if (weights := design.response.weights) is not None:
        repeats = np.ceil(weights * min(1, _MOST_CASES / weights.sum())).astype(int)
        placements = tuple(own.take(np.arange(len(weights)).repeat(repeats)) for own in placements)
    return tuple(
        TERMS[type(design.structures[k])](design.structures[k], placements[k], own.prefix)
        for own in design.linear_predictors
        for k in own.terms
    )


def all_hyperparameters(family: Family, terms: Iterable[LatentTerm]) -> list[Hyperparameter]:
    return [*family.hyperparameters, *(hyper for term in terms for hyper in term.hyperparameters)]
