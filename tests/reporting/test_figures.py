from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from naismith.config.study import Wording
from naismith.reporting.figures import data, maps
from naismith.reporting.figures.canvas import Gallery, panels
from naismith.reporting.study_view import StudyView


@pytest.mark.parametrize("across", [3, 4])
@pytest.mark.parametrize(
    ("centre", "width"),
    [(5, 2), (-0.7097, 0.008), (0.043, 0.0006), (-123_000, 9000), (0.002, 0.002)],
)
def test_long_tick_labels_do_not_touch(tmp_path, across, centre, width):
    figure, axes = panels(across, across)
    for panel in axes:
        panel.plot([centre - width / 2, centre + width / 2], [0, 1000])
    Gallery(tmp_path, "study").add(figure, "ticks", "", "")
    low, high = axes[0].get_xlim()
    labels = [own for own in axes[0].get_xticklabels() if low <= own.get_position()[0] <= high]
    boxes = [label.get_window_extent() for label in labels]
    assert len(boxes) >= 2
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))


@pytest.mark.parametrize(
    ("longitudes", "span", "ends"),
    [
        ([176, 179.5, -178, -173], 11, ["176", "−173"]),
        ([352, 359, 3, 8], 16, ["352", "8"]),
    ],
)
def test_sites_across_the_date_line_are_drawn_together(longitudes, span, ends):
    rows = pd.DataFrame({"coordinate_1": longitudes, "coordinate_2": -17.0, "mean": [1, 2, 3, 4]})
    _, (panel,) = panels(1)
    term = {"columns": ["lon", "lat"], "is_global": True}
    maps.field(SimpleNamespace(axis=str), term, panel, rows, "mean", "")
    x, label = panel.collections[0].get_offsets()[:, 0], panel.xaxis.get_major_formatter()
    assert np.ptp(x) == span and [label(x.min()), label(x.max())] == ends


@pytest.mark.parametrize("longitudes", [[-10, 0, 25], [5], np.arange(-180, 180, 0.1)])
def test_other_longitudes_stay_where_they_are(longitudes):
    assert np.array_equal(maps._together(np.array(longitudes)), longitudes)


def test_areas_across_the_date_line_are_drawn_together_but_none_is_torn():
    def box(west, east):
        return np.array([[west, 0], [east, 0], [east, 1], [west, 1]])

    assert np.ptp(np.vstack(maps._rings_together([box(177, 180), box(-180, -178)]))[:, 0]) == 5
    world = [box(-170, -20), box(-20, 100), box(100, 175)]
    assert np.array_equal(maps._rings_together(world), world)


@pytest.mark.parametrize(("days", "shown"), [(20, "2024-Jan"), (300, "Jul"), (4000, "2028")])
def test_a_date_gets_a_date_axis(tmp_path, days, shown):
    frame = pd.DataFrame({"y": np.arange(30.0), "day": 19725 + np.linspace(0, days, 30)})
    record = {"columns": {"y": {}, "day": {"is_date": True}}, "used_rows": 30}
    view = StudyView(SimpleNamespace(record=record), Wording(), 0.95, frame, {}, False, [])
    data.data(view, Gallery(tmp_path, "study"))
    assert f">{shown}<" in (tmp_path / "data.svg").read_text()
