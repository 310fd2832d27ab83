"""All that is worked out from one model's draws. Each part waits until it is asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any

import pandas as pd

from naismith.analysis import assumptions, checks, latent, likelihood, modes, outliers
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.data_summary import finite
from naismith.analysis.effects import CURVE_COLUMNS, EFFECT_COLUMNS, MEAN_COLUMNS, Effects
from naismith.analysis.evidence import Evidence, evidence, improper_priors
from naismith.analysis.loo import Loo, loo
from naismith.config.model import ModelSettings
from naismith.fitting.chains import Run, mixing_of
from naismith.fitting.diagnostics import summarise
from naismith.fitting.posterior import Posterior
from naismith.model.description import describe
from naismith.model.model import Model
from naismith.model.study import PreparedStudy


class Diagnosis:
    def __init__(
        self,
        posterior: Posterior,
        prepared: PreparedStudy,
        settings: ModelSettings,
        interval: float,
    ) -> None:
        self.posterior, self.prepared = posterior, prepared
        self.settings, self.interval = settings, interval
        self._tables: dict[str, pd.DataFrame] = {}

    def table(self, name: str) -> pd.DataFrame:
        """A failed model has rows only in those that explain its failure."""
        if name not in self._tables:
            columns, make = TABLES[name]
            is_withheld = columns and self.posterior.problems
            self._tables[name] = pd.DataFrame(columns=columns) if is_withheld else make(self)
        return self._tables[name]

    @cached_property
    def record(self) -> "Record":
        """What model.json holds."""
        posterior, model, settings = self.posterior, self.posterior.model, self.settings
        known = {
            "problems": posterior.problems,
            "formula": settings.formula,
            "family": settings.family,
            **describe(model),
            "improper_priors": improper_priors(model),
            "required_ess": settings.required_ess,
        }
        later: dict[str, Callable[[], Any]] = {
            "runs": lambda: [_run_record(model, run) for run in posterior.runs]
        }
        if not posterior.problems:
            later |= {
                "marginal": lambda: self.effects.record,
                "loo": lambda: {
                    key: finite(getattr(self.loo, key)) for key in ("elpd", "se", "p_loo", "error")
                },
                "evidence": lambda: None if known["improper_priors"] else asdict(self.evidence),
                "prior_check_skipped": lambda: self.prior_checks.skipped,
                "maximum_likelihood": lambda: {k: finite(v) for k, v in self.classical.fit.items()},
                "separation": lambda: self.classical.separation,
            }
        return Record(known, later)

    @cached_property
    def loo(self) -> Loo:
        return loo(self.posterior)

    @cached_property
    def evidence(self) -> Evidence:
        return evidence(self.posterior)

    @cached_property
    def checks(self) -> Any:
        return checks.posterior_checks(self.posterior, self.loo, self.interval)

    @cached_property
    def assumptions(self) -> list[assumptions.Check]:
        return assumptions.check_assumptions(Examined(self.posterior, self.settings, self.prepared))

    @cached_property
    def prior_checks(self) -> Any:
        return checks.prior_checks(self.posterior, self.interval)

    @cached_property
    def classical(self) -> likelihood.MaximumLikelihood:
        return likelihood.maximum_likelihood(self.posterior.model, self.interval)

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.posterior, self.prepared, self.settings.recipe, self.interval)

    @cached_property
    def medians(self) -> Effects | None:
        """Survival is told by its median, since its mean rests on times that nobody saw."""
        if not self.posterior.model.design.response.is_survival:
            return None
        recipe = self.settings.recipe
        return Effects(self.posterior, self.prepared, recipe, self.interval, is_median=True)


class Record(Mapping[str, Any]):
    """Some of its values are worked out when they are first read."""

    def __init__(self, known: dict[str, Any], later: dict[str, Callable[[], Any]]) -> None:
        self.known, self._later = known, later

    def __getitem__(self, key: str) -> Any:
        if key not in self.known:
            self.known[key] = self._later[key]()
        return self.known[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.known | self._later)

    def __len__(self) -> int:
        return len(self.known | self._later)


def _replicates(own: Diagnosis) -> pd.DataFrame:
    before = own.prior_checks.curves
    return pd.concat([own.checks.curves, *[before] * bool(len(before))])


# Each table's columns, unless a failed model has it too, and how it is made.
TABLES: dict[str, tuple[list[str], Callable[[Diagnosis], pd.DataFrame]]] = {
    "summary": ([], lambda own: summarise(own.posterior.named, own.interval).reset_index()),
    "samplers": ([], lambda own: own.posterior.agreement),
    "outliers": (outliers.COLUMNS, lambda own: outliers.outliers(own.posterior.model, own.loo)),
    "modes": (modes.COLUMNS, lambda own: modes.modes(own.posterior)),
    "checks": (checks.COLUMNS, lambda own: own.checks.table),
    "assumptions": (
        assumptions.COLUMNS,
        lambda own: assumptions.assumptions_table(own.assumptions),
    ),
    "prior_checks": (checks.COLUMNS, lambda own: own.prior_checks.table),
    "replicates": (checks.CURVE_COLUMNS, _replicates),
    "marginal_effects": (EFFECT_COLUMNS, lambda own: own.effects.effects),
    "marginal_means": (MEAN_COLUMNS, lambda own: own.effects.means),
    "median_survival": (
        MEAN_COLUMNS,
        lambda own: own.medians.means if own.medians else pd.DataFrame(columns=MEAN_COLUMNS),
    ),
    "median_survival_effects": (
        EFFECT_COLUMNS,
        lambda own: own.medians.effects if own.medians else pd.DataFrame(columns=EFFECT_COLUMNS),
    ),
    "effects": (CURVE_COLUMNS, lambda own: (own.medians or own.effects).curves),
    "maximum_likelihood": (likelihood.COLUMNS, lambda own: own.classical.table),
    "latent": (latent.COLUMNS, lambda own: latent.latent_values(own.posterior, own.interval)),
    "correlations": (latent.CORRELATION_COLUMNS, lambda own: latent.correlations(own.posterior)),
    "variogram": (
        latent.VARIOGRAM_COLUMNS,
        lambda own: latent.variogram(own.posterior, own.table("latent"), own.interval),
    ),
}


def _run_record(model: Model, run: Run) -> dict[str, Any]:
    mixing = mixing_of(model, run.states) if run.states.size else {}
    return {
        **{key: getattr(run, key) for key in ("sampler", "method", "warmup", "seeds")},
        "divergences": run.divergences,
        "tried": run.tried,
        "draws": run.states.shape[1],
        "mixing": {
            name: {"ess": finite(m.ess), "r_hat": finite(m.r_hat)} for name, m in mixing.items()
        },
    }
