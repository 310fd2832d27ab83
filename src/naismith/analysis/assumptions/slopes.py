"""Does a predictor's slope differ between the model's groups?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from operator import eq

import numpy as np

from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.examined import MOST_PREDICTORS, Examined
from naismith.analysis.assumptions.hypotheses import added_levels, by_level
from naismith.analysis.assumptions.residuals import Residuals
from naismith.arrays import Array
from naismith.data.formula.amend import ONE, varying
from naismith.data.formula.tree import Literal, Name, Node, Operation, names_in
from naismith.data.structures import Groups

_MOST_COLUMNS = 3  # of one predictor
_VARIANCE_RATIO, _SHARE = 1.25, 0.005  # the least that matter


def _trials(examined: Examined, residuals: Residuals) -> Iterator[Trial]:
    grouped = examined.groups
    if not grouped:
        return
    side = examined.frame.sides[0]
    alone = [node for node, *others in side.terms.fixed if not others and names_in(node)]
    for name, (groups, every) in {own.name: (own, codes) for own, codes in grouped}.items():
        known = [c for own, _ in grouped if own.name == name for c in own.varying]
        codes = every[residuals.rows]
        for node in alone[:MOST_PREDICTORS]:
            columns = [j for own, j in examined.coefficients.items() if _belongs(own, node)]
            if len(columns) > _MOST_COLUMNS or any(_belongs(own, node) for own in known):
                continue
            for j in columns:
                yield from _trial(examined, residuals, groups, codes, node, residuals.x[:, j])


def _belongs(coefficient: str, node: Node) -> bool:
    rest = coefficient.removeprefix(str(node))
    return rest != coefficient and (not rest or (rest[0] + rest[-1] == "[]" and "]:" not in rest))


def _trial(
    examined: Examined, residuals: Residuals, groups: Groups, codes: Array, node: Node, x: Array
) -> Iterator[Trial]:
    weights, x = residuals.weights, (x - x.mean()) / (x.std() or 1)
    means = np.bincount(codes, weights**2 * x) / np.fmax(np.bincount(codes, weights**2), 1e-300)
    within = (x - means[codes]).round(9)
    if not within.any():
        return
    common = replace(residuals, bends=np.column_stack([residuals.bends, within]))
    test = added_levels(common, by_level(codes, weights * within))
    # With two rows a group, a slope of its own cannot be told from noise.
    if test.is_possible and test.rest_freedom > len(np.unique(codes)):
        column = names_in(node)[0]
        yield Trial(
            column,
            test.ratio > _VARIANCE_RATIO and test.share > _SHARE,
            test.p_value,
            f"The effect of {column} differs from one {groups.name} to another.",
            _remedy(examined, groups, node),
            partial(residuals.without, codes, weights * within),
        )


def _remedy(examined: Examined, groups: Groups, slope: Node) -> Remedy:
    """The slope joins the grouping's own term or, in a nested one, stands beside it."""
    for term in examined.draft.terms:
        match term:
            case Operation("|" | "||" as bar, (given, grouping)):
                is_nested = getattr(grouping, "operator", "") == "/"
                if tuple(names_in(grouping)) == groups.columns and not is_nested:
                    both = slope if given == ONE else Operation("+", (given, slope))
                    wider = varying(both, grouping, bar)
                    return Remedy(str(examined.draft.replacing(partial(eq, term), wider)))
    names: list[Node] = [*map(Name, groups.columns)]
    grouping = reduce(lambda left, right: Operation(":", (left, right)), names)
    return Remedy(str(examined.draft.plus(varying(Operation("+", (Literal(0), slope)), grouping))))


COMMON_SLOPE = Assumption(
    "common_slope",
    _trials,
    "No difference between groups in the effect of {} was found that would matter.",
    "The model has no slope that its groups share and that varies within them.",
)
