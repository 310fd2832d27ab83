"""The table of latent terms."""

from collections.abc import Iterable

from naismith.data.structures import Groups, Sites, Structure
from naismith.model.families.base import Family, Hyperparameter
from naismith.model.latent.areal import AREAL_KINDS
from naismith.model.latent.base import LatentTerm
from naismith.model.latent.groups import RandomIntercepts
from naismith.model.latent.process import GaussianProcess


def all_hyperparameters(family: Family, terms: Iterable[LatentTerm]) -> list[Hyperparameter]:
    return [*family.hyperparameters, *(hyper for term in terms for hyper in term.hyperparameters)]


def latent_term(structure: Structure) -> LatentTerm:
    if isinstance(structure, Groups):
        return RandomIntercepts(structure)
    if isinstance(structure, Sites):
        return GaussianProcess(structure)
    return AREAL_KINDS[structure.kind](structure)
