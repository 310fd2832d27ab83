"""The Python API: one model, fitted and analysed by the code that the pipeline runs."""

from naismith.api.comparison import compare
from naismith.api.fitted import Fit, fit

__all__ = ["Fit", "compare", "fit"]
