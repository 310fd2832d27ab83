"""The assumptions in plain words, and the follow-ups' effects in the units that a reader gets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from naismith.reporting.answers import Answers, is_clear

KEYS, _ESTIMATE = ["predictor", "level", "against", "outcome"], ["mean", "lower", "upper"]
_NOTABLE_WIDTH = 1.5  # times wider or narrower


@dataclass(frozen=True)
class Words:
    fault: str  # what the check looks for
    change: str  # what its follow-up does, with {column} and {family}


WORDS = {
    "one_case_a_row": Words("a table of frequencies", "weighted by {column}"),
    "no_censoring": Words("censoring", ""),
    "no_deciding_row": Words(
        "a row that decides a result", "without the row that decides {column}"
    ),
    "independence": Words("clustered rows", "allowing for {column}"),
    "common_slope": Words("slopes that differ by group", "{column} varying by group"),
    "no_spatial_correlation": Words("spatial correlation", "with near sites alike"),
    "no_serial_correlation": Words("serial correlation", "with neighbours alike"),
    "linearity": Words("non-linear effects", "any shape in {column}"),
    "zeros": Words("too many or too few zeros", "{family} family"),
    "equal_spread": Words("unequal spread", "spread changing with {column}"),
    "range": Words("impossible predictions", "{family} family"),
    "light_tails": Words("heavy tails", "{family} family"),
}
UNFITTED = {
    "not_converged": "did not converge",
    "over_budget": "was not fitted, to save time",
    "not_possible": "could not be fitted to the same rows",
}


@dataclass(frozen=True)
class FollowUp:
    """One amended model. `rows` are its rows of follow_ups.csv."""

    answers: Answers
    rows: pd.DataFrame

    @classmethod
    def all_of(cls, answers: Answers) -> list["FollowUp"]:
        table = answers.view.study.table("follow_ups")
        return [cls(answers, rows) for _, rows in table.groupby("remedy", sort=False)]

    def __getitem__(self, column: str) -> Any:
        return self.rows[column].iloc[0]

    @property
    def change(self) -> str:
        return WORDS[self["assumption"]].change.format(
            column=self.answers.view.label(self["column"]), family=self["family"].replace("_", " ")
        )

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Scaled as the first page's are. The user's own are in the columns `mean_before` and so
        on, which are empty where a slope has become differences between levels."""
        answers, rows = self.answers, self.rows[self.rows["status"] == "fitted"]
        rows = rows[rows["outcome"].isin(answers.outcomes) & rows["mean"].notna()].copy()
        scale = (100 if answers.is_chance else 1) / answers.model.record["marginal"]["exposure"]
        steps = pd.Series(1.0, rows.index)
        for k, name in rows.loc[
            (rows["predictor"] != "") & (rows["level"] == ""), "predictor"
        ].items():
            if answers.predictors[name]["is_binary"]:
                rows.loc[k, ["against", "level"]] = answers.levels(name)
                steps[k] = np.ptp(answers.curves.loc[answers.curves["column"] == name, "value"])
            else:
                steps[k] = answers.step(name)[0]
        columns = [*_ESTIMATE, *(f"{key}_before" for key in _ESTIMATE)]
        rows[columns] = rows[columns].astype(float).mul(steps, axis=0) * scale
        return rows

    @cached_property
    def notable(self) -> pd.Series | None:
        """The effect that changes most, if one changes enough to mend what would be published."""
        rows = self.effects
        width = rows["upper_before"] - rows["lower_before"]
        ratio = (rows["upper"] - rows["lower"]) / width
        shift = (rows["mean"] - rows["mean_before"]).abs() / width
        size = pd.concat([ratio / _NOTABLE_WIDTH, 1 / ratio / _NOTABLE_WIDTH, 2 * shift], axis=1)
        # A slope that has become differences is always worth telling, by the largest of them.
        largest = size.max(axis=1).fillna(1 + rows["mean"].abs().rank(pct=True))
        ranks = largest.clip(upper=100) + 100 * rows["changes_conclusion"].eq(True)
        return rows.loc[ranks.idxmax()] if (ranks > 1).any() else None

    @property
    def predicts(self) -> str:
        """`better` or `worse` than the user's model, where that is clear."""
        if not abs(self["elpd_diff"]) > max(4, 2 * self["diff_se"]):
            return ""
        return "better" if self["elpd_diff"] > 0 else "worse"


def before(effect: Any) -> dict[str, float]:
    return {key: effect[f"{key}_before"] for key in _ESTIMATE}


def has_changed_direction(effect: Any) -> bool:
    old = before(effect)
    return is_clear(effect) != is_clear(old) or (is_clear(old) and old["mean"] * effect["mean"] < 0)


def effect_name(answers: Answers, effect: Any) -> str:
    """'dose, per mg' or 'arm, b vs a'. With no predictor, it is the mean."""
    if not (predictor := effect["predictor"]):
        return answers.subject(effect["outcome"])
    outcome = f", on {effect['outcome']}" * (len(answers.outcomes) > 1)
    return f"{answers.view.label(predictor)}, {answers.comparison(effect)}{outcome}"
