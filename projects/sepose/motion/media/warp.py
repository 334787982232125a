"""Resampling a part of an image without aliasing."""

import math

import cv2
import numpy as np

_BLUR = 0.4  # σ, in crop pixels, for a person who is much larger than the crop
_UNBLURRED_ZOOM = 2


def smooth_warp(
    image: np.ndarray,
    matrix: np.ndarray,
    size: tuple[int, int],
    centre: np.ndarray,
    extent: np.ndarray,
    kernel: int = cv2.INTER_LANCZOS4,
    blur: float = 0,
) -> np.ndarray:
    """`cv2.warpAffine`, low-pass filtered first where it shrinks by more than half.

    `centre` and `extent` are those of the box, in the image, that `matrix` takes to `size`.
    `blur` is a σ, in the image's pixels, that is applied at any zoom.
    """
    zoom = float(extent[0] / size[0])
    if sigma := math.hypot(blur, _BLUR * math.sqrt(max(0, zoom**2 - _UNBLURRED_ZOOM**2))):
        reach = np.abs(cv2.invertAffineTransform(matrix)[:, :2]) @ size / 2 + 4 * sigma + 8
        last = np.array(image.shape[1::-1]) - 1
        low, high = (np.clip(centre + side * reach, 0, last).astype(int) for side in (-1, 1))
        halvings = int(math.log2(max(1, zoom / _UNBLURRED_ZOOM)))
        step = 2**halvings
        low -= low % step  # so that the pyramid is fixed to the image, not to the box
        image = image[low[1] : high[1] + 1, low[0] : high[0] + 1]
        for _ in range(halvings):  # far cheaper than a wide blur
            image = cv2.pyrDown(image)
        variance = sigma**2 - (step**2 - 1) / 3  # each halving has blurred by one of its pixels
        image = cv2.GaussianBlur(image, (0, 0), math.sqrt(variance) / step)
        matrix = np.column_stack([matrix[:, :2] * step, matrix[:, 2] + matrix[:, :2] @ low])
    return cv2.warpAffine(image, matrix, size, flags=kernel)
