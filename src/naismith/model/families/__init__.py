"""The families. config/families.py lists them."""

from functools import cache
from pkgutil import resolve_name

import numpy as np

from naismith.config.families import FAMILIES
from naismith.data.design import Design
from naismith.errors import InputError, listed
from naismith.model.families.base import Family


@cache
def family_named(name: str, has_se: bool, modelled: tuple[str, ...] = ()) -> Family:
    if has_se and len(FAMILIES[name]) == 1:
        measured = (key for key, classes in FAMILIES.items() if len(classes) > 1)
        raise InputError(f"`se` is for {listed(measured)} errors, not for {name}")
    return resolve_name(FAMILIES[name][has_se])(modelled)


def suited_families(design: Design, has_offset: bool) -> tuple[str, ...]:
    """For a study that names none."""
    y, has_se = design.y, design.response.has_se
    if any(own.parameter == "dispersion" for own in design.submodels):
        return ("negative_binomial",)
    if design.response.has_trials:
        return ("binomial",)
    if not has_se and len(np.unique(y)) == 2:
        return ("bernoulli",)
    if not has_se and has_offset and (y >= 0).all() and (y == np.round(y)).all():
        return ("poisson", "negative_binomial")
    return ("normal", "student_t")
