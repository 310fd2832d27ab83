"""Where to start looking for the hyperparameters' posterior."""

import numpy as np

from naismith.arrays import Array
from naismith.model.families.base import SIGMA
from naismith.model.latent import all_hyperparameters
from naismith.model.model import Model

# Multiples of the usual start for the noise, the latent scales and the range.
_GUESSES = [(1, 1, 1), (0.1, 1.5, 0.3), (1.5, 0.2, 1), (1, 1, 5), (0.01, 1.5, 1)]


def starting_states(model: Model) -> Array:
    """Rows of hyperparameters that share out the spread in different ways. The first is neutral."""
    owned = all_hyperparameters(model.family, model.terms)
    states = np.empty((len(_GUESSES), len(owned)))
    noise, scale, reach = np.array(_GUESSES, float).T
    for j, (hyper, parameter) in enumerate(zip(owned, model.hyperparameters, strict=True)):
        if hyper.start is None:
            guess = 0.5 * model.spread * (noise if hyper is SIGMA else scale)
        else:
            guess = hyper.start * reach ** (hyper.name == "gp.range")
        states[:, j] = parameter.inside(guess, 0.1 * guess)
    return states
