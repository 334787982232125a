"""The heatmap head of Google's BlazePose."""

from collections.abc import Sequence

import torch
from mmpose.registry import KEYPOINT_CODECS, MODELS
from torch import Tensor, nn
from torch.nn import functional as F

from sepose.models.blaze_net import depthwise, pointwise
from sepose.models.probability_head import ProbabilityHead


@MODELS.register_module()
class BlazeHead(ProbabilityHead):
    """Adds a backbone's levels from coarse to fine, into a probability map for each joint.

    What a map lacks of a whole unit is the chance that its joint is outside the picture.

    Args:
        out_channels: the number of joints.
        decoder: a `ChanceHeatmap`, as a rule.
        in_channels: those of each level that the backbone gives, finest first.
        channels: the head's width.
        absent_logit: what the cells compete with. A higher one doubts weak maps more.
    """

    def __init__(
        self,
        out_channels: int,
        decoder: dict,
        in_channels: Sequence[int] = (24, 32, 88, 864),
        channels: int = 48,
        absent_logit: float = 0,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.out_channels, self.decoder = out_channels, KEYPOINT_CODECS.build(decoder)
        self.absent_logit = absent_logit
        self.laterals = nn.ModuleList(
            nn.Sequential(depthwise(width), pointwise(width, channels)) for width in in_channels
        )
        self.upsample = nn.Upsample(scale_factor=2, mode="bilinear")
        self.classifier = nn.Conv2d(channels, out_channels, 1)
        self.to(memory_format=torch.channels_last)

    def merged(self, feats: Sequence[Tensor]) -> Tensor:
        """The sum of the levels, at the finest one's stride."""
        merged = self.laterals[-1](feats[-1])
        for level in reversed(range(len(feats) - 1)):
            merged = self.upsample(merged) + self.laterals[level](feats[level])
        return merged

    def logits(self, feats: Sequence[Tensor]) -> Tensor:
        """The last conv's maps, as the published network gives them."""
        return self.classifier(self.merged(feats))

    def _log_probabilities(self, feats: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        # The floor keeps the chances from being denormal numbers, on which a CPU is very slow.
        logits = (self.logits(feats).float().contiguous() - self.absent_logit).clamp(min=-40)
        # A softmax over the cells and one more outcome, "absent", whose logit is now 0.
        total = F.softplus(logits.flatten(2).logsumexp(-1))
        return logits - total[..., None, None], -total
