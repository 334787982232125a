"""A heatmap head with fixed interpolation, where the stock one has transposed convs."""

from collections.abc import Sequence

from mmcv.cnn import ConvModule
from mmpose.registry import KEYPOINT_CODECS, MODELS
from torch import Tensor, nn
from torch.nn import functional as F

from sepose.errors import InputError
from sepose.models.probability_head import ProbabilityHead
from sepose.ops.devices import bicubic_enlarged


@MODELS.register_module()
class SteadyHead(ProbabilityHead):
    """Merges a backbone's levels from coarse to fine, into a probability map for each joint.

    Args:
        in_channels: those of each level that the backbone gives, finest first.
        out_channels: the number of joints.
        decoder: a `CentroidHeatmap`, as a rule.
        channels: the width of the head at each level, finest first.
        upsample: the heatmap's size over the finest level's.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        out_channels: int,
        decoder: dict,
        channels: Sequence[int] = (128, 192, 256),
        upsample: int = 2,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        if len(channels) != len(in_channels):
            raise InputError(
                f"SteadyHead needs a width in `channels` for each of its {len(in_channels)} levels"
            )
        self.decoder = KEYPOINT_CODECS.build(decoder)
        self.upsample = upsample
        self.laterals = nn.ModuleList(map(_conv, in_channels, channels, [1] * len(channels)))
        # Each narrows a coarser level to the next one's width, while the map is still small.
        self.mergers = nn.ModuleList(map(_conv, channels[1:], channels, [3] * len(channels)))
        self.refiner = _conv(channels[0], channels[0], 3)
        self.classifier = nn.Conv2d(channels[0], out_channels, 3, padding=1)

    def logits(self, feats: Sequence[Tensor]) -> Tensor:
        """The last conv's maps. What follows them needs float32, or the keypoints jitter."""
        if len(feats) != len(self.laterals):
            raise InputError(
                f"SteadyHead has {len(self.laterals)} in_channels, but the backbone gives "
                f"{len(feats)} levels. Set its out_indices"
            )
        merged = self.laterals[-1](feats[-1])
        for level in reversed(range(len(self.mergers))):
            coarse = F.interpolate(self.mergers[level](merged), scale_factor=2, mode="bilinear")
            merged = coarse + self.laterals[level](feats[level])
        return self.classifier(self.refiner(merged))

    def _log_probabilities(self, feats: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        logits = self.logits(feats).float()
        if self.upsample != 1:
            logits = bicubic_enlarged(logits, self.upsample)
        return logits.flatten(2).log_softmax(-1).view_as(logits), logits.new_zeros(())


def _conv(in_channels: int, out_channels: int, size: int) -> nn.Module:
    return ConvModule(in_channels, out_channels, size, padding=size // 2, norm_cfg={"type": "BN"})
