"""Draws as an ArviZ DataTree, and back."""

import json
from pathlib import Path

import numpy as np
import xarray as xr

from naismith.arrays import Array
from naismith.fitting.chains import Run
from naismith.layout import atomic_write
from naismith.model.model import Model
from naismith.model.terms import LatentTerm

RECORDED = "sampler", "method", "warmup", "seeds", "problems", "divergences", "tried"


def to_datatree(model: Model, run: Run, log_likelihood: bool = False) -> xr.DataTree:
    record = {key: getattr(run, key) for key in RECORDED}
    posterior = _parameters(model, run.states)
    posterior.attrs = {"inference_library": "naismith", "run": json.dumps(record)}
    observed = xr.Dataset({"y": ("row", model.design.y)}, coords={"row": model.design.rows})
    groups = {"posterior": posterior, "observed_data": observed}
    if run.thinned is not None:
        groups["latent"] = _latent(model, run.thinned)
    if log_likelihood:
        pointwise = model.pointwise(run.draws).reshape(len(run.states), -1, len(model.x))
        coords = {**groups.get("latent", posterior)[["chain", "draw"]].coords, **observed.coords}
        groups["log_likelihood"] = xr.Dataset({"y": (("chain", "draw", "row"), pointwise)}, coords)
    return xr.DataTree.from_dict(groups)


def _latent(model: Model, thinned: Array) -> xr.Dataset:
    """The thinned whole draws: each term's values, beside the parameters that go with them."""
    chains, draws, width = thinned.shape
    latent = _parameters(model, thinned[..., : len(model.parameters)])
    for term, values, _ in model.latent(thinned.reshape(-1, width)):
        for label, own in term.reported_values(values).items():
            name = _effect_name(label)
            latent.coords[f"{name} level"] = term.level_names.astype(str)
            latent[name] = ("chain", "draw", f"{name} level"), own.reshape(chains, draws, -1)
    return latent


def _parameters(model: Model, states: Array) -> xr.Dataset:
    variables = {
        variable_name(name): (("chain", "draw"), values, {"parameter": name})
        for name, values in model.named(states).items()
    }
    return xr.Dataset(
        variables, {"chain": np.arange(len(states)), "draw": np.arange(states.shape[1])}
    )


def _states(model: Model, stored: xr.Dataset) -> Array:
    named = {v.attrs["parameter"]: v.to_numpy() for v in stored.values() if "parameter" in v.attrs}
    return model.states(named, (stored.sizes["chain"], stored.sizes["draw"]))


def _values(term: LatentTerm, stored: xr.Dataset) -> Array:
    each = {label: np.concatenate(stored[_effect_name(label)].to_numpy()) for label in term.labels}
    return term.from_reported_values(each).reshape(stored.sizes["chain"], -1, term.size)


def _effect_name(label: str) -> str:
    return variable_name(f"effect({label})")


def write_run(model: Model, run: Run, path: Path) -> None:
    # Built in memory, because HDF5 can crash when a disk fills under it.
    with atomic_write(path) as partial:
        partial.write_bytes(to_datatree(model, run).to_netcdf(engine="h5netcdf"))


def read_run(model: Model, path: Path) -> Run:
    groups, thinned = xr.load_datatree(path, engine="h5netcdf"), None
    if "latent" in groups:
        latent = groups["latent"].to_dataset()
        values = [_values(term, latent) for term in model.terms]
        thinned = np.concatenate([_states(model, latent), *values], axis=2)
    posterior = groups["posterior"].to_dataset()
    return Run(
        states=_states(model, posterior), thinned=thinned, **json.loads(posterior.attrs["run"])
    )


def variable_name(parameter: str) -> str:
    """NetCDF reads a slash as a path, and the dimensions' names are taken."""
    return parameter.replace("/", "∕") + "_" * (parameter in ("chain", "draw"))
