"""An independent Normal intercept for each group."""

import numpy as np
from scipy import sparse

from naismith.arrays import Array
from naismith.model.families.base import Hyperparameter
from naismith.model.latent.base import Block, LatentTerm, scale


class RandomIntercepts(LatentTerm):
    title = "a random intercept for each level"
    equation = r"U_j \sim \mathrm{Normal}(0, TAU)"

    @property
    def hyperparameters(self) -> tuple[Hyperparameter, ...]:
        return (scale(f"sd({self.structure.name})"),)

    @property
    def blocks(self) -> list[Block]:
        return [Block([sparse.eye_array(self.size)])]

    def precision(self, *hyper: Array) -> tuple[list[Array], Array]:
        return [hyper[0] ** -2], -2 * self.size * np.log(hyper[0])

    def prior_draws(self, rng: np.random.Generator, *hyper: Array) -> Array:
        return hyper[0][:, None] * rng.standard_normal((len(hyper[0]), self.size))
