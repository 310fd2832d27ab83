"""What the families for counts share."""

from typing import Any

import numpy as np

from naismith.arrays import Array
from naismith.data.design import Design
from naismith.errors import InputError, rows_listed

MAX_COUNT = 1e12


def statsmodels_glm(y: Array, x: Array, offset: Array, family: str, **options: Any) -> Any:
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    return GLM(y, x, getattr(families, family)(**options), offset)


def refuse_non_counts(values: Array, name: str, design: Design, least: int = 0) -> None:
    faults = {
        "is negative" if least == 0 else f"is below {least}": values < least,
        "is not a whole number": values != np.round(values),
        f"is above the limit of {MAX_COUNT:g}": values > MAX_COUNT,
    }
    for fault, wrong in faults.items():
        if wrong.any():
            raise InputError(
                f"{name} must be a count, but {fault} in {rows_listed(design.rows[wrong])}"
            )
