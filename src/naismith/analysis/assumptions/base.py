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
    by_hand: str = ""  # what the user must do, where no model can be fitted for them

    @property
    def advice(self) -> str:
        """To follow "What to do:"."""
        if self.without_row:
            return f"check row {self.without_row}, and leave it out if it is an error or a total"
        if self.family:
            return f"set the family to {self.family}"
        numbering = f"number the rows in a column called {self.row_numbers}, and "
        return self.by_hand or f"{numbering * bool(self.row_numbers)}use {self.formula}"


@dataclass(frozen=True)
class Trial:
    """An assumption tried on one column. It fails if the departure matters and is not chance."""

    column: str
    matters: bool
    p_value: float | None  # None for a rule that weighs no chance
    failure: str  # the sentence, should it fail
    remedy: Remedy
    # The residuals once this departure is allowed for, so that later tests do not find it again.
    allowance: Callable[[], Residuals] | None = None


@dataclass(frozen=True)
class Assumption:
    name: str
    trials: Callable[[Examined, Residuals], Iterable[Trial]]
    if_holds: str  # the sentence, with {} for the column
    if_untried: str = ""  # why there was nothing to try; none if it concerns few models
    is_decisive: bool = False  # whether its failure leaves the residuals no meaning
