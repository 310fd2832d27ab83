"""The Python API: one model, fitted and analysed by the code that the pipeline runs."""

from functools import cached_property
from os import PathLike
from typing import Any

import pandas as pd
import xarray as xr

from naismith.analysis.checks import posterior_checks
from naismith.analysis.effects import Effects
from naismith.analysis.evidence import Evidence, evidence
from naismith.analysis.latent import latent_values
from naismith.analysis.likelihood import maximum_likelihood
from naismith.analysis.loo import Loo, loo
from naismith.analysis.modes import modes
from naismith.analysis.outliers import outliers
from naismith.analysis.prediction import predict
from naismith.config.source import Notation, Source
from naismith.config.study import SingleModel
from naismith.data.table import InMemory, Origin
from naismith.errors import ConvergenceError, InputError
from naismith.fitting.diagnostics import summarise
from naismith.fitting.limits import refuse_unsuited
from naismith.fitting.posterior import Posterior
from naismith.fitting.storage import to_datatree
from naismith.model.study import PreparedStudy, checked_models, prepare_study
from naismith.threads import using_cores

type Data = pd.DataFrame | str | PathLike[str]
_DATA_KEYS = ("sheet", "encoding", *Notation.model_fields)


def fit(formula: str, data: Data, *, seed: int | None = None, **keys: Any) -> "Fit":
    """Fit one model to a data frame or a file.

    `keys` are the config's model keys (`family`, `priors`, `se`, `neighbors`, `samplers`,
    `chains`, `target_ess`, `draws`, `warmup`, `max_draws`),
    its data keys (`sheet`, `encoding`, `decimal`, `missing`, `dates`),
    and `label`, `where`, `reference`, `levels`, `contrasts` and `interval`.
    Bad input raises InputError. A fit that fails its verdict raises ConvergenceError.
    """
    if not isinstance(formula, str):
        raise InputError('the formula comes first, as in fit("y ~ x", data)')
    origin = _origin(data, {key: keys.pop(key) for key in _DATA_KEYS if key in keys})
    request = SingleModel.parse({"formula": formula, "seed": seed, **keys})
    with using_cores():
        prepared = prepare_study(request, origin, request.seed)
        request = request.settled(prepared.suited)
        (model,) = checked_models(request, prepared.designs).values()
        (settings,) = request.resolved.values()
        refuse_unsuited(model, settings)
        posterior = Posterior.fit(model, settings, request.seed)
    if posterior.problems:
        raise ConvergenceError("; ".join(posterior.problems), to_datatree(model, posterior.run))
    return Fit(posterior, prepared, request)


class Fit:
    """A model that passed its verdict. Each table is the pipeline's CSV of the same name."""

    def __init__(self, posterior: Posterior, prepared: PreparedStudy, request: SingleModel) -> None:
        self._posterior, self._prepared, self._request = posterior, prepared, request

    @property
    def dropped_rows(self) -> list[int]:
        """The rows, counted from 1, left out because a value that the model uses is missing."""
        return self._prepared.table.incomplete_rows

    @property
    def event(self) -> str | None:
        """Of a response with two labels, the one whose probability is modelled."""
        return next(reversed(self._posterior.model.design.response.outcomes), None)

    def summary(self) -> pd.DataFrame:
        return summarise(self._posterior.named, self._request.interval)

    def marginal_effects(self) -> pd.DataFrame:
        with using_cores():
            return self._effects.effects.copy()

    def marginal_means(self) -> pd.DataFrame:
        with using_cores():
            return self._effects.means.copy()

    def samplers(self) -> pd.DataFrame:
        return self._posterior.agreement.copy()

    def loo(self) -> Loo:
        return self._loo

    def evidence(self) -> Evidence:
        with using_cores():
            return evidence(self._posterior)

    def outliers(self) -> pd.DataFrame:
        with using_cores():
            return outliers(self._posterior.model, self._loo)

    def checks(self) -> pd.DataFrame:
        with using_cores():
            return posterior_checks(self._posterior, self._loo, self._request.interval).table

    def modes(self) -> pd.DataFrame:
        with using_cores():
            return modes(self._posterior)

    def latent(self) -> pd.DataFrame:
        with using_cores():
            return latent_values(self._posterior, self._request.interval)

    def maximum_likelihood(self) -> pd.DataFrame:
        with using_cores():
            return maximum_likelihood(self._posterior.model, self._request.interval).table

    def predict(self, new: Data, **keys: Any) -> pd.DataFrame:
        """`keys` are the data keys of the new rows."""
        with using_cores():
            rows = self._prepared.new_rows(
                self._request.recipes[0], _origin(new, keys), self._request.seed
            )
            return predict(self._posterior, rows, self._request.interval)

    def to_datatree(self, log_likelihood: bool = False) -> xr.DataTree:
        """For ArviZ. Its `loo` needs `log_likelihood`, which takes draws × rows numbers."""
        return to_datatree(self._posterior.model, self._posterior.run, log_likelihood)

    def __repr__(self) -> str:
        shown = self.summary()[["mean", "sd", "lower", "upper", "ess_bulk", "r_hat"]]
        return f"{self._request.formula}, {self._posterior.model.family.title}\n{shown}"

    @cached_property
    def _effects(self) -> Effects:
        request = self._request
        return Effects(self._posterior, self._prepared, request.recipes[0], request.interval)

    @cached_property
    def _loo(self) -> Loo:
        with using_cores():
            return loo(self._posterior)


def _origin(data: Data, keys: dict[str, Any]) -> Origin:
    if isinstance(data, str | PathLike):
        return Source.parse({**keys, "path": data})
    if for_files := {"sheet", "encoding"} & set(keys):
        raise InputError(f"`{min(for_files)}` is for a file, not for a data frame")
    notation = Notation.parse(keys)
    try:
        return InMemory(pd.DataFrame(data), notation)
    except ValueError:
        raise InputError("data must be a frame, a path, or lists of one length by name") from None
