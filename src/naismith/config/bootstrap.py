"""The settings of a bootstrap study."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from naismith.config.model import NameList
from naismith.config.section import Section
from naismith.errors import InputError, unknown

STATISTICS = ("mean", "median", "sd", "min", "max")
_SPELLINGS = {"minimum": "min", "maximum": "max", "std": "sd"}


def quantile_level(statistic: str) -> float | None:
    """The level of `quantile(0.9)` or `q90`; None for any other statistic."""
    if found := re.fullmatch(
        r"quantile\(\s*(0?\.\d*[1-9]\d*)\s*\)|q([1-9]\d?(?:\.\d+)?|0[1-9])", statistic
    ):
        return float(found[1]) if found[1] else float(found[2]) / 100
    return None


def _statistic(written: str) -> str:
    name = _SPELLINGS.get(written.lower(), written.lower())
    if name not in STATISTICS and quantile_level(name) is None:
        raise InputError(unknown("statistic", written, [*STATISTICS, "quantile(0.9)"]))
    return name


class Bootstrap(Section):
    column: str
    statistics: NameList[Annotated[str, AfterValidator(_statistic)]] = Field(["mean"], min_length=1)
    resamples: int = Field(10_000, ge=1000, le=1_000_000)
