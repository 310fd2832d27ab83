"""What an assumption must say about itself, and what its test returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.residuals import Residuals


@dataclass(frozen=True)
class Remedy:
    """An amended model. What it leaves empty is as in the user's."""

    formula: str = ""
    family: str = ""
    without_row: int = 0  # the user's number for it
    row_numbers: str = ""  # the name of a new column that counts the rows


@dataclass(frozen=True)
class Trial:
    """An assumption tried on one column. It fails if the departure matters and is not chance."""

    column: str
    matters: bool
    p_value: float | None  # None for a rule that weighs no chance
    failure: str  # the sentence, should it fail
    remedy: Remedy | None = None
    # The residuals once this departure is allowed for, so that later tests do not find it again.
    allowance: Callable[[], Residuals] | None = None


@dataclass(frozen=True)
class Assumption:
    name: str
    trials: Callable[[Examined, Residuals], Iterable[Trial]]
    if_holds: str  # the sentence, with {} for the column
    if_untried: str  # why there was nothing to try
    is_decisive: bool = False  # whether its failure leaves the residuals no meaning
