"""A family added by the recipe in docs/architecture.md."""

import numpy as np
from scipy import special

from naismith.model.families.base import SIGMA
from naismith.model.families.continuous import Continuous
from naismith.numerics.compiled import generic
from naismith.numerics.elementary import log, softplus


class LogisticErrors(Continuous):
    title = "logistic errors"
    equation = r"y_i \sim \mathrm{Logistic}(\eta_i, \sigma)"
    parameters = (SIGMA,)
    scale = SIGMA

    @staticmethod
    @generic
    def log_kernel(y, known, eta, theta):
        z = (y - eta) / theta[0]
        return z - 2 * softplus(z) - log(theta[0])

    def cdf(self, response, eta, sigma):
        return special.expit((response.values - eta) / sigma)

    def standard_quantile(self, level, sigma):
        return special.logit(level)

    def simulate(self, rng, response, eta, sigma):
        return rng.logistic(eta, sigma)

    def marginal_predictive(self, response, mean, variance, sigma):
        nodes = [mean + z * variance**0.5 for z in special.ndtri((np.arange(100) + 0.5) / 100)]
        each = [self.log_likelihood(response, eta, sigma) for eta in nodes]
        cdf = np.mean([self.cdf(response, eta, sigma) for eta in nodes], axis=0)
        return special.logsumexp(each, 0, 0.01), cdf
