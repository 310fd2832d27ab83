"""The tables of a study's section. Each function returns Markdown, empty if it has no rows."""

from naismith.reporting.tables import adequacy, assumptions, convergence, effects, estimates, priors

__all__ = ["adequacy", "assumptions", "convergence", "effects", "estimates", "priors"]
