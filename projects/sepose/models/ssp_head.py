"""The heatmap heads that undo the phases of an `APSResNet`."""

from collections.abc import Sequence
from typing import Any, get_args

import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.evaluation.functional import pose_pck_accuracy
from mmpose.models.heads import HeatmapHead
from mmpose.registry import MODELS
from mmpose.structures import PoseDataSample
from mmpose.utils.tensor_utils import to_numpy
from torch import Tensor, nn

from sepose.codecs.gdpe_heatmap import require_heatmap_size
from sepose.errors import InputError, require_choice
from sepose.models.phased_heatmaps import Leftover, PhasedHeatmaps
from sepose.nn import make_circular
from sepose.ops.circular import roll, subpixel_roll
from sepose.ops.polyphase import PhasedFeatures, phase_offset, subpixel_offset


@MODELS.register_module()
class SSPHead(PhasedHeatmaps, HeatmapHead):
    """MMPose's `HeatmapHead`, with the same parameters and key names, for `APSResNet`.

    Args:
        ssp: what to do with the phases that no transposed conv undoes. 'exact' adds them to the
            decoded coordinates, 'bilinear' shifts the maps by them, and 'none' drops them.
        **options: as for `HeatmapHead`.
    """

    def __init__(
        self, in_channels: int, out_channels: int, ssp: Leftover = "exact", **options: Any
    ) -> None:
        super().__init__(in_channels, out_channels, **options)
        require_choice("SSPHead's ssp", ssp, get_args(Leftover))
        self.ssp = ssp
        for layers in (self.deconv_layers, self.conv_layers, self.final_layer):
            make_circular(layers).to(memory_format=torch.channels_last)

    def forward(self, feats: Sequence[PhasedFeatures]) -> Tensor:
        """(B, K, h, w) heatmaps. Unless `ssp` is 'none', cell 0 lies at pixel 0 of the crop."""
        return self.at_origin(*self.sampled_maps(feats))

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
            maps = self.at_origin(maps, offset)
        losses = {"loss_kpt": self.loss_module(maps, targets, weights)}
        if (train_cfg or {}).get("compute_acc", True):
            accuracy = pose_pck_accuracy(to_numpy(maps), to_numpy(targets), to_numpy(weights) > 0)
            losses["acc_pose"] = maps.new_tensor(accuracy[1])
        return losses

    def predict(
        self, feats: Any, batch_data_samples: list[PoseDataSample], test_cfg: dict | None = None
    ) -> list[InstanceData] | tuple[list[InstanceData], list[PixelData]]:
        found, fields = self.predictions(feats, batch_data_samples, test_cfg or {})
        return found if fields is None else (found, fields)

    def sampled_maps(self, feats: Sequence[PhasedFeatures]) -> tuple[Tensor, Tensor]:
        if not isinstance(feats[-1], PhasedFeatures):
            raise InputError("SSPHead needs the phases of an APSResNet backbone, with no neck")
        phases = feats[-1].phases
        leftover = phases.shape[1] - len(self._transposed_convs())
        if leftover < 0:
            raise InputError("SSPHead has more transposed convs than the backbone has halvings")
        maps = self._upsampled_maps(feats)
        maps = maps.to(torch.promote_types(maps.dtype, torch.float32))
        offset = subpixel_offset(phases[:, :leftover]).to(maps.dtype)
        return maps, torch.zeros_like(offset) if self.ssp == "none" else offset

    def _upsampled_maps(self, feats: Sequence[PhasedFeatures]) -> Tensor:
        x, phases = feats[-1]
        maps = self.final_layer(self.conv_layers(self.deconv_layers(x)))
        # APS-U. Circular layers commute with rolls, so one roll of the maps serves every level.
        undone = phases[:, phases.shape[1] - len(self._transposed_convs()) :]
        return roll(maps, phase_offset(undone))

    def _transposed_convs(self) -> list[nn.ConvTranspose2d]:
        return [m for m in self.deconv_layers.modules() if isinstance(m, nn.ConvTranspose2d)]


@MODELS.register_module()
class APSUNetHead(SSPHead):
    """The paper's APS baseline: it joins an encoder level after each APS-U, and has no SSP.

    It starts by ignoring the encoder's levels, so a `HeatmapHead`'s weights carry over.

    Args:
        skip_channels: of the backbone's outputs before the last, finest first.
        **options: as for `HeatmapHead`.
    """

    def __init__(
        self, in_channels: int, out_channels: int, skip_channels: Sequence[int], **options: Any
    ) -> None:
        super().__init__(in_channels, out_channels, ssp="none", **options)
        widths = [layer.out_channels for layer in self._transposed_convs()]
        if len(widths) != len(skip_channels):
            raise InputError("APSUNetHead needs one of skip_channels for each transposed conv")
        self.joins = nn.ModuleList(
            nn.Conv2d(width + skip, width, 1, bias=False)
            for width, skip in zip(widths, reversed(skip_channels), strict=True)
        )

    def init_weights(self) -> None:
        super().init_weights()
        for weight in self.joins.parameters():
            nn.init.dirac_(weight)

    def _upsampled_maps(self, feats: Sequence[PhasedFeatures]) -> Tensor:
        if len(feats) != len(self.joins) + 1:
            raise InputError(f"APSUNetHead needs {len(self.joins) + 1} of the backbone's outputs")
        x, phases = feats[-1]
        for level, join in enumerate(self.joins, 1):
            conv, norm, activation = self.deconv_layers[3 * level - 3 : 3 * level]
            x = roll(activation(norm(conv(x))), phases[:, -level])
            x = join(torch.cat([x, feats[-1 - level].features], 1))
        return self.final_layer(self.conv_layers(x))
