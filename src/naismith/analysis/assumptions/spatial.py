"""Are the residuals of near sites correlated?"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.hypotheses import LEAST_FREEDOM, neighbours
from naismith.analysis.assumptions.residuals import Residuals
from naismith.arrays import Array
from naismith.data.formula.tree import Call, Literal, Name
from naismith.data.structures import Areas, Sites
from naismith.data.unused import Candidate

_DEGREES = ("lon|long|lng|longitude", "lat|latitude")
_AXES = (_DEGREES, ("east(ing)?s?", "north(ing)?s?"), ("x|xcoord|utmx", "y|ycoord|utmy"))
_NEIGHBOURS = 8
_LEAST_SITES = 20
_CORRELATION = 0.05  # the least that matters


def _trials(examined: Examined, everything: Residuals) -> Iterator[Trial]:
    if examined.has_term(Sites, Areas):
        return
    if not (axes := _coordinates(examined)):
        return
    points = np.column_stack([own.values for own in axes])
    is_degrees = axes[0].is_called(_DEGREES[0]) and (np.nanmax(abs(points), 0) <= [360, 90]).all()
    if is_degrees:
        points = Sites((), points, "", lonlat=True).in_space(points)
    residuals = everything.where_varying(*points.T)
    # A site counts once: likeness within it is a matter of independence.
    _, firsts = np.unique(points[residuals.rows], axis=0, return_index=True)
    firsts = firsts[np.isfinite(points[residuals.rows[firsts]]).all(axis=1)]
    if len(firsts) < _LEAST_SITES or (sites := residuals.take(firsts)).freedom < 2 * LEAST_FREEDOM:
        return
    tree = KDTree(points[sites.rows])
    distances, nearest = tree.query(tree.data, range(2, _NEIGHBOURS + 2))
    weights = np.exp(-distances / np.median(distances[:, 1]))
    own = np.arange(len(sites)).repeat(_NEIGHBOURS)
    correlation, p_value = neighbours(sites, own, nearest.ravel(), weights.ravel())
    allowance = partial(everything.filtered, partial(_innovations, firsts, nearest))
    options = (("lonlat", Literal(True)),) if is_degrees else ()
    term = Call("gp", tuple(Name(own.name) for own in axes), options)
    yield Trial(
        axes[0].name,
        correlation > _CORRELATION,
        p_value,
        f"Sites that are near in {axes[0].name} and {axes[1].name} are alike: "
        f"their residuals have a correlation of about {correlation:.2f}.",
        Remedy(str(examined.draft.plus(term))),
        allowance if residuals is everything else None,
    )


def _coordinates(examined: Examined) -> list[Candidate]:
    numbers = [own for own in examined.others if own.kind == "number" and own.distinct > 3]
    for patterns in _AXES:
        found = [next((own for own in numbers if own.is_called(p)), None) for p in patterns]
        axes = [own for own in found if own]
        if len(axes) == 2 and axes[0] is not axes[1]:
            x, y = (np.ma.masked_invalid(own.values) for own in axes)
            # An x and a y that rise together are more likely a width and a length.
            if patterns is not _AXES[-1] or abs(np.ma.corrcoef(x, y)[0, 1]) < 0.95:
                return axes
    return []


def _innovations(sites: Array, nearest: Array, residuals: Residuals) -> Array:
    values = residuals.unexplained
    own = values[sites]
    around = own[nearest] @ 0.7 ** np.arange(_NEIGHBOURS)
    rest = own - around * (own @ around) / (around @ around)
    values[sites] = rest * own.std() / rest.std()
    return values


NO_SPATIAL_CORRELATION = Assumption(
    "no_spatial_correlation",
    _trials,
    "No correlation between near sites was found that would matter.",
    "No two columns are named as coordinates, or the model already allows for them.",
)
