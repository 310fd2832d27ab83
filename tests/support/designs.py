"""Designs without models, for tests of formulas and columns."""

import numpy as np
import pandas as pd

from naismith.config.source import Notation, Source
from naismith.config.study import SingleModel
from naismith.data.table import InMemory
from naismith.model.study import prepare_study


def sample(count=60):
    rng = np.random.default_rng(0)
    numbers = dict(zip("yxz", rng.uniform(1, 6, (3, count)), strict=True))
    factors = {"a": np.resize(list("pqr"), count), "b": np.resize(list("uv"), count)}
    return pd.DataFrame(numbers | factors | {"f": rng.random(count) < 0.5})


def holding(values, dtype=None):
    """The sample, with those values over and over in a column v."""
    return sample().assign(v=pd.Series((list(values) * 60)[:60], dtype=dtype))


class Prepared:
    def __init__(self, formula, data=None, **keys):
        notation = {key: keys.pop(key) for key in Notation.model_fields if key in keys}
        data = sample() if data is None else data
        if isinstance(data, pd.DataFrame):
            origin = InMemory(data, Notation.parse(notation))
        else:
            origin = Source.parse({"path": data, **notation})
        self.study = prepare_study(SingleModel.parse({"formula": formula, **keys}), origin, 1)
        ((self.recipe, self.design),) = self.study.designs.items()
        self.names, self.table = self.design.names, self.study.table
        self.encoder = self.study.encoders[self.recipe]

    def new(self, **columns):
        return self.study.new_rows(self.recipe, pd.DataFrame(columns), 1)


def span_alike(one, other):
    rank = np.linalg.matrix_rank
    return rank(one) == rank(other) == rank(np.column_stack([one, other]))
