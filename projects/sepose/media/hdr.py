"""HDR pictures as an ordinary screen shows them, which is all that a pose model has seen.

FFmpeg's own mapping takes seconds to set up for each pass over a clip, so this one is a small
table that Pillow applies. Its curves are those of ITU-R BT.2100.
"""

from functools import cache

import numpy as np
from PIL import Image, ImageFilter

PQ, HLG = 16, 18  # codes for transfer curves, as FFmpeg and HEIF share them
_WHITE = 203  # nits
_KNEE = 0.75  # the share of white above which highlights are squeezed
_STEPS = 52
_LUMA = (0.2627, 0.6780, 0.0593)
_TO_BT709 = ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187))


def tone_map(image: np.ndarray, curve: int | None) -> np.ndarray:
    """8-bit BGR in BT.709. It is the same image unless `curve` is PQ or HLG."""
    if curve not in (PQ, HLG):
        return image
    return np.array(Image.fromarray(image).filter(_table(curve)))


@cache
def _table(curve: int) -> ImageFilter.Color3DLUT:
    # Pillow's tables count fastest in an image's first channel, which is blue.
    signal = np.moveaxis(np.indices((_STEPS,) * 3), 0, -1) / (_STEPS - 1)
    nits = _pq_nits(signal) if curve == PQ else _hlg_nits(signal)
    light = np.maximum(nits @ np.transpose(_TO_BT709) / _WHITE, 0)
    excess = np.maximum(light - _KNEE, 0)
    light -= excess**2 / (excess + 1 - _KNEE)
    return ImageFilter.Color3DLUT(_STEPS, (light[..., ::-1] ** (1 / 2.4)).astype(np.float32))


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    root = signal ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return 10_000 * ratio ** (16384 / 2610)


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, upper)
    return 1000 * scene * (scene @ _LUMA)[..., None] ** 0.2
