"""The data, the priors, and what the models say."""

from typing import Any

import pandas as pd

from naismith.errors import listed, rows_listed
from naismith.reporting import numbers
from naismith.reporting.markup import Markdown, table
from naismith.reporting.numbers import MISSING, fixed, plain, rounded
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

_FIGURES = {"Minimum": "min", "Median": "median", "Mean": "mean", "Maximum": "max", "SD": "sd"}
PREDICTED_ROWS, _MOST_PREDICTORS, _MOST_CATEGORIES = 6, 4, 7


def data(view: StudyView) -> Markdown:
    numeric, factors = [], []
    for name, column in view.study.record["columns"].items():
        if levels := column.get("levels"):
            counts = ", ".join(f"{level} ({n:,})" for level, n in list(levels.items())[:6])
            factors.append(
                {
                    "Column": view.label(name),
                    "Levels": f"{column['distinct']:,}",
                    "Commonest levels (rows)": counts,
                }
            )
        else:
            figures = {title: _figure(view, name, key) for title, key in _FIGURES.items()}
            numeric.append({"Column": view.axis(name), **figures})
    return Markdown(
        table(numeric, "The numeric columns, over the rows used.")
        + "\n"
        + table(factors, "The factors, over the rows used.")
    )


def _figure(view: StudyView, name: str, key: str) -> str:
    if (value := view.study.record["columns"][name].get(key)) is None:
        return MISSING
    if key == "sd" and view.is_date(name):
        return f"{plain(value / 365.25)} years" if value > 365.25 else f"{plain(value)} days"
    return view.value(name, value, 4)


def summary(view: StudyView, model: ModelResults) -> Markdown:
    signed = [*model.record["effects"], *model.record["contrasts"]]
    rows = (
        {
            "Parameter": view.parameter(model, str(name)),
            "Mean": numbers.estimate(row),
            "SD": rounded(row["sd"], row["mcse_sd"]),
            view.interval_name: numbers.bounds(row) if row["sd"] else MISSING,
            "P(> 0)": numbers.probability(row["prob_positive"])
            if name in signed and row["sd"]
            else MISSING,
            "ESS": fixed(min(row["ess_bulk"], row["ess_tail"]), 0),
            "R-hat": fixed(row["r_hat"], 3),
        }
        for name, row in model.summary.iterrows()
    )
    caption = f"The posterior{view.under(model)}. ESS is the smaller of the bulk and tail sizes."
    return table(rows, caption)


def maximum_likelihood(view: StudyView, model: ModelResults) -> Markdown:
    fit = model.record["maximum_likelihood"]
    if not fit:
        return Markdown("")
    rows = (
        {
            "Parameter": view.parameter(model, row.parameter),
            "Estimate": rounded(row.estimate, row.se / 300),
            "SE": rounded(row.se, row.se / 300),
            "z": fixed(row.z, 2),
            "p": numbers.probability(row.p_value, 4),
            f"Wald {view.interval_name}": numbers.interval(row.lower, row.upper, row.se / 100),
            "Posterior mean": numbers.estimate(model.parameter(row.parameter)),
        }
        for row in model.table("maximum_likelihood").itertuples()
    )
    shape = f", at a dispersion of {plain(fit['dispersion'])}" if "dispersion" in fit else ""
    return table(
        rows,
        f"Maximum likelihood{view.under(model)}. The log-likelihood is "
        f"{fixed(fit['log_likelihood'], 3)}, the deviance {fixed(fit['deviance'], 2)} and "
        f"Pearson’s χ² {fixed(fit['pearson'], 2)}, on {fixed(fit['residual_df'], 0)} degrees "
        f"of freedom{shape}.",
    )


def bootstrap(view: StudyView) -> Markdown:
    rows = (
        {
            "Statistic": row.statistic,
            "Estimate": plain(row.estimate, 5),
            "Standard error": plain(row.se, 2),
            view.interval_name: MISSING
            if row.method == "withheld"
            else numbers.interval(row.lower, row.upper, row.se / 20),
            "Method": row.method,
            "Resamples equal to the estimate": f"{row.share_at_estimate:.1%}",
        }
        for row in view.study.table("bootstrap").itertuples()
    )
    return table(rows, "The bootstrap.")


