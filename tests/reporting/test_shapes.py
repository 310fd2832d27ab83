from itertools import pairwise

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from naismith.reporting.shapes import stretches


def curve(heights, sure=0.02):
    steps = np.diff(heights, prepend=heights[0])
    return pd.DataFrame(
        {"mean": heights, "prob_rising": 0.5 + np.sign(steps) * (abs(steps) > sure) / 2}
    )


def test_a_sine_turns_at_its_peak_and_its_trough():
    found = stretches(curve(np.sin(np.linspace(0, 2 * np.pi, 81))), 0.95)
    assert [(s.direction, s.end) for s in found] == [(1, 20), (-1, 60), (1, 80)]


def test_wiggles_within_the_noise_are_no_change():
    assert [s.direction for s in stretches(curve(0.005 * np.sin(np.arange(40))), 0.95)] == [0]


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.floats(-1, 1), min_size=2, max_size=40))
def test_stretches_cover_the_curve_and_never_repeat_a_direction(heights):
    found = stretches(curve(np.array(heights), 0.3), 0.95)
    assert (found[0].start, found[-1].end) == (0, len(heights) - 1)
    assert all(a.end == b.start and a.direction != b.direction for a, b in pairwise(found))
