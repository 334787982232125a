"""Telling people apart by the colours of their upper and lower halves."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from sepose.motion.tracking import boxes

_BINS = 10
_CORE = np.array([0.6, 0.8])  # the share of a box that is mostly person
_SAMPLES = np.array([24, 48])


def look_of(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A unit vector: the square roots of two colour histograms."""
    core = boxes.around(boxes.centre(box), boxes.size(box) * _CORE)
    matrix = np.column_stack([np.diag(boxes.size(core) / _SAMPLES), core[:2]])
    patch = cv2.warpAffine(image, matrix, tuple(_SAMPLES), flags=cv2.WARP_INVERSE_MAP)
    counts = [
        cv2.calcHist([h], [0, 1, 2], None, [_BINS] * 3, [0, 256] * 3) for h in np.split(patch, 2)
    ]
    # Smoothed, so that a colour on the edge of a bin does not flicker.
    smooth = gaussian_filter(np.array(counts), (0, 0.5, 0.5, 0.5)).ravel()
    return np.sqrt(smooth / smooth.sum())


def unlikeness(first: np.ndarray, second: np.ndarray) -> float:
    """Hellinger's distance, from 0 for the same colours to 1 for none in common."""
    return float(np.linalg.norm(first - second) / np.sqrt(2))
