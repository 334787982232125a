"""The heatmap head that undoes APS, and accounts for the phase that upsampling leaves over.

Take a stride of 4, a joint at pixel 43, and five x phases of 1, 0, 1, 1, 0. Three transposed convs
undo the last three. The first two leave 1 + 2·0 = 1 pixel over, so the peak is at cell 10.5, and
decoding gives 4 · 10.5 + 1 = 43. Roll the crop by a pixel: the phases become 0, 1, 1, 1, 0, the map
is the same, 2 pixels are left over, and the answer is 44.
"""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np
import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.codecs import UDPHeatmap
from mmpose.evaluation.functional import pose_pck_accuracy
from mmpose.models.heads import HeatmapHead
from mmpose.registry import MODELS
from mmpose.structures import PoseDataSample
from mmpose.utils.tensor_utils import to_numpy
from torch import Tensor, nn

from sepose.codecs.gdpe_heatmap import require_heatmap_size
from sepose.errors import InputError, require_choice
from sepose.ops.circular import centre_peaks, make_circular, roll, subpixel_roll
from sepose.ops.polyphase import PhasedFeatures, phase_offset
from sepose.ops.seam import plausible_copies

SSP = Literal["exact", "bilinear", "none"]


@MODELS.register_module()
class SSPHead(HeatmapHead):
    """MMPose's `HeatmapHead`, with the same parameters and key names, for `APSResNet`.

    Args:
        ssp: what to do with the phases that no transposed conv undoes. 'exact' adds them to the
            decoded coordinates, 'bilinear' shifts the maps by them, and 'none' drops them.
        **options: as for `HeatmapHead`.
    """

    def __init__(
        self, in_channels: int, out_channels: int, ssp: SSP = "exact", **options: Any
    ) -> None:
        super().__init__(in_channels, out_channels, **options)
        require_choice("SSPHead's ssp", ssp, get_args(SSP))
        self.ssp = ssp
        make_circular(self)

    def forward(self, feats: Sequence[PhasedFeatures]) -> Tensor:
        """(B, K, h, w) heatmaps. Unless `ssp` is 'none', cell 0 lies at pixel 0 of the crop."""
        return self._at_origin(*self.sampled_maps(feats))

    def loss(
        self,
        feats: Sequence[PhasedFeatures],
        batch_data_samples: list[PoseDataSample],
        train_cfg: dict | None = None,
    ) -> dict[str, Tensor]:
        maps, offset = self.sampled_maps(feats)
        targets = torch.stack([sample.gt_fields.heatmaps for sample in batch_data_samples])
        weights = torch.cat([s.gt_instance_labels.keypoint_weights for s in batch_data_samples])
        require_heatmap_size(maps, (targets.shape[-1], targets.shape[-2]))
        if self.ssp == "exact":
            targets = subpixel_roll(targets, -offset, "cubic")
        else:
            maps = self._at_origin(maps, offset)
        losses = {"loss_kpt": self.loss_module(maps, targets, weights)}
        if (train_cfg or {}).get("compute_acc", True):
            accuracy = pose_pck_accuracy(to_numpy(maps), to_numpy(targets), to_numpy(weights) > 0)
            losses["acc_pose"] = maps.new_tensor(accuracy[1])
        return losses

    def predict(
        self, feats: Any, batch_data_samples: list[PoseDataSample], test_cfg: dict | None = None
    ) -> list[InstanceData] | tuple[list[InstanceData], list[PixelData]]:
        """Keypoints in crop pixels. Flip test is unbiased, so `shift_heatmap` is not read."""
        test_cfg = test_cfg or {}
        maps, offset = self.predicted_maps(feats, batch_data_samples, test_cfg)
        predictions = self._decode_wrapped(maps, offset)
        if not test_cfg.get("output_heatmaps", False):
            return predictions
        return predictions, [PixelData(heatmaps=m) for m in self._at_origin(maps, offset).detach()]

    def predicted_maps(
        self, feats: Any, batch_data_samples: list[PoseDataSample], test_cfg: dict
    ) -> tuple[Tensor, Tensor]:
        """The maps that are decoded, after any flip test, and their (B, 2) offset in cells."""
        if self.decoder is None:
            raise InputError("SSPHead needs a `decoder` to predict keypoints")
        flip_test = test_cfg.get("flip_test", False)
        maps, offset = self.sampled_maps(feats[0] if flip_test else feats)
        require_heatmap_size(maps, self.decoder.heatmap_size)
        if flip_test:
            flip_indices = batch_data_samples[0].metainfo["flip_indices"]
            maps = (maps + self._unflipped(feats[1], offset)[:, flip_indices]) / 2
        if self.ssp == "bilinear":
            maps, offset = self._at_origin(maps, offset), torch.zeros_like(offset)
        return maps, offset

    def unwrapped(self, keypoints: Tensor, scores: Tensor, cells: Tensor) -> Tensor:
        """(B, K, 2) decoded keypoints, moved by `cells`, each on its own side of the seam."""
        cell_size = keypoints.new_tensor(self._decoded_cell_size())
        period = cell_size * keypoints.new_tensor(self.decoder.heatmap_size)
        return plausible_copies(keypoints + cells * cell_size, scores, period)

    def sampled_maps(self, feats: Sequence[PhasedFeatures]) -> tuple[Tensor, Tensor]:
        """Heatmaps on the lattice that APS chose, and its (B, 2) offset in cells."""
        if not isinstance(feats[-1], PhasedFeatures):
            raise InputError("SSPHead needs the phases of an APSResNet backbone, with no neck")
        phases = feats[-1].phases
        leftover = phases.shape[1] - len(self._transposed_convs())
        if leftover < 0:
            raise InputError("SSPHead has more transposed convs than the backbone has halvings")
        maps = self._upsampled_maps(feats)
        maps = maps.to(torch.promote_types(maps.dtype, torch.float32))
        offset = phase_offset(phases[:, :leftover]).to(maps.dtype) / 2**leftover
        return maps, torch.zeros_like(offset) if self.ssp == "none" else offset

    def _upsampled_maps(self, feats: Sequence[PhasedFeatures]) -> Tensor:
        x, phases = feats[-1]
        maps = self.final_layer(self.conv_layers(self.deconv_layers(x)))
        # APS-U. Circular layers commute with rolls, so one roll of the maps serves every level.
        undone = phases[:, phases.shape[1] - len(self._transposed_convs()) :]
        return roll(maps, phase_offset(undone))

    def _transposed_convs(self) -> list[nn.ConvTranspose2d]:
        return [m for m in self.deconv_layers.modules() if isinstance(m, nn.ConvTranspose2d)]

    def _at_origin(self, maps: Tensor, offset: Tensor) -> Tensor:
        if self.ssp == "none":
            return maps
        return subpixel_roll(maps, offset, "bilinear" if self.ssp == "bilinear" else "cubic")

    def _unflipped(self, flipped_feats: Sequence[PhasedFeatures], lattice: Tensor) -> Tensor:
        """The maps of the mirrored crop, mirrored back and resampled at the offset `lattice`."""
        maps, offset = self.sampled_maps(flipped_feats)
        last_pixel = (self.decoder.input_size[0] - 1) / float(self.decoder.scale_factor[0])
        beyond_last_cell = last_pixel - (maps.shape[-1] - 1)
        mirrored = torch.stack([beyond_last_cell - offset[:, 0], offset[:, 1]], 1)
        return subpixel_roll(maps.flip(-1), mirrored - lattice, "cubic")

    def _decode_wrapped(self, maps: Tensor, offset: Tensor) -> list[InstanceData]:
        # With the peak in the middle, any heatmap codec decodes as if its map wrapped.
        centred, shift = centre_peaks(maps.detach())
        predictions = self.decode(centred.contiguous())
        keypoints = np.concatenate([prediction.keypoints for prediction in predictions])
        scores = np.concatenate([prediction.keypoint_scores for prediction in predictions])
        cells = (offset[:, None] - shift).cpu()
        moved = self.unwrapped(torch.tensor(keypoints).double(), torch.tensor(scores), cells)
        for prediction, person in zip(predictions, moved.float().numpy(), strict=True):
            prediction.keypoints = person[None]
        return predictions

    def _decoded_cell_size(self) -> np.ndarray:
        if hasattr(self.decoder, "decoded_cell_size"):
            return self.decoder.decoded_cell_size
        if isinstance(self.decoder, UDPHeatmap):
            return np.array(self.decoder.input_size) / (np.array(self.decoder.heatmap_size) - 1)
        return self.decoder.scale_factor
