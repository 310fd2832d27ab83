"""From a data file and a formula to a checked Bayesian analysis and its report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from naismith.errors import ConvergenceError, InputError
from naismith.layout import SHIPPED

if TYPE_CHECKING:
    from naismith.api import Fit, fit
    from naismith.results import Results

# For a project's Snakefile to include.
WORKFLOW = str(SHIPPED / "workflow" / "Snakefile")

__all__ = ["WORKFLOW", "ConvergenceError", "Fit", "InputError", "Results", "fit"]

# Imported on first use, so that planning a workflow does not load the numerical libraries.
_HOMES = {"fit": "api", "Fit": "api", "Results": "results"}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"naismith.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'naismith' has no attribute {name!r}")
