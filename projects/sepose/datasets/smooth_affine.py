"""A crop whose sharpness does not depend on where the box falls between pixels."""

import math

import cv2
import numpy as np
from mmpose.datasets.transforms import TopdownAffine
from mmpose.registry import TRANSFORMS
from mmpose.structures.bbox import get_udp_warp_matrix, get_warp_matrix

_BLUR = 0.4  # σ, in crop pixels, for a person who is much larger than the crop
_UNBLURRED_ZOOM = 2


@TRANSFORMS.register_module()
class SmoothTopdownAffine(TopdownAffine):
    """`TopdownAffine`, with the same arguments and keys, resampling by Lanczos's kernel.

    A box of over twice the crop's size is low-pass filtered first, so that noise does not alias.
    """

    def transform(self, results: dict) -> dict | None:
        image = results["img"]
        results = super().transform(results)
        results["img"] = smooth_crop(image, results, self.use_udp)
        return results


def smooth_crop(image: np.ndarray, results: dict, use_udp: bool) -> np.ndarray:
    """Resample the crop of `image` that a `TopdownAffine` has described in `results`."""
    size, centre, scale = results["input_size"], results["input_center"], results["input_scale"]
    rotation = results.get("bbox_rotation", [0.0])[0]
    matrix = (get_udp_warp_matrix if use_udp else get_warp_matrix)(centre, scale, rotation, size)
    zoom = float(scale[0] / size[0])
    if zoom > _UNBLURRED_ZOOM:
        sigma = _BLUR * math.sqrt(zoom**2 - _UNBLURRED_ZOOM**2)
        reach = (np.hypot(*scale) if rotation else scale) / 2 + 4 * sigma + 8
        last = np.array(image.shape[1::-1]) - 1
        low, high = (np.clip(centre + side * reach, 0, last).astype(int) for side in (-1, 1))
        halvings = int(math.log2(zoom / _UNBLURRED_ZOOM))
        step = 2**halvings
        low -= low % step  # so that the pyramid is fixed to the image, not to the box
        image = image[low[1] : high[1] + 1, low[0] : high[0] + 1]
        for _ in range(halvings):  # far cheaper than a wide blur
            image = cv2.pyrDown(image)
        variance = sigma**2 - (step**2 - 1) / 3  # each halving has blurred by one of its pixels
        image = cv2.GaussianBlur(image, (0, 0), math.sqrt(variance) / step)
        matrix = np.column_stack([matrix[:, :2] * step, matrix[:, 2] + matrix[:, :2] @ low])
    return cv2.warpAffine(image, matrix, size, flags=cv2.INTER_LANCZOS4)
