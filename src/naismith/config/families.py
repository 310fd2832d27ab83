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
}
# What brms, glmmTMB and R call them.
SYNONYMS = {
    "gaussian": "normal",
    "student": "student_t",
    "t_family": "student_t",
    "negbinomial": "negative_binomial",
    "nbinom2": "negative_binomial",
    "negative.binomial": "negative_binomial",
}
# The keys for priors on the families' own parameters, besides the scale.
FAMILY_PRIORS = ("nu", "dispersion")
