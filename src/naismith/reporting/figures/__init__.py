"""The report's figures. Each function draws one, and returns the Markdown that shows it."""

from naismith.reporting.figures import adequacy, data, draws, sensitivity

__all__ = ["adequacy", "data", "draws", "sensitivity"]
