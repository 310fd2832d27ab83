"""From a data file and a formula to a checked Bayesian analysis and its report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from naismith.errors import Caution, ConvergenceError, InputError
from naismith.layout import SHIPPED

if TYPE_CHECKING:
    from naismith.api import Fit, compare, fit
    from naismith.cli.from_python import analyze
    from naismith.results import Results

# For a project's Snakefile to include.
WORKFLOW = str(SHIPPED / "workflow" / "Snakefile")

__all__ = [
    "WORKFLOW",
    "Caution",
    "ConvergenceError",
    "Fit",
    "InputError",
    "Results",
    "analyze",
    "compare",
    "fit",
]

# Imported on first use, so that planning a workflow does not load the numerical libraries.
_HOMES = {"Results": "results", "analyze": "cli.from_python"} | dict.fromkeys(
    ("fit", "Fit", "compare"), "api"
)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"naismith.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'naismith' has no attribute {name!r}")
