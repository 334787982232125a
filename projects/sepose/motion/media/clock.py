"""Timestamps."""

import math

import numpy as np


def frame_rate(times: np.ndarray) -> float:
    """The usual rate of increasing timestamps, whatever their gaps and rounding."""
    steps = np.diff(times)
    return 1 / steps[steps < 1.5 * np.median(steps)].mean() if len(steps) else math.inf
