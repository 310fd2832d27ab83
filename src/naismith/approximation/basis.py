"""The basis in which XᵀX and the prior precision are both diagonal."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import block_diag, solve_triangular

from naismith.arrays import Array, triangle
from naismith.model import densities
from naismith.model.model import Model
from naismith.model.parameters import Parameter


@dataclass(frozen=True)
class Basis:
    """With w = transform · u, the sum of squared residuals is unexplained + Σ (data·u - target)²,
    and the Gaussian prior's exponent is -½ Σ prior² (u - centre)²."""

    transform: Array
    inverse: Array
    log_determinant: float  # of the transform
    data: Array
    target: Array
    unexplained: float
    prior: Array
    centre: Array
    compressed: Array  # R of [X y], which stands for all the rows under Normal errors

    @classmethod
    def of(cls, model: Model) -> Self:
        """Each linear predictor has its own block. A submodel's is fitted to its prior's centre,
        and weighted as if its errors were as large as the response's spread."""
        base = model.offset - model.design.offset
        responses = [model.family.working_response(model.design) - base]
        for submodel, default, offset in zip(
            model.design.submodels, model.defaults[1:], model.offsets[1:], strict=True
        ):
            responses.append(default.centre + submodel.offset.mean() - offset)
        means, inverse_sds = gaussian_priors(model)
        parts = []
        for k, (own, response) in enumerate(zip(model.owned, responses, strict=True)):
            compressed = triangle(model.x[:, own], response) * (model.spread if k else 1)
            parts.append(cls._of(compressed, means[own], inverse_sds[own], model.spread))
        if len(parts) == 1:
            return parts[0]
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("data", "target", "prior", "centre")
        }
        return replace(
            parts[0],
            transform=block_diag(*(part.transform for part in parts)),
            inverse=block_diag(*(part.inverse for part in parts)),
            log_determinant=sum(part.log_determinant for part in parts),
            **joined,
        )

    @classmethod
    def _of(cls, compressed: Array, means: Array, inverse_sds: Array, spread: float) -> Self:
        """A generalised SVD through QR (Van Loan 1985): ill-conditioned designs stay accurate."""
        p = len(means)
        q, upper = np.linalg.qr(np.vstack([compressed[:p, :p] / spread, np.diag(inverse_sds)]))
        left, cosines, rotation = np.linalg.svd(q[:p])
        rotation = rotation.T
        # Cosines near 1 are indistinguishable in floating point; their sines are not.
        led = cosines > 0.7
        rotation[:, led] = rotation[:, led] @ np.linalg.svd(q[p:] @ rotation[:, led])[2].T
        cosines[led] = np.linalg.norm(q[:p] @ rotation[:, led], axis=0)
        left[:, led] = q[:p] @ rotation[:, led] / cosines[led]
        inverse = rotation.T @ upper
        return cls(
            transform=np.ascontiguousarray(solve_triangular(upper, rotation)),
            inverse=inverse,
            log_determinant=-float(np.log(np.abs(np.diag(upper))).sum()),
            data=cosines * spread,
            target=left.T @ compressed[:p, p],
            unexplained=float(compressed[p, p] ** 2),
            prior=np.linalg.norm(q[p:] @ rotation, axis=0),
            centre=inverse @ means,
            compressed=compressed,
        )

    @property
    def terms(self) -> Array:
        """For kernels: a row of data, target, prior and centre for each direction."""
        return np.column_stack([self.data, self.target, self.prior, self.centre])

    def conditional(self, sigma: Array | float) -> tuple[Array, Array]:
        """The mean and precision of u under Normal errors of this scale."""
        precision = (self.data / sigma) ** 2 + self.prior**2
        natural_mean = self.data * self.target / sigma**2 + self.prior**2 * self.centre
        return natural_mean / precision, precision


def gaussian_priors(model: Model) -> tuple[Array, Array]:
    """The mean and inverse sd of each coefficient's prior, or of a wide Normal that covers it."""
    pairs = np.array([_stand_in(parameter) for parameter in model.coefficients]).reshape(-1, 2)
    return pairs[:, 0], pairs[:, 1]


def _stand_in(parameter: Parameter) -> tuple[float, float]:
    prior = parameter.prior
    if not prior.spec.is_proper:
        return 0.0, 0.0
    if prior.law.kind == densities.NORMAL and parameter.power == 1:
        return prior.law.abc[0], 1 / prior.law.abc[1]
    quantiles = np.maximum(prior.quantile(np.array([0.025, 0.975])), prior.lower + 1e-300)
    low, high = parameter.state(quantiles)
    return (low + high) / 2, 4 / max(high - low, 1e-100)
