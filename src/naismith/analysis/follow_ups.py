"""Fit the model that each failed assumption suggests, and see whether the conclusions survive."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from naismith.analysis.assumptions import Check
from naismith.analysis.assumptions.base import Remedy
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.comparison import comparable
from naismith.analysis.effects import marginal_effects
from naismith.analysis.loo import loo, standard_error
from naismith.arrays import Array
from naismith.config.model import ModelSettings
from naismith.data.formula.model import Formula
from naismith.errors import InputError
from naismith.fitting.approximations import Approximations
from naismith.fitting.engines import draw_work
from naismith.fitting.limits import refuse_unsuited
from naismith.fitting.posterior import Posterior
from naismith.fitting.sampling import sample
from naismith.model.build import build_model
from naismith.model.model import Model
from naismith.model.randomness import subseed
from naismith.model.study import PreparedStudy

_KEYS, _ESTIMATE = ["predictor", "level", "against", "outcome"], ["mean", "lower", "upper"]
COLUMNS = [
    *("assumption", "column", "formula", "family", "elpd_diff", "diff_se"),
    *("predictor", "level", "against", *_ESTIMATE, "changes_conclusion"),
    *("outcome", "status", "without_row", "row_numbers"),
]
MOST_FITS = 4
BUDGET = 1.5e11  # multiplications, for all the fits: counted, so that no machine gets other results
_SAMPLING = {"target_ess": 1000, "max_draws": 4000, "draws": None, "warmup": None, "chains": 4}
_MOST_REFITS = 3  # to repair a follow-up's leave-one-out
_NOTABLE_CHANGE = 0.2  # of an effect's size


@dataclass(frozen=True)
class Baseline:
    """The user's model, and the results that each follow-up is set against."""

    examined: Examined
    effects: pd.DataFrame  # its marginal effects
    pointwise_elpd: Array
    interval: float


def follow_ups(baseline: Baseline, checks: Sequence[Check]) -> pd.DataFrame:
    """A row for each effect under each follow-up, or one row that says why there are none.

    `status` is `fitted`, `not_converged`, `over_budget` or `not_possible`.
    """
    rows, spent = [], list[float]()
    for check, remedy in _most_harmful_first(checks):
        settings = _settings(baseline.examined.settings, remedy)
        labels = {"assumption": check.assumption, "column": check.column}
        labels |= {"formula": settings.formula, "family": str(settings.family)}
        changes = {"without_row": remedy.without_row or None, "row_numbers": remedy.row_numbers}
        try:
            found = list(_follow_up(baseline, settings, remedy, spent))
        except InputError:  # its message could quote a column that the user never asked about
            found = [{"status": "not_possible"}]
        except (ArithmeticError, np.linalg.LinAlgError):  # the user's own results still stand
            found = [{"status": "not_converged"}]
        rows += [labels | changes | row for row in found]
    table = pd.DataFrame(rows, columns=COLUMNS).fillna(dict.fromkeys(_KEYS, ""))
    numbers = dict.fromkeys(["elpd_diff", "diff_se", *_ESTIMATE], "float64")
    return table.astype(numbers | {"changes_conclusion": "boolean", "without_row": "Int64"})


def _most_harmful_first(checks: Sequence[Check]) -> list[tuple[Check, Remedy]]:
    """Each assumption's clearest failure comes before any second one."""
    seen, found = Counter[str](), {}
    for check in checks:
        if check.remedy and check.remedy not in found:
            found[check.remedy] = seen[check.assumption], check
            seen[check.assumption] += 1
    return [(found[remedy][1], remedy) for remedy in sorted(found, key=lambda own: found[own][0])]


def _settings(own: ModelSettings, remedy: Remedy) -> ModelSettings:
    """Stated priors carry over, unless another family puts the coefficients on another scale."""
    written = own.model_dump() | _SAMPLING | {"samplers": ["auto"]}
    written["formula"] = remedy.formula or own.formula
    if remedy.family:
        written["family"] = remedy.family
        if not remedy.family.endswith(str(own.family)):
            written |= {"priors": {}, "link": None}
    return ModelSettings.parse(written)


