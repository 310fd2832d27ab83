"""The settings of one model: its formula, family, priors and sampling."""

import re
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from naismith.config.families import FAMILIES, FAMILY_PRIORS, LINKS, SYNONYMS
from naismith.config.priors import WrittenPrior
from naismith.config.section import PathText, Section
from naismith.errors import InputError, listed, unknown

SAMPLER_NAMES = ("auto", "gibbs", "metropolis", "nuts")
_OTHER_NAMES = {"t": "student_t", "logistic": "bernoulli", "logit": "bernoulli"}
MAX_CHAINS = 64
MIN_DRAWS = 8

# Ways to state a prior for the same thing. Keys of one side rule out the keys of another.
RIVAL_PRIORS = [
    [{"sigma"}, {"sigma2"}, {"omega"}],
    [{"coefficients"}, {"intercept", "rate", "slopes"}],
    [{"intercept"}, {"rate"}],
]


def _one_of(kind: str, names: Collection[str]) -> Callable[[str], str]:
    def check(name: str) -> str:
        if name.lower() not in names:
            raise InputError(unknown(kind, name, names))
        return name.lower()

    return check


def _family(written: str) -> str:
    name = written.lower().removesuffix("()")
    if (name := SYNONYMS.get(name, name)) in FAMILIES:
        return name
    # Only a slip of the hand gets a suggestion: quasipoisson is another model.
    slips = (
        f for f in get_close_matches(name, FAMILIES, cutoff=0.8) if abs(len(f) - len(name)) < 2
    )
    if meant := _OTHER_NAMES.get(name) or next(slips, None):
        raise InputError(f"unknown family {written!r}; did you mean {meant!r}?")
    raise InputError(
        f"the family {written!r} is not supported; the choices are {listed(FAMILIES, 30)}"
    )


def _as_list(written: Any) -> Any:
    return [written] if isinstance(written, str | int) else written


def _distinct(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))


type NameList[T] = Annotated[list[T], BeforeValidator(_as_list), AfterValidator(_distinct)]


def _single(written: Any) -> Any:
    if isinstance(written, list):
        raise InputError("a model has one family; to compare several, list them under `models`")
    return written


type FamilyName = Annotated[str, BeforeValidator(_single), AfterValidator(_family)]
type LinkName = Annotated[str, AfterValidator(_one_of("link", LINKS))]
type SamplerName = Annotated[str, AfterValidator(_one_of("sampler", SAMPLER_NAMES))]
type SlopePriors = Annotated[
    Annotated[WrittenPrior, Tag("<shared>")] | Annotated[dict[str, WrittenPrior], Tag("<named>")],
    Discriminator(lambda written: "<named>" if isinstance(written, Mapping) else "<shared>"),
]


class JointNormal(Section):
    mean: list[float]
    cov: list[list[float]]


class Priors(Section):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, SlopePriors]  # of the families, submodels and latent terms

    intercept: WrittenPrior | None = None
    rate: WrittenPrior | None = None
    slopes: SlopePriors | None = None
    coefficients: JointNormal | None = None
    sigma: WrittenPrior | None = None
    sigma2: WrittenPrior | None = None
    omega: WrittenPrior | None = None

    key_advice = "one coefficient's prior goes under slopes, and a group's is sd(GROUP)"

    @classmethod
    def keys_for(cls, written: Mapping[Any, Any]) -> list[str]:
        terms = "gp.sd", "gp.range", "car.sd", "car.mixing", "car.rho", "ar1.sd", "ar1.rho"
        own = "|".join([r"(sd|cor)\(.+\)", *map(re.escape, terms)])
        pattern = rf"{own}|({'|'.join(['sigma', *FAMILY_PRIORS])})\.(intercept|slopes|{own})"
        patterned = [key for key in written if re.fullmatch(pattern, str(key))]
        return list(dict.fromkeys([*cls.model_fields, *FAMILY_PRIORS, *patterned, *terms]))

    @model_validator(mode="before")
    @classmethod
    def _spaced_alike(cls, written: Any) -> Any:
        """`sd(x|g)` is `sd(x | g)`. Only slopes have names to give priors by."""
        if not isinstance(written, Mapping):
            return written
        for key, prior in written.items():
            if isinstance(prior, Mapping) and not str(key).endswith(("slopes", "coefficients")):
                raise InputError(f"{key} takes one prior, such as normal(0, 1)")
        return {re.sub(r" *\| *", " | ", str(key)): prior for key, prior in written.items()}

    @model_validator(mode="after")
    def _no_rivals(self) -> Self:
        for sides in RIVAL_PRIORS:
            given = [min(side & set(self.given)) for side in sides if side & set(self.given)]
            if len(given) > 1:
                raise InputError(f"{listed(given)} set the same prior; keep one")
        return self

    @property
    def given(self) -> dict[str, Any]:
        return {key: value for key, value in self if value is not None}


def merge_priors(base: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """`own` over `base`, key by key. A prior also replaces its rivals."""
    replaced: set[str] = set()
    for sides in RIVAL_PRIORS:
        for side in sides:
            if any(own.get(key) is not None for key in side):
                replaced |= set().union(*sides) - side
    merged = {key: value for key, value in base.items() if key not in replaced} | dict(own)
    for key in (key for key in own if key.endswith("slopes")):
        if isinstance(base.get(key), Mapping) and isinstance(own[key], Mapping):
            merged[key] = {**base[key], **own[key]}
    return merged


class Sampling(Section):
    chains: int = Field(4, ge=1, le=MAX_CHAINS)
    target_ess: int | None = Field(None, ge=1)
    draws: int | None = Field(None, ge=MIN_DRAWS)
    warmup: int | None = Field(None, ge=0)
    max_draws: int = Field(250_000, ge=MIN_DRAWS)

    @property
    def required_ess(self) -> int:
        """A fixed length is held only to the least ESS at which the diagnostics are reliable."""
        return self.target_ess or (400 if self.draws else 4000)


class ModelKeys(Sampling):
    """The keys that a model, or a study on behalf of its models, may set."""

    formula: str | None = None
    family: FamilyName | None = None
    link: LinkName | None = None
    priors: Priors = Priors()
    se: str | None = None
    neighbors: PathText | None = None
    samplers: NameList[SamplerName] = Field(["auto"], min_length=1)


class ModelSettings(ModelKeys):
    """A model with its study's defaults filled in. Only the data can settle a missing family."""

    formula: str

    @property
    def recipe(self) -> "Recipe":
        return self.formula, self.se, self.neighbors


# All that decides a design: the formula, `se` and `neighbors`.
type Recipe = tuple[str, str | None, str | None]
