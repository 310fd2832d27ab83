"""Marginal means, effects and curves: what a model says of each predictor, in the data's units."""

from naismith.analysis.effects.tables import (
    CURVE_COLUMNS,
    EFFECT_COLUMNS,
    MEAN_COLUMNS,
    Effects,
)

__all__ = ["CURVE_COLUMNS", "EFFECT_COLUMNS", "MEAN_COLUMNS", "Effects"]