def _follow_up(
    baseline: Baseline, settings: ModelSettings, remedy: Remedy, spent: list[float]
) -> Iterator[dict[str, Any]]:
    """Its cost is added to `spent`."""
    examined, draws = baseline.examined, settings.required_ess
    if len(spent) == MOST_FITS or sum(spent) + draws * examined.model.work > BUDGET:
        yield {"status": "over_budget"}
        return
    prepared, model = _amended(examined, settings, remedy)
    seed = subseed(examined.posterior.seed, "follow-up", settings.formula, str(settings.family))
    approximations = Approximations(model, seed)
    if sum(spent) + (cost := draws * draw_work(approximations)) > BUDGET:
        yield {"status": "over_budget"}
        return
    spent.append(cost)
    posterior = _Brief(approximations, [sample(approximations, "auto", settings, is_refit=True)])
    if posterior.problems:
        yield {"status": "not_converged"}
        return
    fit: dict[str, Any] = {"status": "fitted"}
    if len(comparable({"before": examined.model, "after": model})) == 1:
        cases = model.design.response.cases
        gains = loo(posterior).pointwise["elpd_loo"].to_numpy() - baseline.pointwise_elpd
        fit |= {"elpd_diff": gains @ cases, "diff_se": standard_error(gains, cases)}
    effects = marginal_effects(posterior, prepared, settings.recipe, baseline.interval)
    compared = compare_effects(baseline.effects[baseline.effects["by"] == ""], effects)
    yield from (fit | row for row in compared or [{}])


class _Brief(Posterior):
    @cached_property
    def affordable_refits(self) -> int:
        return min(_MOST_REFITS, super().affordable_refits // 10)


def _amended(
    examined: Examined, settings: ModelSettings, remedy: Remedy
) -> tuple[PreparedStudy, Model]:
    """On the user's rows. A gap in a column that it adds is an InputError."""
    table, recipe = examined.table, settings.recipe
    columns = table.columns
    if remedy.row_numbers:
        cells = columns.cells.assign(**{remedy.row_numbers: columns.cells.index})
        columns = replace(columns, cells=cells)
    # Whole-column functions see the rows that they saw in the user's model.
    frame = Formula(*recipe).on(replace(columns, kept=None))
    design, encoder = frame.build(columns, table.labels)
    table = replace(table, columns=columns, models=[frame])
    model = build_model(design, settings)
    refuse_unsuited(model, settings)
    if remedy.without_row:
        model = model.on_rows(model.design.rows != remedy.without_row)
    return PreparedStudy(table, {recipe: design}, {recipe: encoder}, {}), model


def compare_effects(before: pd.DataFrame, after: pd.DataFrame) -> list[dict[str, Any]]:
    """The effects in `after` of the predictors in `before`, with `changes_conclusion`.

    A conclusion changes if a direction becomes clear, or unclear, or the opposite; or if the
    estimate leaves the first interval and moves by a fifth. Where a slope has become differences
    between levels, one changes it by a clear direction that the slope did not have.
    """
    known = {tuple(row[key] for key in _KEYS): row for row in before.to_dict("records")}
    rows = []
    for new in after.to_dict("records"):
        slope = known.get((new["predictor"], "", "", new["outcome"]))
        if old := known.get(tuple(new[key] for key in _KEYS)):
            is_outside = not old["lower"] <= new["mean"] <= old["upper"]
            is_far = abs(new["mean"] - old["mean"]) > _NOTABLE_CHANGE * abs(old["mean"])
            changes = _direction(new) != _direction(old) or (is_outside and is_far)
        elif slope:
            changes = _direction(new) not in (0, _direction(slope))
        else:
            continue
        rows.append({key: new[key] for key in _KEYS + _ESTIMATE} | {"changes_conclusion": changes})
    return rows


def _direction(effect: dict[Any, Any]) -> int:
    """0 if its interval includes zero."""
    return int(effect["lower"] > 0) - int(effect["upper"] < 0)
