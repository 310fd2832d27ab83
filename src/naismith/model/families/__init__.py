"""The table of families."""

import numpy as np

from naismith.data.design import Design
from naismith.model.families.base import Family
from naismith.model.families.binomial import Bernoulli, Binomial
from naismith.model.families.counts import NegativeBinomial, Poisson
from naismith.model.families.normal import MeasuredNormal, Normal
from naismith.model.families.student_t import Cauchy, MeasuredCauchy, MeasuredT, StudentT

FAMILIES: dict[str, Family] = {
    "normal": Normal(),
    "student_t": StudentT(),
    "cauchy": Cauchy(),
    "bernoulli": Bernoulli(),
    "binomial": Binomial(),
    "poisson": Poisson(),
    "negative_binomial": NegativeBinomial(),
}
# With `se`, each row's known scale takes the place of sigma.
MEASURED: dict[str, Family] = {
    "normal": MeasuredNormal(),
    "student_t": MeasuredT(),
    "cauchy": MeasuredCauchy(),
}


def suited_families(design: Design, has_offset: bool, has_se: bool) -> tuple[str, ...]:
    """For a study that names none."""
    y = design.y
    if design.response.has_trials:
        return ("binomial",)
    if not has_se and len(np.unique(y)) == 2:
        return ("bernoulli",)
    if not has_se and has_offset and (y >= 0).all() and (y == np.round(y)).all():
        return ("poisson", "negative_binomial")
    return ("normal", "student_t")
