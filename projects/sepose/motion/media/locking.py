"""Locking a crop to the picture, so that a model sees the same pixels wherever its box falls.

This is adaptive polyphase sampling with a continuous phase, applied once, to the crop. The picture
holds a faint wave of any period, whose crests travel with it. The crop is centred on the nearest.
"""

import math

import cv2
import numpy as np

ZOOM_STEP = 1.35  # between neighbouring sizes of crop
# σ, in image pixels, for a crop that enlarges them. Their own grid would show through it, and that
# does not travel with the picture. A crop that does not enlarge them needs the detail.
BLUR = 0.6

_ROOM = 1.05  # the mean size over the box's, since a locked crop is off its centre
_LEAST_ZOOM = 1e-3  # keeps the logarithm of an empty box finite
_SAMPLES = 8  # pixels in a period, at least, once the picture has been reduced to find the wave
_STEPS, _SETTLED = 20, 2e-5  # of a period


def usual_period(size: tuple[int, int]) -> int:
    """The power of 2 nearest an eighth of the crop, which a CNN's strides divide at full size."""
    return 2 ** max(1, round(math.log2(max(size) / 8)))


def locked_zoom(zoom: float, step: float = ZOOM_STEP) -> float:
    """The power of `step` that stands for `zoom`, the image pixels in a pixel of the crop."""
    return step ** round(math.log(max(zoom, _LEAST_ZOOM) * _ROOM, step))


def locked_centre(
    image: np.ndarray, centre: np.ndarray, extent: np.ndarray, period: float
) -> np.ndarray:
    """The (x, y) crest near `centre` of the wave of `period` pixels, in a box of that `extent`.

    Beyond the image is black, as it is in the crop. A box that is all black stays where it is.
    """
    grey, places = _reduced(image, centre, extent / 2 + 2 * period, period)
    centre = np.array(centre, float)
    for _ in range(_STEPS if grey.size else 0):
        x, y = (place - middle for place, middle in zip(places, centre, strict=True))
        across, down = (
            np.cos(np.pi * np.clip(offsets / side, -0.5, 0.5), dtype=np.float32) ** 2
            for offsets, side in zip((x, y), extent, strict=True)
        )
        waves = [
            profile @ np.exp(2j * np.pi * offsets / period)
            for profile, offsets in ((down @ grey * across, x), (grey @ across * down, y))
        ]
        turns = np.angle(waves) / (2 * np.pi)
        centre += turns * period  # this moves the window too, so the phase must be found again
        if np.abs(turns).max() < _SETTLED:
            break
    return centre


def _reduced(
    image: np.ndarray, centre: np.ndarray, reach: np.ndarray, period: float
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The grey picture round `centre`, and the image's x of each column and y of each row."""
    halvings = max(0, int(math.log2(period / _SAMPLES)))
    step, size = 2**halvings, image.shape[1::-1]
    low, high = (np.clip(centre + side * reach, 0, size).astype(int) for side in (-1, 1))
    low -= low % step  # so that the pyramid is fixed to the image, not to the box
    part = image[low[1] : high[1], low[0] : high[0]]
    if not part.size:
        return np.empty((0, 0)), []
    grey = part.reshape(*part.shape[:2], -1)[..., :3]
    grey = cv2.cvtColor(grey, cv2.COLOR_BGR2GRAY) if grey.shape[2] == 3 else grey[..., 0]
    rim, grey = 2 * step, grey.astype(np.float32)
    grey = cv2.copyMakeBorder(grey, rim, rim, rim, rim, cv2.BORDER_CONSTANT)
    for _ in range(halvings):
        grey = cv2.pyrDown(grey)
    counts = grey.shape[::-1]
    return grey, [start + step * np.arange(n) for start, n in zip(low - rim, counts, strict=True)]
