"""Which latent terms a sampler must hold apart, as their joint Cholesky factor would fill in.

Those are large crossed groupings, and a Gaussian process under Vecchia's approximation.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from naismith.arrays import Array, is_constant_within
from naismith.errors import InputError
from naismith.linalg.sparsity import analyse
from naismith.model.terms.base import LatentTerm
from naismith.model.terms.groups import GroupEffects
from naismith.model.terms.process import GaussianProcess

_FEW_LINKS = 5  # for each level: so few can leave the factor sparse, however many levels there are


def parts_apart(
    terms: Sequence[LatentTerm], codes: Sequence[Array], most_work: float
) -> list[list[int]]:
    """Sets of terms to take out, until a factorisation of the rest costs `most_work` or less."""
    processes = {k: term for k, term in enumerate(terms) if isinstance(term, GaussianProcess)}
    # Sampling in parts multiplies by the prior's precision, so that must be sparse and whole.
    if has_constraints(terms) or any(term.is_exact for term in processes.values()):
        return []
    parts = [[k] for k in processes]
    rest = [k for k, term in enumerate(terms) if not term.is_dense and k not in processes]
    while groups := [k for k in rest if isinstance(terms[k], GroupEffects)]:
        largest = max(groups, key=lambda k: len(terms[k].structure.levels))
        part = [k for k in groups if is_constant_within(codes[k], codes[largest])]
        crossed = sum(terms[k].size for k in rest if k not in part)
        if crossed**3 / 5 <= most_work or _work(terms, codes, rest) <= most_work:
            break
        parts, rest = [*parts, part], [k for k in rest if k not in part]
    return parts


def has_constraints(terms: Sequence[LatentTerm]) -> bool:
    return any(block.zero_sums for term in terms for block in term.blocks)


def _work(terms: Sequence[LatentTerm], codes: Sequence[Array], among: list[int]) -> float:
    """Of a factorisation, if few levels meet, as when some pupils change schools."""
    *starts, size = np.cumsum([0, *(len(terms[k].structure.levels) for k in among)])
    levels = [codes[k] + start for k, start in zip(among, starts, strict=True)]
    links = np.concatenate([pd.unique(a * size + b) for a, b in combinations(levels, 2)])
    if len(links) > _FEW_LINKS * size:
        return np.inf
    graph = sparse.csr_array((np.ones(len(links)), np.divmod(links, size)), (size, size))
    try:
        return analyse(graph)[1].work * max(terms[k].width for k in among) ** 3
    except InputError:
        return np.inf
