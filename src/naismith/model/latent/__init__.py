"""The table of latent terms."""

from naismith.data.structures import Groups, Sites, Structure
from naismith.model.latent.areal import AREAL_KINDS
from naismith.model.latent.base import LatentTerm
from naismith.model.latent.groups import RandomIntercepts
from naismith.model.latent.process import GaussianProcess


def latent_term(structure: Structure) -> LatentTerm:
    if isinstance(structure, Groups):
        return RandomIntercepts(structure)
    if isinstance(structure, Sites):
        return GaussianProcess(structure)
    return AREAL_KINDS[structure.kind](structure)
