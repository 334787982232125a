"""The unbiased Gaussian codec."""

from typing import Literal, get_args

import numpy as np
import torch
from mmpose.codecs.base import BaseKeypointCodec
from mmpose.registry import KEYPOINT_CODECS
from torch import Tensor

from sepose.errors import InputError, require_choice
from sepose.ops.gaussian import Solver, draw_gaussians, fit_gaussians

Lattice = Literal["stride", "corners"]


@KEYPOINT_CODECS.register_module()
class GDPEHeatmap(BaseKeypointCodec):
    """Encodes a keypoint as a Gaussian at its exact position, and decodes by fitting one.

    On ideal Gaussians with σ from 1 to 3, it errs by under 0.01 crop pixels, or 0.1 at the border.
    A flat or broken map gives a score of 0.

    Args:
        input_size: the crop's (width, height).
        heatmap_size: the map's (width, height).
        sigma: the Gaussian's width, in cells.
        lattice: 'stride' puts cells W/w pixels apart, as the network does. 'corners' is the
            paper's equation 11, (W−1)/(w−1).
        solver: 'least_squares' leaves height and width free. 'newton' solves equation 9.
        wrap: whether the map's opposite edges meet, as they do for `SSPHead`.
        use_udp: set it as in the pipeline's `TopdownAffine`.
        radius: the cells on each side of the highest one that the fit uses. By default, σ for
            'least_squares', and for 'newton' 3σ, which is the whole Gaussian.
        tolerance: 'newton' stops at a step of under this many cells, as in equation 10, or after
            20 steps. By default, it takes five.
    """

    label_mapping_table = {"keypoint_weights": "keypoint_weights"}
    field_mapping_table = {"heatmaps": "heatmaps"}

    def __init__(
        self,
        input_size: tuple[int, int],
        heatmap_size: tuple[int, int],
        sigma: float,
        lattice: Lattice = "stride",
        solver: Solver = "least_squares",
        wrap: bool = False,
        use_udp: bool = False,
        radius: int | None = None,
        tolerance: float | None = None,
    ) -> None:
        super().__init__()
        require_choice("GDPEHeatmap's lattice", lattice, get_args(Lattice))
        require_choice("GDPEHeatmap's solver", solver, get_args(Solver))
        if sigma <= 0 or min(heatmap_size) < 3:
            raise InputError(
                "GDPEHeatmap needs a positive sigma and a map of at least 3×3, "
                f"not sigma={sigma} and heatmap_size={heatmap_size}"
            )
        if radius is not None and (not isinstance(radius, int) or radius < 1):
            raise InputError(f"GDPEHeatmap's radius is a whole number of 1 or more, not {radius}")
        if tolerance is not None and (solver != "newton" or not tolerance > 0):
            raise InputError("GDPEHeatmap's tolerance must be positive, and needs solver='newton'")
        self.input_size = input_size
        self.heatmap_size = heatmap_size
        self.sigma = sigma
        self.solver, self.radius, self.tolerance = solver, radius, tolerance
        self.wrap = wrap
        self.use_udp = use_udp
        pixels, cells = np.array(input_size), np.array(heatmap_size)
        self.scale_factor = pixels / cells if lattice == "stride" else (pixels - 1) / (cells - 1)
        # MMPose maps back to the image as if the crop spanned W pixels; UDP's spans W − 1.
        self.decoded_cell_size = self.scale_factor * (pixels / (pixels - 1) if use_udp else 1)

    def encode(
        self, keypoints: np.ndarray, keypoints_visible: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        """Draw (N, K, 2) crop pixels as (K, h, w) `heatmaps`, with (N, K) `keypoint_weights`.

        A joint has weight 0 if it is unlabelled or off the map: by over 3σ or, with `wrap`, at all.
        """
        if keypoints_visible is None:
            keypoints_visible = np.ones(keypoints.shape[:2])
        centres, size = keypoints[..., :2] / self.scale_factor, np.array(self.heatmap_size)
        reach = 0 if self.wrap else 3 * self.sigma
        on_map = ((centres >= -reach) & (centres < size + reach)).all(-1)
        weights = (keypoints_visible * on_map).astype(np.float32)
        drawn = weights >= 0.5
        centres = np.where(drawn[..., None], centres, 0).astype(np.float32)
        maps = draw_gaussians(torch.from_numpy(centres), self.heatmap_size, self.sigma, self.wrap)
        heatmaps = (maps.numpy() * drawn[..., None, None]).max(0)
        return {"heatmaps": heatmaps, "keypoint_weights": weights}

    def decode(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(K, h, w) maps to (1, K, 2) crop pixels and (1, K) scores."""
        keypoints, scores = self.batch_decode(torch.from_numpy(encoded.copy())[None])
        return keypoints[0], scores[0]

    def batch_decode(self, batch_encoded: Tensor) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """`decode` for each of (B, K, h, w) maps, fitted on the device that holds them."""
        keypoints, scores = (part.float().cpu() for part in self.locate(batch_encoded.detach()))
        return list(keypoints[:, None].numpy()), list(scores[:, None].numpy())

    def locate(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """(B, K, 2) keypoints and (B, K) scores, in torch alone, so that they can be exported."""
        require_heatmap_size(maps, self.heatmap_size)
        centres, scores = fit_gaussians(
            maps, self.sigma, self.solver, self.wrap, self.radius, self.tolerance
        )
        return centres * centres.new_tensor(self.decoded_cell_size), scores


def require_heatmap_size(maps: Tensor, heatmap_size: tuple[int, int]) -> None:
    """Refuse maps of another size than the codec's, which would decode to the wrong scale."""
    actual = (maps.shape[-1], maps.shape[-2])
    if actual != tuple(heatmap_size):
        raise InputError(
            f"the head makes {actual[0]}×{actual[1]} heatmaps, but the codec's heatmap_size is "
            f"{heatmap_size[0]}×{heatmap_size[1]}"
        )
