"""The changes to priors that a sensitivity grid makes, one setting at a time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from naismith.config.priors import FIXED, PriorSpec
from naismith.errors import InputError, unknown
from naismith.model.model import Model
from naismith.model.parameters import Parameter

WIDTH = "width"
DEFAULT_WIDTHS = [0.25, 0.5, 1.0, 2.0, 4.0]


@dataclass(frozen=True)
class Change:
    """`slopes.sd`, `slopes.dist.sd`, `slopes.width` or a bare key, set to one value."""

    setting: str
    value: float
    # A bare key varies the value in the models that fix it. If none does, it fixes it in all.
    fixes: bool = False

    def __call__(self, key: str, name: str, spec: PriorSpec) -> PriorSpec:
        argument = _settings(key, name, spec, self.fixes).get(self.setting)
        if argument is None:
            return spec
        if argument == FIXED:
            return PriorSpec(FIXED, (self.value,))
        if argument == WIDTH:
            return _widened(spec, self.value)
        return PriorSpec(spec.name, tuple((spec.arguments | {argument: self.value}).values()))

    def restates(self, key: str, name: str, spec: PriorSpec) -> bool:
        """Whether it gives this prior a number of its own, rather than a multiple of its width."""
        return _settings(key, name, spec, self.fixes).get(self.setting, WIDTH) != WIDTH

    def affects(self, model: Model) -> bool:
        return any(self(p.key, p.name, p.prior.spec) != p.prior.spec for p in _stated(model))


def grid(written: Mapping[str, list[float]], models: Iterable[Model]) -> list[Change]:
    """The written grid or, with none, one that widens and narrows each kind of prior."""
    parameters = [parameter for model in models for parameter in _stated(model)]

    def valid(fixes: bool) -> dict[str, str]:
        each = (_settings(p.key, p.name, p.prior.spec, fixes) for p in parameters)
        return {setting: argument for found in each for setting, argument in found.items()}

    ordinary, fixing = valid(False), valid(True)
    if not written:
        widths = dict.fromkeys(f"{p.key}.{WIDTH}" for p in parameters)
        written = {setting: DEFAULT_WIDTHS for setting in widths if setting in ordinary}
    for setting in written:
        if setting not in fixing:
            raise InputError(unknown("setting", setting, fixing))
    return [
        Change(setting, value, fixes=setting not in ordinary)
        for setting, values in written.items()
        for value in dict.fromkeys(values)
    ]


def _stated(model: Model) -> list[Parameter]:
    return [p for p in model.fixed_coefficients + model.parameters if p.key]


def _settings(key: str, name: str, spec: PriorSpec, fixes: bool) -> dict[str, str]:
    """Each setting that reaches this prior, with the argument that it sets."""
    if key == "coefficients":
        return {f"{key}.{WIDTH}": WIDTH}
    settings = {}
    for target in [key, f"{key}.{name}"] if key.rpartition(".")[2] == "slopes" else [key]:
        if spec.is_fixed or fixes:
            settings[target] = FIXED
        if spec.arguments:
            settings |= {f"{target}.{argument}": argument for argument in [*spec.arguments, WIDTH]}
    return settings


def _widened(spec: PriorSpec, factor: float) -> PriorSpec:
    """Scales are multiplied. Shapes and rates are divided together, which holds the mean."""
    if factor <= 0:
        raise InputError("a width must be above 0")
    arguments = spec.arguments
    if "sd" in arguments:
        arguments["sd"] *= factor
    elif "lower" in arguments:
        centre = sum(spec.values) / 2
        arguments = {end: centre + factor * (value - centre) for end, value in arguments.items()}
    else:
        arguments = {name: v if name == "max" else v / factor for name, v in arguments.items()}
    return PriorSpec(spec.name, tuple(arguments.values()))
