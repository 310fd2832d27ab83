"""The data's rows, as dots to draw behind a fitted line."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.levels import level_name, meanings, respellings
from naismith.reporting.answers import Answers

_BINS, _LEAST_IN_BIN = 6, 25


@dataclass(frozen=True)
class Rows:
    answers: Answers
    is_whole: bool  # whether one panel shows every predictor

    @cached_property
    def heights(self) -> pd.Series | None:
        """Each row's response, in the figure's units. None where a dot would mislead."""
        answers, record = self.answers, self.answers.model.record
        if answers.is_survival or record["has_categories"]:
            return None
        if answers.view.has_weights:
            return None
        if original := record["marginal"]["median_of"]:
            return answers.view.data.get(original)
        observed = self._fitted["observed"]
        if answers.is_chance:
            return 100 * observed / self._fitted["exposure"]
        return observed / self._fitted["exposure"] if answers.is_rate else observed

    @property
    def caption(self) -> str:
        if self.heights is None:
            return ""
        text = "Dots are the shares seen in the data" if self._are_binned else "Dots are the data"
        if self._are_partial:
            text = "Dots are the rows, adjusted for the rest of the model"
        record = self.answers.model.record
        is_censored = record["events"] < record["cases"]
        return f"{text}{', with censored values at their limits' * is_censored}."

    def over(
        self, name: str, has_levels: bool, partner: str, line: pd.DataFrame
    ) -> tuple[Array, Array]:
        """The places and heights of the rows that a line is for."""
        if self.heights is None:
            return np.empty(0), np.empty(0)
        x = self._places(name) if has_levels else self.answers.view.data[name].to_numpy(float)
        y, is_own = self.heights.to_numpy(float), ~np.isnan(x)
        if partner:
            place = self.answers.levels(partner).index(line["by_level"].iloc[0])
            is_own &= self._places(partner) == place
        if self._are_partial:
            y = np.interp(x, line["value"], line["mean"]) + self._fitted["residual"].to_numpy()
        x, y = x[is_own], y[is_own]
        if not self._are_binned or not len(x):
            return x, y
        count = int(np.clip(len(x) // _LEAST_IN_BIN, 1, _BINS))
        bins = x if has_levels else np.quantile(x, np.arange(1, count) / count).searchsorted(x)
        binned = pd.DataFrame({"x": x, "y": y}).groupby(bins).mean()
        return binned["x"].to_numpy(), binned["y"].to_numpy()

    @cached_property
    def _fitted(self) -> pd.DataFrame:
        return (
            self.answers.model.table("outliers").set_index("row").loc[self.answers.view.data.index]
        )

    @property
    def _are_partial(self) -> bool:
        """Whether they are partial residuals, which needs effects that add to the response."""
        record = self.answers.model.record
        has_more = not self.is_whole or any(term["kind"] != "smooth" for term in record["terms"])
        return has_more and not (record["scale"] or record["marginal"]["median_of"])

    @property
    def _are_binned(self) -> bool:
        return self.answers.is_chance and not self.answers.model.record["has_trials"]

    def _places(self, name: str) -> Array:
        """Of each row's level, or of the nearest value that a number was set to. NaN for none."""
        column, levels = self.answers.view.data[name], self.answers.levels(name)
        if not self.answers.predictors[name]["is_factor"]:
            is_date = self.answers.view.is_date(name)
            values = np.array(levels, "datetime64[ms]").astype(float) / 864e5 if is_date else levels
            gaps = column.to_numpy(float)[:, None] - np.array(values, float)
            return np.abs(gaps).argmin(axis=1).astype(float)
        written = column.astype(object).map(level_name)
        spelt = respellings(meanings(written.unique()), meanings(levels))
        places = {level: place for place, level in enumerate(levels)}
        return written.replace(spelt).map(places).to_numpy(float)
