import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from arviz_stats import loo
from support.models import example, line

import naismith
from naismith import Caution, InputError

pytestmark = pytest.mark.filterwarnings("ignore::naismith.Caution")
HILLS = example("hills")


@pytest.fixture(scope="module")
def grouped():
    frame = line(60).assign(g=list("abcdef") * 10)
    frame["y"] += np.resize([-3, -2, 0, 0, 2, 3], 60)
    with warnings.catch_warnings(action="ignore", category=Caution):
        return naismith.fit("y ~ x + (1 | g)", frame, family="normal", target_ess=1000), frame


def test_a_pickled_fit_predicts_as_before(grouped):
    fit, frame = grouped
    assert pickle.loads(pickle.dumps(fit)).predict(frame[:3]).equals(fit.predict(frame[:3]))


def test_each_caution_is_a_warning_once_at_the_callers_line():
    with pytest.warns(Caution) as raised:
        fit = naismith.fit("time ~ dist + climb", HILLS, family="normal", label="race")
        at_fit, sentences = [str(own.message) for own in raised], fit.findings()
    messages = [str(own.message) for own in raised]
    assert any("Bens of Jura" in message for message in at_fit)
    assert set(at_fit) <= set(sentences) and len(set(messages)) == len(messages)
    assert {own.filename for own in raised} == {__file__}


def test_clean_data_raise_no_caution_and_load_no_plotting():
    code = """if True:
        import sys, warnings, numpy as np, naismith
        x, noise = np.random.default_rng(0).normal(size=(2, 50))
        warnings.simplefilter("error", naismith.Caution)
        fit = naismith.fit("y ~ x", {"x": x, "y": x + noise})
        assert "matplotlib" not in sys.modules
        import matplotlib
        size = matplotlib.rcParams["font.size"]
        assert fit.plot()._repr_png_()[1:4] == b"PNG"
        assert matplotlib.rcParams["font.size"] == size
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_html_keeps_users_text_as_text():
    frame = line().assign(arm=["<b>x", "<script>"] * 15)
    page = naismith.fit("y ~ x + arm", frame, family="normal")._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page and "<table" in page


@pytest.mark.parametrize("kind", ["effects", "checks", "trace", "latent"])
def test_each_plot_has_something_drawn(grouped, kind):
    assert any(panel.has_data() for panel in grouped[0].plot(kind).axes)


def test_a_plot_that_cannot_be_drawn_says_why(grouped):
    with pytest.raises(InputError, match="did you mean 'trace'"):
        grouped[0].plot("traces")
    with pytest.raises(InputError, match="no latent terms"):
        naismith.fit("y ~ x", line()).plot("latent")


def test_expected_uses_a_known_group_and_draws_a_new_one(grouped):
    fit, frame = grouped
    assert np.allclose(fit.expected(), fit.expected(frame))
    new = pd.DataFrame({"x": 1.0, "g": ["a", "other"]})
    draws, predicted = fit.expected(new), fit.predict(new)
    assert np.allclose(draws.mean(axis=0), predicted["mean"], atol=0.1 * predicted["sd"])
    assert np.allclose(draws.std(axis=0), predicted["sd"], rtol=0.1)
    assert fit.expected(new, draws=50).shape == (50, 2)


@pytest.mark.parametrize("right", ["x", "x + (1 | g)"])
def test_arviz_agrees_about_leave_one_out(grouped, right):
    fit = naismith.fit(f"y ~ {right}", grouped[1], family="normal", target_ess=1000)
    assert loo(fit.to_datatree(log_likelihood=True)).elpd == pytest.approx(fit.loo().elpd, abs=0.6)


def test_compare_ranks_fits_and_refuses_other_rows():
    frame = line()
    null, slope = (naismith.fit(formula, frame) for formula in ("y ~ 1", "y ~ x"))
    table = naismith.compare(null=null, slope=slope)
    assert list(table["model"]) == ["slope", "null"]
    assert table["elpd_diff"][1] == pytest.approx(null.loo().elpd - slope.loo().elpd)
    for other, words in [(frame[1:], "30 rows and 'b' to 29"), (frame[::-1], "same order")]:
        with pytest.raises(InputError, match=words):
            naismith.compare(a=slope, b=naismith.fit("y ~ x", other))
