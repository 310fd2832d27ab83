"""The posterior mass function of a discrete ν, beside its prior."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.reporting.figures.canvas import BLUE, INK, Gallery, legend, panels
from naismith.reporting.markup import Markdown
from naismith.results import ModelResults

HEAVY = 10


@dataclass(frozen=True)
class TailWeight:
    """Masses on 1, 2, and so on."""

    prior: Array
    posterior: Array

    @property
    def median(self) -> int:
        return _median(self.posterior)

    @property
    def prior_median(self) -> int:
        return _median(self.prior)

    @property
    def heavy(self) -> float:
        return float(self.posterior[:HEAVY].sum())

    @property
    def prior_heavy(self) -> float:
        return float(self.prior[:HEAVY].sum())


def tail_weight(model: ModelResults) -> TailWeight:
    shape, rate, top = model.prior("nu", "discrete_gamma")
    values, draws = np.arange(1, top + 1), model.draws()["nu"].ravel()
    counts = np.bincount(draws.astype(int), minlength=len(values) + 1)[1:]
    return TailWeight(
        special.softmax((shape - 1) * np.log(values) - rate * values), counts / len(draws)
    )


def mass_figure(tails: TailWeight, gallery: Gallery) -> Markdown:
    figure, (panel,) = panels(1, height=2.3)
    edges = np.arange(len(tails.prior) + 1) + 0.5
    panel.stairs(tails.posterior, edges, fill=True, color=BLUE, alpha=0.5, label="posterior")
    panel.stairs(tails.prior, edges, color=INK, label="prior")
    panel.set(xlabel="Degrees of freedom ν", ylabel="Probability")
    legend(figure, [panel])
    caption = "The posterior mass function of ν, over its prior."
    alt = f"The median of ν is {tails.median} after the data, and {tails.prior_median} before."
    return gallery.add(figure, "tail-weight", caption, alt)


def _median(masses: Array) -> int:
    return int(np.searchsorted(masses.cumsum(), 0.5)) + 1
