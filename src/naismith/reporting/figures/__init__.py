"""The report's figures. Each function draws one, and returns the Markdown that shows it."""

from naismith.reporting.figures import (
    adequacy,
    calibration,
    data,
    draws,
    effects,
    follow_ups,
    graph,
    latent,
    maps,
    sensitivity,
)

__all__ = [
    "adequacy",
    "calibration",
    "data",
    "draws",
    "effects",
    "follow_ups",
    "graph",
    "latent",
    "maps",
    "sensitivity",
]
