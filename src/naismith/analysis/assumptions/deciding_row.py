"""Does one row move an effect by several posterior sds?"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.residuals import Residuals, one_case
from naismith.arrays import Array, blocks
from naismith.data.formula.tree import names_in

# In posterior sds. The lesser counts only if the row is also at odds with the others.
_SHIFT, _SURE_SHIFT = 2.0, 4.0
_ODD_ROW = 0.005


def _trials(examined: Examined, residuals: Residuals) -> Iterator[Trial]:
    model, design = examined.model, examined.model.design
    matrix = examined.encoder.sides[0].matrix
    owners = {
        examined.coefficients[name]: columns[0]
        for name, term in matrix.terms.items()
        if (columns := names_in(*term))
    }
    n, own = design.response.cases.sum(), model.owned[0]
    if not owners or not own.stop or n - own.stop < 3 or design.category:
        return
    draws = examined.posterior.run.draws[:, own]
    sds = (draws @ model.mapping[list(owners), own].T).std(axis=0)
    rows, shifts, oddness = _deletions(examined, model.mapping[list(owners), own])
    shifts = np.divide(shifts, sds, out=np.zeros(shifts.shape), where=sds > 0)
    blamed = set()
    for place in np.argsort(-shifts):
        row, shift, column = int(rows[place]), shifts[place], list(owners.values())[place]
        is_odd = 2 * special.stdtr(n - own.stop - 1, -oddness[place]) < _ODD_ROW
        matters = row not in blamed and shift > (_SHIFT if is_odd else _SURE_SHIFT)
        blamed.add(row)
        number, label = int(design.rows[row]), design.labels[row]
        yield Trial(
            column,
            matters,
            None,
            f"Row {number}{f' ({label})' if label else ''} alone moves the effect of {column} "
            f"by about {shift:.0f} standard errors.",
            Remedy(without_row=number),
            partial(residuals.take, examined.rows[residuals.rows] != row),
        )


def _deletions(examined: Examined, mapping: Array) -> tuple[Array, Array, Array]:
    """For each coefficient: the row that moves it most, by how much, and that row's t residual.

    It is one step of reweighted least squares (Pregibon 1981), with the priors as further rows.
    Latent values stay as fitted, which can only understate a shift.
    """
    model, family, cases = (
        examined.model,
        examined.model.family,
        examined.model.design.response.cases,
    )
    arguments, x = one_case(model, examined.centre), model.x[:, model.owned[0]]
    weights = np.fmax(np.broadcast_to(family.information(*arguments), (1, len(x)))[0], 1e-300)
    gradients = family.gradient(*arguments)[0]
    means, precisions = _priors(examined)
    # Scaled by the posterior's own spread, the normal equations lose no digits.
    draws = examined.posterior.run.draws[:, model.owned[0]]
    root = np.linalg.qr(draws - draws.mean(axis=0), mode="r").T / np.sqrt(len(draws))
    parts = list(blocks(*x.shape))
    information = (root.T * precisions) @ root
    for rows in parts:
        scaled = x[rows] @ root * np.sqrt(weights * cases)[rows, None]
        information += scaled.T @ scaled
    sizes, directions = np.linalg.eigh(information)
    root = root @ directions / np.sqrt(np.fmax(sizes, 1e-12))
    # The posterior mean is not quite the mode, and a row of high leverage would magnify the gap.
    slope = (gradients * cases) @ x - precisions * (draws.mean(axis=0) - means)
    errors = gradients - weights * (x @ (root @ (slope @ root)))
    squares, towards = np.sum(cases * errors**2 / weights), (mapping @ root).T
    found = np.zeros((3, len(mapping)))
    for rows in parts:
        whitened = x[rows] @ root
        free = 1 - weights[rows] * np.einsum("ij,ij->i", whitened, whitened)
        deleted = np.where(free > 1e-7, errors[rows] / np.fmax(free, 1e-7), 0)
        reach = deleted**2 * (1 - free) / weights[rows]  # bounds the square of any shift in sds
        far = np.flatnonzero(reach >= min(reach.max(), _SHIFT / 4))
        shifts = np.abs(whitened[far] @ towards * deleted[far, None])
        top = far[shifts.argmax(axis=0)]
        own = deleted[top] ** 2 * free[top] / weights[rows][top]
        rest = np.fmax(squares - own, 1e-300) / max(1, cases.sum() - x.shape[1] - 1)
        best = np.array([rows.start + top, shifts.max(axis=0), np.sqrt(own / rest)])
        found = np.where(best[1] > found[1], best, found)
    return found[0], found[1], found[2]


def _priors(examined: Examined) -> tuple[Array, Array]:
    """The means and precisions of Normals like the coefficients' priors."""
    levels, own = special.ndtr([-1.0, 1.0]), examined.model.coefficients[examined.model.owned[0]]
    ends = [
        p.state(p.prior.quantile(levels)) if p.prior.spec.is_proper else [-1e99, 1e99] for p in own
    ]
    low, high = np.array(ends).T
    return (low + high) / 2, 4 / (high - low) ** 2


NO_DECIDING_ROW = Assumption(
    "no_deciding_row",
    _trials,
    "No single row decides the effect of {}.",
    "The model has no slopes, or one for each category, or too few rows to spare one.",
)