def modes(view: StudyView, model: ModelResults) -> Markdown:
    rows = (
        {"Parameter": view.parameter(model, str(name))}
        | {f"Mode {m.mode} ({m.probability:.0%})": plain(m.median) for m in own.itertuples()}
        for name, own in model.table("modes").groupby("parameter", sort=False)
    )
    return table(rows, f"The posterior median within each mode{view.under(model)}.")


def comparison(view: StudyView) -> Markdown:
    def standard_error(value: float) -> str:
        return "< 0.1" if 0 < value < 0.1 else fixed(value or None, 1)

    rows = (
        {
            "Model": row.model,
            "elpd": rounded(row.elpd_loo, max(row.elpd_error, 0.1)),
            "SE": standard_error(row.elpd_se),
            "Gap to best": rounded(row.elpd_diff, max(row.elpd_error, 0.1)),
            "SE of gap": standard_error(row.diff_se),
            "Log evidence": rounded(row.log_evidence, max(row.log_evidence_error, 0.001)),
            "Its error": plain(row.log_evidence_error, 1) if row.log_evidence_error else "exact",
            "Probability": numbers.probability(row.probability),
        }
        for row in view.study.table("comparison").itertuples()
    )
    return table(
        rows,
        "Leave-one-out expected log predictive density (elpd) and evidence: higher is better. "
        "Probabilities start from even odds.",
    )


def predictions(view: StudyView, models: list[ModelResults], new_rows: pd.DataFrame) -> Markdown:
    """`new_rows` has the predictors, by the rows' numbers."""
    responses = {view.response(model) for model in models}

    def cells(model: ModelResults, row: pd.Series) -> dict[str, Any]:
        predicted = _categories if model.record["has_categories"] else _amounts
        return {
            "Row": int(row["row"]),
            **_predictors(view, new_rows.astype(object).loc[int(row["row"])]),
            **({"Model": model.name} if len(models) > 1 else {}),
            **({"Response": view.response(model)} if len(responses) > 1 else {}),
            **predicted(view, model, row),
        }

    rows = [
        cells(model, row)
        for model in models
        for _, row in model.table("predictions")[:PREDICTED_ROWS].iterrows()
    ]
    caption = f"Predictions of {listed(sorted(responses))} for the new rows."
    if any(row.get("Expected") == MISSING for row in rows):
        caption += " An expected value is withheld where a few huge draws would decide it."
    caption += _new_levels(view)
    if any(len(model.table("predictions")) > PREDICTED_ROWS for model in view.ranked):
        caption += f" These are the first {PREDICTED_ROWS}; predictions.csv holds them all."
    return table(sorted(rows, key=lambda row: row["Row"]), caption)


def _amounts(view: StudyView, model: ModelResults, row: pd.Series) -> dict[str, str]:
    error = (row["upper"] - row["lower"]) / 400
    error = max(error, 2) if model.record["is_discrete"] else error
    return {
        "Expected": rounded(row["mean"], row["sd"] / 40),
        "Median": rounded(row["median"], 1 if model.record["is_discrete"] else error),
        f"{view.interval_name} of a new observation": numbers.interval(
            row["lower"], row["upper"], error
        ),
    }


def _categories(view: StudyView, model: ModelResults, row: pd.Series) -> dict[str, str]:
    chances = pd.Series({name: row[f"probability_{name}"] for name in model.record["outcomes"]})
    shown = chances[chances.index.isin(chances.nlargest(_MOST_CATEGORIES).index)]
    return {
        "Most likely": str(chances.idxmax()),
        "Chances": "; ".join(f"{name}: {chance:.0%}" for name, chance in shown.items()),
    }


def _predictors(view: StudyView, row: pd.Series) -> dict[str, str]:
    """A column each, or all in one if they are many."""
    cells = {
        view.axis(str(name)): plain(cell, 6) if isinstance(cell, float) else str(cell)
        for name, cell in row.items()
    }
    if len(cells) <= _MOST_PREDICTORS:
        return cells
    return {"Predictors": "; ".join(f"{name} = {cell}" for name, cell in cells.items())}


def _new_levels(view: StudyView) -> str:
    rows: set[int] = set()
    for predicted in (model.table("predictions") for model in view.ranked):
        if "new_levels" in predicted:
            rows.update(predicted.loc[predicted["new_levels"].fillna("") != "", "row"])
    if not rows:
        return ""
    return f" A group that the fit never saw widens the interval of {rows_listed(sorted(rows))}."
