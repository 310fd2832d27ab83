"""A family added by the recipe in docs/architecture.md."""

import math

import numpy as np
from scipy import special, stats

from naismith.model.families.base import SIGMA
from naismith.model.families.continuous import Continuous


class LogisticErrors(Continuous):
    title = "logistic errors"
    equation = r"y_i \sim \mathrm{Logistic}(\eta_i, \sigma)"
    hyperparameters = (SIGMA,)

    @staticmethod
    def total(y, known, eta, hyper):
        z = np.abs(y - eta) / hyper[0]
        return -(z + 2 * np.log1p(np.exp(-z))).sum() - len(y) * math.log(hyper[0])

    @staticmethod
    def scores(y, known, eta, hyper, out):
        out[:] = np.tanh((y - eta) / (2 * hyper[0])) / hyper[0]

    def log_likelihood(self, y, eta, sigma):
        return stats.logistic.logpdf(y, eta, sigma)

    def cdf(self, y, eta, sigma):
        return special.expit((y - eta) / sigma)

    def standard_quantile(self, level):
        return special.logit(level)

    def simulate(self, rng, eta, sigma):
        return rng.logistic(eta, sigma)

    def blurred(self, y, mean, variance, sigma):
        nodes = [mean + z * variance**0.5 for z in special.ndtri((np.arange(100) + 0.5) / 100)]
        density = special.logsumexp([self.log_likelihood(y, eta, sigma) for eta in nodes], 0, 0.01)
        return density, np.mean([self.cdf(y, eta, sigma) for eta in nodes], axis=0)
