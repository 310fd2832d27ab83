import numpy as np
from support.models import line

import naismith


def test_a_line_joins_the_slopes_that_its_level_shares_and_holds_the_rest():
    g, t = np.divmod(np.arange(48), 6)
    frame = line(48).assign(g=g, t=t + 2000, arm=g % 2).eval("y = y + g * (t - 2000) / 4")
    fit = naismith.fit("y ~ t * arm + x + (t + z | g)", frame)
    means, rows = fit.summary()["mean"], fit.latent().query("term == 't | g'")
    shared = means["t"] + means["t:arm"] * (np.arange(8) % 2)
    assert np.allclose(rows["slope"], shared + rows["mean"], atol=0.02)
    assert (rows[["x_min", "x_max"]] == [2000, 2005]).all(axis=None)
    middles = fit.predict(frame)["mean"].groupby(g).mean()
    assert np.allclose(rows[["fitted_at_min", "fitted_at_max"]].mean(axis=1), middles, atol=0.03)
