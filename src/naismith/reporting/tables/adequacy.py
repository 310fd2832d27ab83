"""Outliers, predictive checks and power-scaling."""

from typing import Any

from naismith.analysis.checks import CHECKED_ROWS, LEVEL
from naismith.analysis.power_scaling import CONFLICT
from naismith.reporting import numbers
from naismith.reporting.markup import Markdown, escape, table
from naismith.reporting.numbers import fixed, plain, rounded
from naismith.reporting.statistics import STATISTICS
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

_MOST_OUTLIERS, _MOST_SCALED = 10, 12


def outliers(view: StudyView, model: ModelResults) -> Markdown:
    """Only flagged rows are named, because the report is sent on."""
    flagged = model.table("outliers").query("outlier")
    if flagged.empty:
        return escape(f"No row is flagged{view.under(model)}.")
    found = flagged[:_MOST_OUTLIERS]
    is_named = (found["label"] != found["row"].astype(str)).any()
    rows = (
        {
            "Row": row.row,
            **({"Name": row.label} if is_named else {}),
            **_against_the_fit(model, row),
            **({"Weight": plain(row.weight, 2)} if model.record["heavy_tailed"] else {}),
            "Tail probability": numbers.probability(row.tail_probability, 4),
        }
        for row in found.itertuples()
    )
    caption = f"The flagged rows{view.under(model)}."
    if len(found) < len(flagged):
        caption += f" These are the {len(found)} most outlying of {len(flagged):,}."
    return table(rows, caption)


def _against_the_fit(model: ModelResults, row: Any) -> dict[str, str]:
    """A level that is text is held as its place, which is no number to subtract from."""
    if model.record["has_categories"] and not model.record["outcome_values"]:
        return {"Observed": model.record["outcomes"][int(row.observed)]}
    return {
        "Observed": plain(row.observed, 5),
        "Fitted": plain(row.fitted),
        "Residual": plain(row.residual, 2),
    }


def without_outliers(view: StudyView) -> Markdown:
    rows = (
        {
            "Model": row.model,
            "Parameter": view.parameter(view.study.models[row.model], row.parameter),
            "Rows left out": f"{row.rows_left_out:,}",
            "Mean, all rows": rounded(row.mean, row.mcse_mean),
            "Mean, without": rounded(row.mean_without, row.mcse_without),
            "SD, all rows": plain(row.sd, 2),
            "SD, without": plain(row.sd_without, 2),
            "Shift in SDs": fixed(row.shift_in_sds, 1),
        }
        for row in view.study.table("without_outliers").itertuples()
    )
    caption = "Each model refitted, under the same priors, without the rows that it flags."
    return table(rows, caption)


def checks(view: StudyView, model: ModelResults, kind: str) -> Markdown:
    rows = (
        {
            "Statistic": STATISTICS[row.statistic].name.removeprefix("the "),
            "Observed": plain(row.observed),
            f"Replicates’ {view.interval_name}": " to ".join(
                plain(end, 2) for end in (row.lower, row.upper)
            ),
            "p": numbers.probability(
                row.p_value, 4 if min(row.p_value, 1 - row.p_value) < 0.01 else 2
            ),
            "Outcome": "passes" if row.passes else "fails",
        }
        for row in model.table("checks" if kind == "Posterior" else "prior_checks").itertuples()
    )
    is_sampled = view.study.record["used_rows"] > CHECKED_ROWS
    sample = f", replicating a random {CHECKED_ROWS:,} of the rows" * is_sampled
    one_sided = f" The test of left-out rows (LOO-PIT) is one-sided, and fails only under {LEVEL}."
    one_sided *= kind == "Posterior"
    return table(
        rows,
        f"{kind} predictive checks{view.under(model)}{sample}. "
        f"p is the share of replicates above the observed value; a check fails within {LEVEL / 2} "
        f"of 0 or 1.{one_sided}",
    )


def power_scaling(view: StudyView) -> Markdown:
    found = view.study.table("power_scaling")
    caption = (
        "Power-scaling: how fast each posterior moves as the prior, or the likelihood, is "
        "strengthened. The prior matters above 0.05, and it leads if the likelihood is under that "
        "and the posterior is nearly as wide as the prior."
    )
    if found[["prior", "likelihood"]].isna().to_numpy().any():
        caption += " A score is withheld where its importance weights are unreliable or too dear."
    if len(found) > _MOST_SCALED:
        found = found.assign(conflicts=found["diagnosis"] == CONFLICT)
        found = found.sort_values(["conflicts", "prior"], ascending=False)[:_MOST_SCALED]
        caption += f" These are the {_MOST_SCALED} most sensitive to the prior."
    rows = (
        {
            "Model": row.model,
            "Parameter": view.parameter(view.study.models[row.model], row.parameter),
            "Prior": fixed(row.prior, 2),
            "Likelihood": fixed(row.likelihood, 2),
            "Diagnosis": row.diagnosis,
        }
        for row in found.itertuples()
    )
    return table(rows, caption)
