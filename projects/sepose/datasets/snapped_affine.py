"""A crop that stays the same while its box only wobbles."""

import math

import numpy as np
from mmpose.datasets.transforms import TopdownAffine
from mmpose.registry import TRANSFORMS

from sepose.datasets.smooth_affine import smooth_crop
from sepose.errors import InputError

_LEAST_ZOOM = 1e-6  # keeps the logarithm of an empty box finite


@TRANSFORMS.register_module()
class SnappedTopdownAffine(TopdownAffine):
    """`TopdownAffine`, after moving the box to the nearest place on a lattice fixed to the image.

    It has the same keys, and also modifies `bbox_center`. The labelled `bbox` is left alone.

    Args:
        step: the spacing of the centres, as a share of the crop's longer side.
        zoom_step: the ratio between neighbouring sizes.
        smooth: resample as `SmoothTopdownAffine` does.
    """

    def __init__(
        self,
        input_size: tuple[int, int],
        use_udp: bool = False,
        step: float = 0.0625,
        zoom_step: float = 1.15,
        smooth: bool = False,
    ) -> None:
        super().__init__(input_size, use_udp)
        if not (0 < step <= 0.5 and 1 < zoom_step <= 2):
            raise InputError(
                "SnappedTopdownAffine needs a step above 0 and up to 0.5, and a zoom_step above 1 "
                f"and up to 2, not step={step} and zoom_step={zoom_step}"
            )
        self.step, self.zoom_step, self.smooth = step, zoom_step, smooth

    def transform(self, results: dict) -> dict | None:
        size = np.array(self.input_size)
        zoom = max(float((results["bbox_scale"] / size).max()), _LEAST_ZOOM)
        scale = size * self.zoom_step ** round(math.log(zoom, self.zoom_step))
        # A whole number of crop pixels, so that neighbouring crops hold the very same values.
        spacing = max(1, round(self.step * size.max())) * scale / (size - self.use_udp)
        centre = np.round(results["bbox_center"] / spacing) * spacing
        results["bbox_center"] = centre.astype(np.float32)
        results["bbox_scale"] = scale[None].astype(np.float32)
        image = results["img"]
        results = super().transform(results)
        if self.smooth:
            results["img"] = smooth_crop(image, results, self.use_udp)
        return results
