"""Conditional autoregressions against their covariance matrices."""

import numpy as np
import pytest
from scipy import stats
from support.dense import FIXED, assert_gaussian, fixed_part
from support.models import grid_map, line

import naismith


@pytest.mark.parametrize("kind", ["proper", "icar", "bym2"])
def test_areas_with_an_island_and_an_area_without_data(tmp_path, kind):
    adjacency = np.pad(grid_map(tmp_path / "edges.csv", 4), (0, 1))
    degrees = np.diag(np.maximum(adjacency.sum(axis=0), 1))
    intrinsic = np.linalg.pinv(degrees - adjacency)
    intrinsic[:16, :16] /= stats.gmean(np.diag(intrinsic)[:16])
    covariance, priors = {
        "proper": (np.linalg.inv(degrees - 0.8 * adjacency), {"car.rho": 0.8}),
        "icar": (intrinsic, {}),
        "bym2": (0.3 * intrinsic + 0.7 * np.eye(17), {"car.mixing": 0.3}),
    }[kind]
    frame, keys = line(16).assign(area=range(1, 17)), {"neighbors": tmp_path / "edges.csv"}
    priors |= FIXED | {"car.sd": 1.5}
    fit = naismith.fit(f"y ~ x + car(area, kind='{kind}')", frame, priors=priors, **keys)
    covariance = 2.25 * covariance
    assert_gaussian(fit, frame, covariance[1:, 1:])
    total = fixed_part(frame) + covariance[1:, 1:] + 0.49 * np.eye(16)
    expected = covariance[0, 1:] @ np.linalg.solve(total, frame["y"])
    assert fit.latent().set_index("category").loc["0", "mean"] == pytest.approx(expected, abs=0.1)
