"""The latent terms of a formula, as written: groups, smooths, series, sites and areas."""

from collections.abc import Callable

from naismith.data.formula.algebra import Bar, Terms
from naismith.data.formula.tree import Call
from naismith.data.terms.base import WrittenTerm
from naismith.data.terms.groups import GroupTerm
from naismith.data.terms.series import SeriesTerm
from naismith.data.terms.smooth import SmoothTerm
from naismith.data.terms.spatial import AreaTerm, SiteTerm
from naismith.errors import InputError

FUNCTIONS: dict[str, Callable[[Call], WrittenTerm]] = {
    "s": SmoothTerm,
    "ar1": SeriesTerm,
    "gp": SiteTerm,
    "car": AreaTerm,
}


def written_terms(terms: Terms) -> list[WrittenTerm]:
    """A term that is written twice counts once, as in R."""
    found = [GroupTerm(t) if isinstance(t, Bar) else FUNCTIONS[t.name](t) for t in terms.latent]
    calls = [term.name for term in terms.latent if isinstance(term, Call)]
    for function in ("ar1", "gp", "car"):
        if calls.count(function) > 1:
            raise InputError(f"a formula may have only one {function}() term")
    distinct = list({term.identity: term for term in found}.values())
    for term in distinct:
        term.meet(distinct)
    return distinct
