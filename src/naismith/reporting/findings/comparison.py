"""Which model the data favour, by prediction and by evidence."""

import math
from bisect import bisect
from collections.abc import Iterator
from typing import Any

import pandas as pd

from naismith.errors import listed
from naismith.reporting import numbers
from naismith.reporting.findings.finding import Finding
from naismith.reporting.study_view import StudyView

# Below this, a gap in elpd says little, whatever its standard error (Sivula et al. 2020).
SMALL_GAP = 4.0
# On fewer rows the gap's standard error is unreliable, and the true one can be twice as large
# (Sivula et al. 2020, and the loo package's glossary).
FEW_ROWS = 100
# Kass and Raftery's (1995) scale.
WEAK_FACTOR = math.log(3)
_THRESHOLDS = [WEAK_FACTOR, math.log(20), math.log(150)]
_STRENGTHS = ["weak", "positive", "strong", "very strong"]
ERRORS = 3  # a conclusion must hold this many Monte Carlo errors either way
_MOST_RIVALS = 3


def prediction(view: StudyView) -> Iterator[Finding]:
    groups, count = _groups(view), view.study.record["used_rows"]
    if len(groups) > 1:
        yield Finding(
            "Comparison",
            f"The models describe different responses ({listed(groups)}), so each is compared "
            "only with those of its own.",
        )
    for rows in groups.values():
        best, *rivals = rows.itertuples()
        if rivals and math.isfinite(best.elpd_se):
            text = " ".join(_gap(best, rival, count) for rival in rivals[:_MOST_RIVALS])
            if count < FEW_ROWS and -rivals[-1].elpd_diff >= SMALL_GAP:
                text += (
                    f" With only {count} rows, a gap’s standard error is itself unreliable: "
                    "the true one can be twice as large."
                )
            yield Finding("Prediction", text, "answer")


def _gap(best: Any, rival: Any, rows: int) -> str:
    gap, error = -rival.elpd_diff, math.hypot(best.elpd_error, rival.elpd_error)
    spread = f" ± {numbers.fixed(rival.diff_se, int(rival.diff_se < 100))}"
    if rival.diff_se < 0.1:
        spread = ", with a standard error under 0.1"
    figures = f"(a gap in leave-one-out elpd of {numbers.rounded(gap, max(error, 0.1))}{spread})"
    outcomes = {_outcome(gap + way * ERRORS * error, rival.diff_se, rows) for way in (-1, 1)}
    if len(outcomes) > 1:
        return (
            f"The comparison of {best.model} with {rival.model} is left open: its Monte Carlo "
            f"error, {numbers.plain(error, 1)}, could change the conclusion {figures}."
        )
    return outcomes.pop().format(best=best.model, rival=rival.model, figures=figures)


def _outcome(gap: float, standard_error: float, rows: int) -> str:
    if gap < -SMALL_GAP:
        return "reversed"
    if gap < SMALL_GAP:
        return "The {best} and {rival} models predict new rows about equally well {figures}."
    if gap < (4 if rows < FEW_ROWS else 2) * standard_error:
        return "The {best} model predicts better than the {rival}, but not beyond doubt {figures}."
    if rows < FEW_ROWS:
        return "The {best} model predicts new rows better than the {rival} {figures}."
    return "The {best} model predicts new rows clearly better than the {rival} {figures}."


def evidence(view: StudyView) -> Iterator[Finding]:
    for rows in _groups(view).values():
        if len(rows) < 2:
            continue
        known = rows.dropna(subset="log_evidence").sort_values("log_evidence", ascending=False)
        sentences = []
        if len(known) > 1:
            best, *rivals = known.itertuples()
            sentences = [_factor(view, best, rival) for rival in rivals[:_MOST_RIVALS]]
        for name in rows["model"]:
            if improper := view.study.models[name].record["improper_priors"]:
                sentences.append(
                    f"The {name} model has no Bayes factor, because its prior is improper "
                    f"({listed(improper)})."
                )
        yield Finding("Evidence", " ".join(sentences), "answer")


def _factor(view: StudyView, best: Any, rival: Any) -> str:
    log_factor = best.log_evidence - rival.log_evidence
    error = math.hypot(best.log_evidence_error, rival.log_evidence_error)
    low, high = (log_factor + way * ERRORS * error for way in (-1, 1))
    opening = (
        f"The Bayes factor for the {best.model} model over the {rival.model} is "
        f"{numbers.from_log(log_factor, max(error, 1e-3))}"
    )
    if high < WEAK_FACTOR and low > -WEAK_FACTOR:
        meaning = "too near 1 to favour either"
    elif strength(low) == strength(high) and low > 0:
        meaning = f"which is {strength(log_factor)} evidence"
    else:
        meaning = (
            f"but its Monte Carlo error ({numbers.plain(error, 1)} in the log) "
            "leaves its strength open"
        )
    return f"{opening}, {meaning}.{_grid_range(view, best.model, rival.model)}"


def strength(log_factor: float) -> str:
    return _STRENGTHS[bisect(_THRESHOLDS, abs(log_factor))]


def _grid_range(view: StudyView, model: str, against: str) -> str:
    factors = view.study.table("bayes_factors")
    pair = factors[(factors["model"] == model) & (factors["against"] == against)]
    if pair.empty:
        return ""
    low, high = (
        numbers.from_log(row["log_bayes_factor"], max(row["error"], 0.01))
        for _, row in pair.sort_values("log_bayes_factor").iloc[[0, -1]].iterrows()
    )
    return f" Over the grid of priors it runs from {low} to {high}."


def _groups(view: StudyView) -> dict[str, pd.DataFrame]:
    comparison = view.study.table("comparison")
    return {str(name): rows for name, rows in comparison.groupby("response", sort=False)}
