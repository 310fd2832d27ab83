"""A fit in memory, as the report's code sees a folder of results."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from naismith.analysis import comparison, follow_ups, outliers, power_scaling, sensitivity
from naismith.analysis.data_summary import describe_rows, plotted
from naismith.analysis.diagnosis import TABLES, Diagnosis
from naismith.arrays import Array, evenly
from naismith.config.study import Wording
from naismith.errors import Caution
from naismith.fitting.chains import Run
from naismith.model.separation import separation
from naismith.reporting.findings import Finding
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults, StudyResults

# Past these, the checks would take much longer than the fit, and wait to be asked for.
_SCREENED_ROWS, _SCREENED_COLUMNS = 2000, 50
_SCREENED_CELLS = 400_000  # draws times rows
_OF_SEVERAL_FITS = {
    "follow_ups": follow_ups.COLUMNS,  # until they are asked for
    "sensitivity": sensitivity.GRID_COLUMNS,
    "bayes_factors": sensitivity.FACTOR_COLUMNS,
}


class _Model(ModelResults):
    def __init__(self, diagnosis: Diagnosis) -> None:
        self.name, self.diagnosis = str(diagnosis.settings.family), diagnosis
        self.record = diagnosis.record  # type: ignore[assignment]

    def table(self, name: str) -> pd.DataFrame:
        return self.diagnosis.table(name)

    def draws(self, sampler: str | None = None) -> dict[str, Array]:
        posterior = self.diagnosis.posterior
        run = next(run for run in posterior.runs if sampler in (None, run.sampler))
        return posterior.model.named(run.states)


class _Study(StudyResults):
    def __init__(self, model: _Model, **tables: pd.DataFrame) -> None:
        self.name, self.models, self._model = "fit", {model.name: model}, model
        self.record, self._tables = describe_rows(model.diagnosis.prepared), tables

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = self._made(name)
        return self._tables[name]

    def _made(self, name: str) -> pd.DataFrame:
        model, own = self._model.name, self._model.diagnosis
        if name == "comparison":  # with no rival, its scores are never read
            alone = {"model": [model], "response": [own.record["response"]]}
            return pd.DataFrame(alone, columns=comparison.COLUMNS)
        if name == "without_outliers":
            flagged = self._model.table("outliers").query("outlier")["row"]
            return outliers.without_rows(
                {model: own.posterior}, {model: set(flagged)}, own.interval
            )
        if name == "power_scaling":
            fits, settings = {model: own.posterior}, {model: own.settings}
            return power_scaling.power_scaling(fits, settings, own.interval)
        return pd.DataFrame(columns=_OF_SEVERAL_FITS[name])


def view_of(diagnosis: Diagnosis, **tables: pd.DataFrame) -> StudyView:
    """`tables` are those of the study that have been made already."""
    return _view(_Study(_Model(diagnosis), **tables), diagnosis)


class _ScreenedModel(_Model):
    """Only what can raise a caution, and is cheap beside the fit. The other tables are empty."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        posterior, self._whole = diagnosis.posterior, diagnosis
        posterior = replace(posterior, runs=[_thinned(posterior.run, len(posterior.model.x))])
        vars(posterior)["affordable_refits"] = 0
        settings, prepared = diagnosis.settings, diagnosis.prepared
        super().__init__(Diagnosis(posterior, prepared, settings, diagnosis.interval))
        model, known = posterior.model, self.diagnosis.record.known
        self.is_small = len(model.x) <= _SCREENED_ROWS and model.x.shape[1] <= _SCREENED_COLUMNS
        known["marginal"] = None
        ends = model.family.open_ends(model.design.response)
        if not (self.is_small and any(map(any, ends)) and separation(model.design.x, *ends)):
            known["separation"] = None

    def table(self, name: str) -> pd.DataFrame:
        if name == "assumptions":  # cheap at any size
            return self._whole.table(name)
        if not (self.is_small or name in ("summary", "latent", "correlations")):
            return pd.DataFrame(columns=TABLES[name][0])
        table = super().table(name)
        # Refits would repair those rows.
        return table.replace({"loo_method": {"unreliable": ""}}) if name == "outliers" else table


def _thinned(run: Run, rows: int) -> Run:
    """With many rows, a thousand draws are enough to see a fault."""
    most = max(1000, _SCREENED_CELLS // rows) // len(run.states)
    kept = evenly(np.arange(run.states.shape[1]), most)
    whole = None if run.thinned is None else evenly(run.thinned.swapaxes(0, 1), most).swapaxes(0, 1)
    return replace(run, states=run.states[:, kept], thinned=whole)


class _ScreenedStudy(_Study):
    _model: _ScreenedModel

    def _made(self, name: str) -> pd.DataFrame:
        if name == "power_scaling" and not self._model.is_small:
            return pd.DataFrame(columns=power_scaling.COLUMNS)
        return super()._made(name)


def screening_view(diagnosis: Diagnosis) -> StudyView:
    return _view(_ScreenedStudy(_ScreenedModel(diagnosis)), diagnosis)


def _view(study: _Study, diagnosis: Diagnosis) -> StudyView:
    data, outlines = plotted(diagnosis.prepared)
    return StudyView(study, Wording(), diagnosis.interval, data, outlines, False, [])


def are_cautions_ignored() -> bool:
    """Whether the caller's filters would drop every one, so that none is worth looking for."""
    for action, message, category, module, _ in warnings.filters:
        if issubclass(Caution, category) and (action != "ignore" or not (message or module)):
            return action == "ignore"
    return False


def sentence(finding: Finding) -> str:
    return f"{finding.topic}. {finding.text}"
