from itertools import pairwise

import pytest

from naismith.reporting.figures.canvas import Gallery, panels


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
