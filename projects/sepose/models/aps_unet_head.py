"""The decoder of an asymmetric U-Net with plain APS: the paper's APS baseline."""

from collections.abc import Sequence
from typing import Any

import torch
from mmpose.registry import MODELS
from torch import Tensor, nn

from sepose.errors import InputError
from sepose.models.ssp_head import SSPHead
from sepose.ops.circular import roll
from sepose.ops.polyphase import PhasedFeatures


@MODELS.register_module()
class APSUNetHead(SSPHead):
    """Joins an encoder level after each APS-U, and drops the phases that none undoes.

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
