"""Draws as an ArviZ DataTree, and back."""

import json
from pathlib import Path

import numpy as np
import xarray as xr

from naismith.fitting.chains import Run
from naismith.model.model import Model


def to_datatree(model: Model, run: Run, log_likelihood: bool = False) -> xr.DataTree:
    chains, draws, _ = run.states.shape
    variables = {
        variable_name(name): (("chain", "draw"), values, {"parameter": name})
        for name, values in model.named(run.states).items()
    }
    record = {
        key: getattr(run, key) for key in ("sampler", "method", "warmup", "seeds", "problems")
    }
    posterior = xr.Dataset(
        variables,
        coords={"chain": np.arange(chains), "draw": np.arange(draws)},
        attrs={"inference_library": "naismith", "run": json.dumps(record)},
    )
    observed = xr.Dataset({"y": ("row", model.design.y)}, coords={"row": model.design.rows})
    groups = {"posterior": posterior, "observed_data": observed}
    if log_likelihood:
        pointwise = model.pointwise(run.pooled).reshape(chains, draws, -1)
        coords = {**posterior.coords, **observed.coords}
        groups["log_likelihood"] = xr.Dataset({"y": (("chain", "draw", "row"), pointwise)}, coords)
    return xr.DataTree.from_dict(groups)


def write_run(model: Model, run: Run, path: Path) -> None:
    to_datatree(model, run).to_netcdf(path, engine="h5netcdf")


def read_run(model: Model, path: Path) -> Run:
    posterior = xr.load_dataset(path, group="posterior", engine="h5netcdf")
    named = {draws.attrs["parameter"]: draws.to_numpy() for draws in posterior.data_vars.values()}
    states = model.states(named, (posterior.sizes["chain"], posterior.sizes["draw"]))
    return Run(states=states, **json.loads(posterior.attrs["run"]))


def variable_name(parameter: str) -> str:
    """NetCDF reads a slash as a path, and the dimensions' names are taken."""
    return parameter.replace("/", "∕") + "_" * (parameter in ("chain", "draw"))
