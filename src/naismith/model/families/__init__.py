"""The table of families."""

from naismith.model.families.base import Family
from naismith.model.families.normal import Normal
from naismith.model.families.student_t import Cauchy, StudentT

FAMILIES: dict[str, Family] = {
    "normal": Normal(),
    "student_t": StudentT(),
    "cauchy": Cauchy(),
}
