"""The table of families. Classes go by name, so that reading a config loads no numerical code."""

_HOME = "naismith.model.families"

# Each family's class and, if it takes `se`, the one in which known scales replace sigma.
FAMILIES: dict[str, tuple[str, ...]] = {
    "normal": (f"{_HOME}.normal:Normal", f"{_HOME}.normal:MeasuredNormal"),
    "student_t": (f"{_HOME}.student_t:StudentT", f"{_HOME}.student_t:MeasuredT"),
    "cauchy": (f"{_HOME}.student_t:Cauchy", f"{_HOME}.student_t:MeasuredCauchy"),
    "bernoulli": (f"{_HOME}.binomial:Bernoulli",),
    "binomial": (f"{_HOME}.binomial:Binomial",),
    "poisson": (f"{_HOME}.counts:Poisson",),
    "negative_binomial": (f"{_HOME}.counts:NegativeBinomial",),
    "ordinal": (f"{_HOME}.categories:Ordinal",),
    "categorical": (f"{_HOME}.categories:Categorical",),
    "lognormal": (f"{_HOME}.amounts:Lognormal",),
    "gamma": (f"{_HOME}.amounts:Gamma",),
    "weibull": (f"{_HOME}.amounts:Weibull",),
    "beta": (f"{_HOME}.shares:Beta",),
    "beta_binomial": (f"{_HOME}.shares:BetaBinomial",),
}
# Those that add a model of the zeros to another family, and that family.
INNER_FAMILIES: dict[str, str] = {}
for _form, _kind, _inner in (
    ("zero_inflated", "ZeroInflated", ("poisson", "negative_binomial")),
    ("hurdle", "Hurdle", ("poisson", "negative_binomial", "gamma", "lognormal")),
):
    INNER_FAMILIES |= {f"{_form}_{name}": name for name in _inner}
    FAMILIES |= {f"{_form}_{name}": (f"{_HOME}.zeros:{_kind}",) for name in _inner}
LINKS = "logit", "probit", "cloglog", "log", "identity"
# What brms, glmmTMB and R call them.
SYNONYMS = {
    "gaussian": "normal",
    "student": "student_t",
    "t_family": "student_t",
    "negbinomial": "negative_binomial",
    "nbinom2": "negative_binomial",
    "negative.binomial": "negative_binomial",
    "cumulative": "ordinal",
    "beta_family": "beta",
    "betabinomial": "beta_binomial",
    "zero_inflated_negbinomial": "zero_inflated_negative_binomial",
    "hurdle_negbinomial": "hurdle_negative_binomial",
}
# The keys for priors on the families' own parameters, besides the scale.
FAMILY_PRIORS = ("nu", "dispersion", "shape", "precision", "zero", "thresholds")
