"""The one figure of what the model found."""

from naismith.reporting.figures.data import effects

__all__ = ["effects"]
