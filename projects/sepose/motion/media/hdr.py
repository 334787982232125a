"""HDR pictures as an ordinary screen shows them, which is all that a pose model has seen.

FFmpeg's own mapping takes seconds to set up for each pass over a clip. These curves are those of
ITU-R BT.2100, but HLG's system gamma is taken for each colour apart, so that each is one table.
"""

from functools import cache

import cv2
import numpy as np

PQ, HLG = 16, 18  # codes for transfer curves, as FFmpeg and HEIF share them
_WHITE = 203  # nits
_KNEE = 0.75  # the share of white above which highlights are squeezed
_SIGNAL = np.arange(256) / 255
_BGR_TO_BT709 = np.array(
    [[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]]
)
_ROOT_TO_GAMMA = np.round(255 * _SIGNAL ** (2 / 2.4)).astype(np.uint8)


def tone_map(image: np.ndarray, curve: int | None) -> np.ndarray:
    """8-bit BGR in BT.709. It is the same image unless `curve` is PQ or HLG."""
    if curve not in (PQ, HLG):
        return image
    light = cv2.transform(cv2.LUT(image, _light(curve)), _BGR_TO_BT709)
    root = cv2.sqrt(np.maximum(light, 0, out=light), light)  # far quicker than another power
    return cv2.LUT(cv2.convertScaleAbs(root, alpha=255), _ROOT_TO_GAMMA)


@cache
def _light(curve: int) -> np.ndarray:
    """For each 8-bit signal, its share of an ordinary screen's white."""
    light = (_pq_nits(_SIGNAL) if curve == PQ else _hlg_nits(_SIGNAL)) / _WHITE
    excess = np.maximum(light - _KNEE, 0)
    return (light - excess**2 / (excess + 1 - _KNEE)).astype(np.float32)


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    root = signal ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return 10_000 * ratio ** (16384 / 2610)


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1000 * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
