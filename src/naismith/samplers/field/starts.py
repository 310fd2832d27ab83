"""Where to start looking for the hyperparameters' posterior."""

import numpy as np

from naismith.arrays import Array
from naismith.model.model import Model
from naismith.model.terms import all_hyperparameters

# Multiples of the usual start for the noise, the latent scales and the range.
_GUESSES = [(1, 1, 1), (0.1, 1.5, 0.3), (1.5, 0.2, 1), (1, 1, 5), (0.01, 1.5, 1)]


def starting_states(model: Model) -> Array:
    """Rows of hyperparameters that share out the spread in different ways. The first is neutral."""
    owned = all_hyperparameters(model.family, model.terms)
    states = np.empty((len(_GUESSES), len(owned)))
    noise, scale, reach = np.array(_GUESSES, float).T
    spreads = [model.spread] * len(model.family.hyperparameters)
    for term, owner in zip(model.terms, model.term_owners, strict=True):
        spreads += [model.defaults[owner].spread] * len(term.hyperparameters)
    each = zip(owned, model.hyperparameters, spreads, strict=True)
    for j, (hyper, parameter, spread) in enumerate(each):
        if hyper.start is None:
            guess = 0.5 * hyper.unit * spread * (noise if hyper is model.family.scale else scale)
        else:
            guess = hyper.start * reach**hyper.is_range
        states[:, j] = parameter.inside(guess, 0.1 * guess + 1e-3 * (guess == 0))
    return states
