"""A crop whose sharpness does not depend on where the box falls between pixels."""

import numpy as np
from mmpose.datasets.transforms import TopdownAffine
from mmpose.registry import TRANSFORMS
from mmpose.structures.bbox import get_udp_warp_matrix, get_warp_matrix

from sepose.motion.media.warp import smooth_warp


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
    return smooth_warp(image, matrix, size, centre, scale)
