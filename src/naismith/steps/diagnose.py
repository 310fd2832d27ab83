"""Write one model's verdict and tables. A failed model gets only those that explain its failure."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from naismith.analysis import checks, effects, latent, likelihood, modes, outliers
from naismith.analysis.evidence import evidence, improper_priors
from naismith.analysis.loo import loo
from naismith.fitting.chains import Run, mixing_of
from naismith.fitting.diagnostics import summarise
from naismith.fitting.posterior import Posterior
from naismith.model.build import build_model
from naismith.model.description import describe
from naismith.model.model import Model
from naismith.results import write_table
from naismith.steps.job import Job, finite, write_json
from naismith.steps.loading import load_posterior
from naismith.steps.prepare import prepared_study

_ANALYSES = {
    "outliers": outliers.COLUMNS,
    "modes": modes.COLUMNS,
    "checks": checks.COLUMNS,
    "prior_checks": checks.COLUMNS,
    "replicates": checks.CURVE_COLUMNS,
    "marginal_effects": effects.EFFECT_COLUMNS,
    "marginal_means": effects.MEAN_COLUMNS,
    "effects": effects.CURVE_COLUMNS,
    "maximum_likelihood": likelihood.COLUMNS,
    "latent": latent.COLUMNS,
    "correlations": latent.CORRELATION_COLUMNS,
    "variogram": latent.VARIOGRAM_COLUMNS,
}


def run(job: Job) -> None:
    name = job["model"]
    settings, prepared = job.models[name], prepared_study(job)
    model = build_model(prepared.designs[settings.recipe], settings)
    posterior = load_posterior(job, name, model)
    record = {
        "problems": posterior.problems,
        "formula": settings.formula,
        "family": settings.family,
        **describe(model),
        "improper_priors": improper_priors(model),
        "required_ess": settings.required_ess,
        "runs": [_run_record(model, run) for run in posterior.runs],
    }
    tables = {name: pd.DataFrame(columns=columns) for name, columns in _ANALYSES.items()}
    tables["summary"] = summarise(posterior.named, job["interval"]).reset_index()
    tables["samplers"] = posterior.agreement
    if not posterior.problems:
        answers = effects.Effects(posterior, prepared, settings.recipe, job["interval"])
        found, more = _analyse(posterior, answers, job["interval"])
        tables, record = tables | found, record | more
    for table_name, table in tables.items():
        write_table(table, job.model_file(f"{table_name}.csv"))
    write_json(record, job.model_file("model.json"))


def _analyse(
    posterior: Posterior, answers: effects.Effects, interval: float
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    model, left_out = posterior.model, loo(posterior)
    after = checks.posterior_checks(posterior, left_out, interval)
    before = checks.prior_checks(posterior, interval)
    classical, values = (
        likelihood.maximum_likelihood(model, interval),
        latent.latent_values(posterior, interval),
    )
    tables = {
        "outliers": outliers.outliers(model, left_out),
        "modes": modes.modes(posterior),
        "checks": after.table,
        "prior_checks": before.table,
        "replicates": pd.concat([after.curves, *[before.curves] * bool(len(before.curves))]),
        "marginal_effects": answers.effects,
        "marginal_means": answers.means,
        "effects": answers.curves,
        "maximum_likelihood": classical.table,
        "latent": values,
        "correlations": latent.correlations(posterior),
        "variogram": latent.variogram(posterior, values, interval),
    }
    record = {
        "marginal": answers.record,
        "loo": {key: finite(getattr(left_out, key)) for key in ("elpd", "se", "p_loo", "error")},
        "evidence": None if improper_priors(model) else asdict(evidence(posterior)),
        "prior_check_skipped": before.skipped,
        "maximum_likelihood": {key: finite(value) for key, value in classical.fit.items()},
        "separation": classical.separation,
    }
    return tables, record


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
