"""What each sampler name means for a given model."""

from collections.abc import Callable, Iterator

from naismith.fitting.landscape import Landscape
from naismith.samplers.base import Sampler
from naismith.samplers.exact import is_conjugate
from naismith.samplers.gibbs import Gibbs
from naismith.samplers.independence import Independence
from naismith.samplers.metropolis import Metropolis

# The share of pilot draws that must be effective. Between separate modes nothing else can
# jump, so there a poorer proposal is still worth trying.
_LEAST_EFFICIENCY = 0.1
_LEAST_EFFICIENCY_ACROSS_MODES = 0.01


def _auto(landscape: Landscape) -> Iterator[Sampler]:
    if is_conjugate(landscape.model):
        yield landscape.exact
        return
    least = _LEAST_EFFICIENCY if len(landscape.modes) == 1 else _LEAST_EFFICIENCY_ACROSS_MODES
    if landscape.pilot.efficiency > least:
        yield Independence(landscape.model, landscape.pilot.proposal)
    yield from _gibbs(landscape)


def _gibbs(landscape: Landscape) -> Iterator[Sampler]:
    yield Gibbs(landscape.model, landscape.basis)


def _metropolis(landscape: Landscape) -> Iterator[Sampler]:
    yield Metropolis(landscape.model, landscape.modes[0].factor)


# Each yields samplers to try in turn, until one converges.
METHODS: dict[str, Callable[[Landscape], Iterator[Sampler]]] = {
    "auto": _auto,
    "gibbs": _gibbs,
    "metropolis": _metropolis,
}
