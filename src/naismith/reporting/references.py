"""The works that the report cites. A citation in the text becomes a link, and joins the list."""

import re
from dataclasses import dataclass

from naismith.reporting.markup import Markdown

_JASA, _DOI = "*Journal of the American Statistical Association*", "https://doi.org/"
_ARXIV, _JMLR = "https://arxiv.org/abs/", "*Journal of Machine Learning Research*"


@dataclass(frozen=True)
class Work:
    names: str  # as the text cites them
    year: int
    authors: str
    title: str
    source: str
    url: str

    @property
    def pattern(self) -> str:
        """'Neal 2003' or 'Neal (2003)', even across lines."""
        names = r"\s+".join(map(re.escape, self.names.split()))
        return rf"{names}\s+(?:{self.year}|\({self.year}\))"

    @property
    def entry(self) -> str:
        return f"- {self.authors} ({self.year}). [{self.title}]({self.url}). {self.source}."


WORKS = [
    Work(
        "Efron",
        1987,
        "Efron, B.",
        "Better bootstrap confidence intervals",
        f"{_JASA} 82, 171–185",
        f"{_DOI}10.1080/01621459.1987.10478410",
    ),
    Work(
        "Gelfand and Smith",
        1990,
        "Gelfand, A. E. and Smith, A. F. M.",
        "Sampling-based approaches to calculating marginal densities",
        f"{_JASA} 85, 398–409",
        f"{_DOI}10.1080/01621459.1990.10476213",
    ),
    Work(
        "Hoffman and Gelman",
        2014,
        "Hoffman, M. D. and Gelman, A.",
        "The No-U-Turn sampler: adaptively setting path lengths in Hamiltonian Monte Carlo",
        f"{_JMLR} 15, 1593–1623",
        "https://jmlr.org/papers/v15/hoffman14a.html",
    ),
    Work(
        "Kallioinen et al.",
        2024,
        "Kallioinen, N., Paananen, T., Bürkner, P.-C. and Vehtari, A.",
        "Detecting and diagnosing prior and likelihood sensitivity with power-scaling",
        "*Statistics and Computing* 34, 57",
        f"{_DOI}10.1007/s11222-023-10366-5",
    ),
    Work(
        "Meng and Wong",
        1996,
        "Meng, X.-L. and Wong, W. H.",
        "Simulating ratios of normalizing constants via a simple identity",
        "*Statistica Sinica* 6, 831–860",
        "https://www3.stat.sinica.edu.tw/statistica/j6n4/j6n43/j6n43.htm",
    ),
    Work(
        "Neal",
        2011,
        "Neal, R. M.",
        "MCMC using Hamiltonian dynamics",
        "In *Handbook of Markov Chain Monte Carlo*, 113–162",
        f"{_ARXIV}1206.1901",
    ),
    Work(
        "Polson, Scott and Windle",
        2013,
        "Polson, N. G., Scott, J. G. and Windle, J.",
        "Bayesian inference for logistic models using Pólya-Gamma latent variables",
        f"{_JASA} 108, 1339–1349",
        f"{_DOI}10.1080/01621459.2013.829001",
    ),
    Work(
        "Tierney",
        1994,
        "Tierney, L.",
        "Markov chains for exploring posterior distributions",
        "*Annals of Statistics* 22, 1701–1728",
        f"{_DOI}10.1214/aos/1176325750",
    ),
    Work(
        "Vehtari, Gelman and Gabry",
        2017,
        "Vehtari, A., Gelman, A. and Gabry, J.",
        "Practical Bayesian model evaluation using leave-one-out cross-validation and WAIC",
        "*Statistics and Computing* 27, 1413–1432",
        f"{_DOI}10.1007/s11222-016-9696-4",
    ),
    Work(
        "Vehtari et al.",
        2021,
        "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B. and Bürkner, P.-C.",
        "Rank-normalization, folding, and localization: an improved R-hat for assessing "
        "convergence of MCMC",
        "*Bayesian Analysis* 16, 667–718",
        f"{_DOI}10.1214/20-BA1221",
    ),
]
# The work behind each sampling method.
SAMPLERS = {
    **dict.fromkeys(("gibbs", "scale_mixture"), "Gelfand and Smith 1990"),
    **dict.fromkeys(("independence", "metropolis", "orthogonal_metropolis"), "Tierney 1994"),
    "polya_gamma": "Polson, Scott and Windle 2013",
    "hamiltonian": "Neal 2011",
    "nuts": "Hoffman and Gelman 2014",
}


def linked(markdown: str) -> Markdown:
    for work in WORKS:
        markdown = re.sub(work.pattern, rf"[\g<0>]({work.url})", markdown)
    return Markdown(markdown)


def bibliography(markdown: str) -> Markdown:
    """A list of the works that this text cites."""
    return Markdown("\n".join(work.entry for work in WORKS if re.search(work.pattern, markdown)))
