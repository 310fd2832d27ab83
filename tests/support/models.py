from pathlib import Path

import numpy as np
import pandas as pd

from naismith.config.study import SingleModel
from naismith.model.study import checked_models, prepare_study

ROOT = Path(__file__).parents[2]
DATA = ROOT / "data"
HILLS = {"slopes": "normal(0, 100)", "omega": "gamma(0.01, 0.01)"}


def example(name):
    return pd.read_csv(DATA / f"{name}.csv")


def build(formula, frame, **keys):
    """The model and its settings, unfitted."""
    request = SingleModel.parse({"formula": formula, **keys})
    prepared = prepare_study(request, pd.DataFrame(frame), 1)
    request = request.settled(prepared.suited)
    (model,), (settings,) = (
        checked_models(request, prepared.designs).values(),
        request.resolved.values(),
    )
    return model, settings


def line(n=30, seed=0):
    rng = np.random.default_rng(seed)
    x, z, noise = rng.standard_normal((3, n))
    return pd.DataFrame({"x": x, "z": z, "y": 1 + 2 * x + noise})


def on_grid(log_density, **axes):
    """By quadrature over evenly spaced axes: the log integral, and each axis's mean and sd."""
    points = dict(zip(axes, np.meshgrid(*axes.values(), indexing="ij"), strict=True))
    heights = log_density(**points)
    weights = np.exp(heights - heights.max())
    cell = np.prod([axis[1] - axis[0] for axis in axes.values()])
    moments = {}
    for name, values in points.items():
        mean = np.average(values, weights=weights)
        moments[name] = mean, np.average((values - mean) ** 2, weights=weights) ** 0.5
    return heights.max() + np.log(weights.sum() * cell), moments


def assert_moments(fit, moments):
    """At an ESS of 4,000, these are about five Monte Carlo errors."""
    summary = fit.summary()
    for name, (mean, sd) in moments.items():
        assert abs(summary.loc[name, "mean"] - mean) < 0.08 * sd, name
        assert abs(summary.loc[name, "sd"] / sd - 1) < 0.08, name


def grid_map(path, side):
    """An edge list for a square of areas named 0, 1, and so on. Returns the adjacency matrix."""
    cells = np.arange(side**2).reshape(side, side)
    edges = np.hstack([[c[:-1].ravel(), c[1:].ravel()] for c in (cells, cells.T)]).T
    pd.DataFrame(edges, columns=["from", "to"]).to_csv(path, index=False)
    adjacency = np.zeros((side**2,) * 2)
    adjacency[tuple(edges.T)] = 1
    return adjacency + adjacency.T
