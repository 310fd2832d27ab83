"""Refuse, before any sampling, the settings and sizes that no engine can serve."""

from naismith.config.model import ModelSettings
from naismith.errors import InputError, listed
from naismith.fitting.chains import storable_draws
from naismith.fitting.engines import ENGINES
from naismith.model.model import Model
from naismith.model.terms.process import MAX_DENSE_SITES, GaussianProcess
from naismith.samplers.field.field import Field
from naismith.samplers.field.kriging import is_kriging
from naismith.samplers.field.scale_mixture import is_saturated

MAX_SAMPLED_SITES, MAX_KRIGING_SITES = 20_000, 200_000


def refuse_unsuited(model: Model, settings: ModelSettings) -> None:
    if max(settings.draws or 0, settings.warmup or 0) > (most := storable_draws(model, settings)):
        raise InputError(f"draws and warmup are limited to {most:,} a chain for this model")
    suited = ["auto", *(engine.name for engine in ENGINES if engine.name and engine.suits(model))]
    if unsuited := [name for name in settings.samplers if name not in suited]:
        raise InputError(
            f"the {unsuited[0]} sampler does not apply to {_kind(model, unsuited[0])}; "
            f"{listed(suited)} {'does' if len(suited) == 1 else 'do'}"
        )
    processes = [term for term in model.terms if isinstance(term, GaussianProcess)]
    if len(processes) > 1:
        if model.design.category:
            raise InputError(f"gp() is not supported with {model.family.title}; s() is")
        raise InputError("a model may have only one gp() term, over all its formulas")
    if processes:
        _refuse_many_sites(model, processes[0])
    if len(model.sparse_terms) > 1 and not model.parts:
        Field(model, None)  # refuses terms that fill in too much


def _refuse_many_sites(model: Model, process: GaussianProcess) -> None:
    if is_kriging(model):
        limit, case = MAX_KRIGING_SITES, ""
    elif model.parts and not model.family.tail:
        limit = MAX_SAMPLED_SITES
        case = (
            f", or {MAX_KRIGING_SITES:,} with the normal family, Normal or flat priors on the "
            "coefficients and no other latent term"
        )
    else:
        limit, case = MAX_DENSE_SITES, " under heavy-tailed errors, or beside an intrinsic car()"
    if process.size > limit:
        raise InputError(f"gp() has {process.size:,} sites. The limit is {limit:,}{case}")


def _kind(model: Model, sampler: str) -> str:
    """What stands in a sampler's way."""
    if sampler == "nuts":
        return "a model with a discrete parameter"
    if model.terms or model.family.modelled:
        return f"a model with {'latent terms' if model.terms else 'a submodel'}"
    return model.family.title + " with more than one coefficient for every two rows" * is_saturated(
        model
    )
