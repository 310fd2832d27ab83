"""A curve in words."""

import pandas as pd

from naismith.errors import listed
from naismith.reporting.answers import Answers, change, figure, quoted
from naismith.reporting.shapes import Stretch, stretches

_MOST_STRETCHES, _MOST_CURVES = 6, 4


def shapes(answers: Answers, name: str, outcome: str) -> str:
    """Of the curve along a number, or of each level's. Empty for what is not a curve."""
    if not answers.predictors[name]["is_curved"]:
        return ""
    curves = answers.curves
    curves = curves[(curves["column"] == name) & (curves["outcome"] == outcome)]
    lines = [line for _, line in curves.groupby("by_level", sort=False) if len(line) > 1]
    if 1 < len(lines) <= 1 + _MOST_CURVES:  # the overall curve would only blur them
        lines = [line for line in lines if line["by_level"].iloc[0]]
    else:
        lines = lines[:1]
    return " ".join(_shape(answers, line) for line in lines)


def _shape(answers: Answers, line: pd.DataFrame) -> str:
    view, unit, first, last = answers.view, answers.unit(), line.iloc[0], line.iloc[-1]
    name, found = first["column"], stretches(line, view.interval)

    def place(k: int) -> str:
        return view.value(name, line["value"].iloc[k], 4 if abs(first["value"]) > 999 else 3)

    def phrase(stretch: Stretch) -> str:
        end = line.iloc[stretch.end]
        if stretch.direction:
            verb = "rises" if stretch.direction > 0 else "falls"
            return f"{verb} to {quoted(end, unit)} at {place(stretch.end)}"
        until = "after that" if stretch.start else f"until {place(stretch.end)}"
        return f"shows no clear change {until}"

    where = f"Where {answers.condition(first)}, as" if first["by_level"] else "As"
    opening = (
        f"{where} {view.label(name)} goes from {place(0)} to {place(-1)}{view.unit(name)}, "
        f"{answers.subject(first['outcome'])}"
    )
    if len(found) > _MOST_STRETCHES:
        low, high = (int(k) for k in (line["mean"].argmin(), line["mean"].argmax()))
        return (
            f"{opening} rises and falls many times. It is lowest at {place(low)}, at "
            f"{quoted(line.iloc[low], unit)}, and highest at {place(high)}, at "
            f"{quoted(line.iloc[high], unit)}."
        )
    if len(found) > 1:
        return f"{opening} starts at {figure(first)}{unit}, {listed(map(phrase, found), 6)}."
    verb = ("goes", "rises", "falls")[found[0].direction]
    total = quoted(change(last), answers.unit(is_difference=True), view.interval_name)
    ends = f"from {figure(first)} to {figure(last)}{unit}"
    return f"{opening} {verb} {ends}{_bend(line) * bool(found[0].direction)}, a change of {total}."


def _bend(line: pd.DataFrame) -> str:
    """Of a curve that only rises, or only falls."""
    share = line["change"].iloc[len(line) // 2] / (line["change"].iloc[-1] or 1)
    if len(line) < 5 or 0.35 < share < 0.65:
        return ""
    return ", most steeply early on" if share > 0.5 else ", most steeply later on"
