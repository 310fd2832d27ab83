"""Where a curve rises, falls and turns."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Stretch:
    """Between two points of a curve, counted from 0."""

    direction: int  # 1 if it rises, -1 if it falls, and 0 if no change is clear
    start: int
    end: int


def stretches(curve: pd.DataFrame, interval: float) -> list[Stretch]:
    """They cover the curve. A rise or a fall needs a step whose own interval excludes zero.

    Between a rise and a fall, the turn is where the mean is highest or lowest.
    """
    rising, heights = curve["prob_rising"].to_numpy()[1:], curve["mean"].to_numpy()
    signs = np.sign(rising - 0.5) * (np.abs(rising - 0.5) > interval / 2)
    each = [(int(sign), [*run]) for sign, run in groupby(np.flatnonzero(signs), signs.__getitem__)]
    if not each:
        return [Stretch(0, 0, len(rising))]
    ends = [int(each[0][1][0])]
    for (sign, steps), (_, following) in pairwise(each):
        between = heights[steps[-1] + 1 : following[0] + 1]
        ends.append(int(steps[-1] + 1 + np.argmax(sign * between)))
    ends.append(int(each[-1][1][-1] + 1))
    margin = len(rising) // 10  # a shorter stretch at either end is not worth a word
    first, last = (0 if ends[0] <= margin else ends[0]), len(rising)
    ends[0], ends[-1] = first, last if ends[-1] >= last - margin else ends[-1]
    directions = [0, *(sign for sign, _ in each), 0]
    spans = zip(directions, pairwise([0, *ends, last]), strict=True)
    return [Stretch(direction, start, end) for direction, (start, end) in spans if start < end]


def turns(found: list[Stretch]) -> bool:
    return len({stretch.direction for stretch in found} - {0}) > 1
