"""Crops that depend less than MMPose's on exactly where their box falls."""

import math

import numpy as np
from mmpose.datasets.transforms import TopdownAffine
from mmpose.registry import TRANSFORMS
from mmpose.structures.bbox import get_udp_warp_matrix, get_warp_matrix

from sepose.errors import InputError
from sepose.motion.media.locking import BLUR, ZOOM_STEP, locked_centre, locked_zoom, usual_period
from sepose.motion.media.warp import smooth_warp

_LEAST_ZOOM = 1e-6  # keeps the logarithm of an empty box finite


@TRANSFORMS.register_module()
class SmoothTopdownAffine(TopdownAffine):
    """`TopdownAffine`, with the same arguments and keys, resampling by Lanczos's kernel.

    A box of over twice the crop's size is low-pass filtered first, so that noise does not alias.
    """

    smooth, blur = True, 0.0

    def transform(self, results: dict) -> dict | None:
        image = results["img"]
        results = super().transform(results)
        if self.smooth:
            size, centre, scale = (results[f"input_{key}"] for key in ("size", "center", "scale"))
            turn = results.get("bbox_rotation", [0.0])[0]
            warp = get_udp_warp_matrix if self.use_udp else get_warp_matrix
            matrix = warp(centre, scale, turn, size)
            blur = self.blur if scale[0] < size[0] else 0
            results["img"] = smooth_warp(image, matrix, size, centre, scale, blur=blur)
        return results

    def _crop_at(self, results: dict, centre: np.ndarray, scale: np.ndarray) -> dict | None:
        results["bbox_center"] = centre.reshape(1, 2).astype(np.float32)
        results["bbox_scale"] = scale.reshape(1, 2).astype(np.float32)
        return SmoothTopdownAffine.transform(self, results)


@TRANSFORMS.register_module()
class LockedTopdownAffine(SmoothTopdownAffine):
    """A crop that travels with the picture, and stays the same while its box only wobbles.

    It has the keys of `TopdownAffine`, and also modifies `bbox_center`. The labelled `bbox` is
    left alone.

    Args:
        period: the spacing, in crop pixels, of the places that the crop can take. Make it a
            multiple of the network's stride. By default, about an eighth of the crop.
        zoom_step: the ratio between neighbouring sizes.
        blur: the σ, in image pixels, by which a picture that the crop enlarges is softened.
    """

    def __init__(
        self,
        input_size: tuple[int, int],
        use_udp: bool = False,
        period: float | None = None,
        zoom_step: float = ZOOM_STEP,
        blur: float = BLUR,
    ) -> None:
        super().__init__(input_size, use_udp)
        self.period = usual_period(input_size) if period is None else period
        if not (2 <= self.period <= min(input_size) / 2 and 1 < zoom_step <= 2 and 0 <= blur <= 8):
            raise InputError(
                "LockedTopdownAffine needs a period from 2 to half the crop, a zoom_step above 1 "
                f"and up to 2, and a blur from 0 to 8, not {self.period}, {zoom_step} and {blur}"
            )
        self.zoom_step, self.blur = zoom_step, blur

    def transform(self, results: dict) -> dict | None:
        size = np.array(self.input_size)
        zoom = locked_zoom(float((results["bbox_scale"] / size).max()), self.zoom_step)
        centre = locked_centre(
            results["img"], results["bbox_center"][0], size * zoom, self.period * zoom
        )
        # OpenCV resamples in steps of 1/32 pixel, and a finer centre would only add noise.
        return self._crop_at(results, np.round(centre * 32) / 32, size * zoom)


@TRANSFORMS.register_module()
class SnappedTopdownAffine(SmoothTopdownAffine):
    """`TopdownAffine`, after moving the box to the nearest place on a lattice fixed to the image.

    That shakes a person who moves, which `LockedTopdownAffine` does not. It has the same keys.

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
        return self._crop_at(results, np.round(results["bbox_center"] / spacing) * spacing, scale)
