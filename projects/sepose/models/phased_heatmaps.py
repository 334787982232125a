"""Keypoints from heatmaps that lie on the lattice which APS chose.

Take a stride of 4, a joint at pixel 43, and five x phases of 1, 0, 1, 1, 0. Three upsamplings undo
the last three. The first two leave 1 + 2·0 = 1 pixel over, so the peak is at cell 10.5, and
decoding gives 4 · 10.5 + 1 = 43. Roll the crop by a pixel: the phases become 0, 1, 1, 1, 0, the map
is the same, 2 pixels are left over, and the answer is 44.
"""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.codecs import UDPHeatmap
from mmpose.structures import PoseDataSample
from torch import Tensor

from sepose.codecs.gdpe_heatmap import require_heatmap_size
from sepose.errors import InputError
from sepose.ops.circular import centre_peaks, plausible_copies, subpixel_roll

Leftover = Literal["exact", "bilinear", "none"]


class PhasedHeatmaps:
    """The prediction that `SSPHead` and `APSPoseEstimator` share.

    Attributes:
        ssp: what becomes of the phases that no upsampling undoes, as for `SSPHead`.
        wrap: whether the maps' opposite edges meet.
    """

    decoder: Any
    decode: Callable[[Tensor], list[InstanceData]]
    ssp: Leftover
    wrap = True

    def sampled_maps(self, source: Any) -> tuple[Tensor, Tensor]:
        """(B, K, h, w) heatmaps on the lattice that APS chose, and its (B, 2) offset in cells."""
        raise NotImplementedError

    def predictions(
        self, source: Any, samples: list[PoseDataSample], test_cfg: dict
    ) -> tuple[list[InstanceData], list[PixelData] | None]:
        """Keypoints in crop pixels, and the heatmaps if `test_cfg` asks for them."""
        maps, offset = self.predicted_maps(source, samples, test_cfg)
        centred, shift = self.centred(maps.detach())
        found = self.decode(centred.contiguous())
        keypoints = np.concatenate([person.keypoints for person in found])
        scores = np.concatenate([person.keypoint_scores for person in found])
        cells = (offset[:, None] - shift).cpu()
        placed = self.placed(torch.tensor(keypoints).double(), torch.tensor(scores), cells)
        for person, *pose in zip(found, *(p.float().numpy()[:, None] for p in placed), strict=True):
            person.keypoints, person.keypoint_scores = pose
        if not test_cfg.get("output_heatmaps", False):
            return found, None
        return found, [PixelData(heatmaps=m) for m in self.at_origin(maps, offset).detach()]

    def predicted_maps(
        self, source: Any, samples: list[PoseDataSample], test_cfg: dict
    ) -> tuple[Tensor, Tensor]:
        """The maps that are decoded and their offset. A flip test takes a pair as `source`.

        That test is unbiased, so `shift_heatmap` is not read.
        """
        if self.decoder is None:
            raise InputError(f"{type(self).__name__} needs a `decoder` to predict keypoints")
        flip_test = test_cfg.get("flip_test", False)
        maps, offset = self.sampled_maps(source[0] if flip_test else source)
        require_heatmap_size(maps, self.decoder.heatmap_size)
        if flip_test:
            flip_indices = samples[0].metainfo["flip_indices"]
            maps = (maps + self._unflipped(source[1], offset)[:, flip_indices]) / 2
        if self.ssp == "bilinear":
            maps, offset = self.at_origin(maps, offset), torch.zeros_like(offset)
        return maps, offset

    def centred(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """Maps that any codec decodes as if they wrapped, and the (B, K, 2) cells they moved."""
        return centre_peaks(maps) if self.wrap else (maps, maps.new_zeros(1, 1, 2))

    def placed(self, keypoints: Tensor, scores: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        """Decoded keypoints, moved by `cells` and each on its own side of the seam, and scores."""
        cell_size = keypoints.new_tensor(self._decoded_cell_size())
        moved = keypoints + cells * cell_size
        period = cell_size * keypoints.new_tensor(self.decoder.heatmap_size)
        return plausible_copies(moved, scores, period) if self.wrap else moved, scores

    def at_origin(self, maps: Tensor, offset: Tensor) -> Tensor:
        """SSP: the maps, resampled on the codec's own lattice."""
        if self.ssp == "none":
            return maps
        return subpixel_roll(maps, offset, "bilinear" if self.ssp == "bilinear" else "cubic")

    def _unflipped(self, mirrored_source: Any, lattice: Tensor) -> Tensor:
        """The maps of the mirrored crop, mirrored back and resampled at the offset `lattice`."""
        maps, offset = self.sampled_maps(mirrored_source)
        inset = float(getattr(self.decoder, "first_cell", [0])[0])
        last = (self.decoder.input_size[0] - 1 - 2 * inset) / float(self.decoder.scale_factor[0])
        beyond_last_cell = last - (maps.shape[-1] - 1)
        mirrored = torch.stack([beyond_last_cell - offset[:, 0], offset[:, 1]], 1)
        return subpixel_roll(maps.flip(-1), mirrored - lattice, "cubic")

    def _decoded_cell_size(self) -> np.ndarray:
        if hasattr(self.decoder, "decoded_cell_size"):
            return self.decoder.decoded_cell_size
        if isinstance(self.decoder, UDPHeatmap):
            return np.array(self.decoder.input_size) / (np.array(self.decoder.heatmap_size) - 1)
        return self.decoder.scale_factor


def phased_part(model: Any) -> PhasedHeatmaps | None:
    """The pose estimator or its head, if either reads APS's phases."""
    return next((part for part in (model, model.head) if isinstance(part, PhasedHeatmaps)), None)
