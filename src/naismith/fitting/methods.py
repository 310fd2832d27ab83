"""What each sampler name means for a given model, and which models it suits."""

from collections.abc import Callable, Iterator

from naismith.config.model import ModelSettings
from naismith.errors import InputError, listed
from naismith.fitting.chains import storable_draws
from naismith.fitting.landscape import Landscape
from naismith.model.latent.process import GaussianProcess
from naismith.model.model import Model
from naismith.samplers.base import Sampler
from naismith.samplers.cubic import Cubic
from naismith.samplers.exact import is_conjugate
from naismith.samplers.field.field import Field
from naismith.samplers.field.kriging import is_kriging
from naismith.samplers.field.scale_mixture import ScaleMixture, is_saturated
from naismith.samplers.gibbs import Gibbs
from naismith.samplers.independence import Independence
from naismith.samplers.metropolis import Metropolis
from naismith.samplers.squeeze import Squeezed

MAX_SITES, MAX_KRIGING_SITES = 1000, 200_000


def refuse_unsuited(model: Model, settings: ModelSettings) -> None:
    if max(settings.draws or 0, settings.warmup or 0) > (most := storable_draws(model, settings)):
        raise InputError(f"draws and warmup are limited to {most:,} a chain for this model")
    family, suited = model.family, ["auto"]
    kind = "a model with latent terms" if model.terms else family.title
    if not model.terms and is_saturated(model):
        kind += " with more than one coefficient for every two rows"
    elif not model.terms:
        suited += ["gibbs"] * bool(family.gibbs) + ["metropolis"]
    if unsuited := [name for name in settings.samplers if name not in suited]:
        raise InputError(
            f"the {unsuited[0]} sampler does not apply to {kind}; "
            f"{listed(suited)} {'does' if len(suited) == 1 else 'do'}"
        )
    limit = MAX_KRIGING_SITES if is_kriging(model) else MAX_SITES
    for term in model.terms:
        if isinstance(term, GaussianProcess) and term.size > limit:
            raise InputError(
                f"gp() has {term.size:,} sites. The limit is {MAX_KRIGING_SITES:,} with the normal "
                f"family, Normal or flat priors on the coefficients and no other latent term, and "
                f"{MAX_SITES:,} otherwise"
            )
    if len(model.terms) > 1:
        Field(model, None)  # refuses terms that fill in too much


def _auto(landscape: Landscape, most_kept: int) -> Iterator[Sampler]:
    model = landscape.model
    if is_conjugate(model):
        yield landscape.exact
        return
    if landscape.target and landscape.suits_independence:
        if landscape.target is model and (cubic := Cubic.about(model, landscape.modes[0])):
            yield Squeezed(model, landscape.pilot.proposal, cubic)
        else:
            yield Independence(landscape.target, landscape.pilot.proposal)
        if landscape.target is not model:
            return
    if model.family.gibbs == "precisions" and landscape.target is model:
        yield Gibbs(model, landscape.basis)
        return
    if (model.coefficients or model.terms) and not is_saturated(model):
        yield landscape.tuned.sampler(most_kept)
    if landscape.target is model:
        yield from _metropolis(landscape, most_kept)
    elif model.family.heavy_tailed:
        tuned = landscape.scale_mixture
        yield ScaleMixture(tuned.space, tuned.mixture, most_kept)


def _gibbs(landscape: Landscape, most_kept: int) -> Iterator[Sampler]:
    if landscape.model.family.gibbs == "precisions":
        yield Gibbs(landscape.model, landscape.basis)
    else:
        from naismith.samplers.polya_gamma import PolyaGamma

        yield PolyaGamma(landscape.model, landscape.basis)


def _metropolis(landscape: Landscape, most_kept: int) -> Iterator[Sampler]:
    yield Metropolis(landscape.model, landscape.modes[0].factor)


# Each yields samplers to try in turn, until one converges.
METHODS: dict[str, Callable[[Landscape, int], Iterator[Sampler]]] = {
    "auto": _auto,
    "gibbs": _gibbs,
    "metropolis": _metropolis,
}
