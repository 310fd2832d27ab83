"""The families. config/families.py lists them."""

from functools import cache
from pkgutil import resolve_name

from naismith.config.families import FAMILIES, INNER_FAMILIES
from naismith.data.design import Design
from naismith.errors import InputError, listed
from naismith.model.families.base import Family
from naismith.model.families.observation import Observed

__all__ = ["Family", "family_for"]


def family_for(name: str, link: str | None, design: Design) -> Family:
    """With the design's submodels, categories and modifiers."""
    response = design.response
    if response.has_se and len(FAMILIES[name]) == 1:
        measured = (key for key, classes in FAMILIES.items() if len(classes) > 1)
        raise InputError(f"`se` is for {listed(measured)} errors, not for {name}")
    kind = resolve_name(FAMILIES[name][response.has_se])
    modelled = tuple(own.parameter for own in design.submodels if not own.is_category)
    count = len(response.as_categories().outcomes) if kind.has_categories else None
    return _family(kind, INNER_FAMILIES.get(name), modelled, link, count, response.modifiers)


@cache
def _family(
    kind: type,
    inner: str | None,
    modelled: tuple[str, ...],
    link: str | None,
    categories: int | None,
    modifiers: tuple[str, ...],
) -> Family:
    """Kept, as each holds its compiled code."""
    if modifiers:
        return Observed(_family(kind, inner, modelled, link, categories, ()), modifiers)
    if inner:
        return kind(resolve_name(FAMILIES[inner][0])((), link), modelled)
    return kind(modelled, link) if categories is None else kind(modelled, link, categories)
