"""The branch of Google's BlazePose that sums up a crop in one vector."""

from collections.abc import Sequence

from torch import Tensor, nn

from sepose.errors import require_choice
from sepose.models.blaze_net import depthwise, pointwise

CHANNELS = 288
# The channels and blocks of each stage. The last two follow the backbone's coarsest level.
_STAGES = {
    "full": ((CHANNELS, 4), (CHANNELS, 5)),
    "heavy": ((96, 6), (192, 7), (CHANNELS, 7), (CHANNELS, 7), (CHANNELS, 7)),
}


class BlazeBlock(nn.Module):
    """A separable conv, added to its input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix, self.project = depthwise(channels), nn.Conv2d(channels, channels, 1)
        self.activation = nn.ReLU6(inplace=True)

    def forward(self, maps: Tensor) -> Tensor:
        return self.activation(maps + self.project(self.mix(maps)))


class HalvingBlock(nn.Module):
    """A strided `BlazeBlock`, whose shortcut is pooled, and widened by channels of zeros."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.pad = nn.ZeroPad2d((0, 1, 0, 1))  # as TensorFlow pads
        conv = nn.Conv2d(in_channels, in_channels, 3, 2, groups=in_channels)
        self.mix = nn.Sequential(conv, nn.ReLU6(inplace=True))
        self.project, self.pool = nn.Conv2d(in_channels, out_channels, 1), nn.MaxPool2d(2)
        gained = out_channels - in_channels
        self.widen = nn.ConstantPad3d((0, 0, 0, 0, 0, gained), 0) if gained else nn.Identity()
        self.activation = nn.ReLU6(inplace=True)

    def forward(self, maps: Tensor) -> Tensor:
        return self.activation(self.widen(self.pool(maps)) + self.project(self.mix(self.pad(maps))))


class BlazeRegressor(nn.Module):
    """From a `BlazeNet`'s levels to `CHANNELS` maps of 2×2.

    The 'full' size reads only the coarsest level. The 'heavy' one starts from the heatmap head's
    merged maps, and takes in each level on its way down.
    """

    def __init__(self, size: str, in_channels: Sequence[int], merged_channels: int) -> None:
        super().__init__()
        require_choice("BlazePoseHead's size", size, _STAGES)
        stages = _STAGES[size]
        widths = [channels for channels, _ in stages[:-2]] or [CHANNELS]
        self.laterals = nn.ModuleList(
            nn.Sequential(depthwise(level), pointwise(level, width))
            for level, width in zip(in_channels[-len(widths) :], widths, strict=True)
        )
        self.stages, width = nn.ModuleList(), merged_channels if len(stages) > 2 else CHANNELS
        for channels, count in stages:
            blocks = (BlazeBlock(channels) for _ in range(count))
            self.stages.append(nn.Sequential(HalvingBlock(width, channels), *blocks))
            width = channels

    def forward(self, levels: Sequence[Tensor], merged: Tensor) -> Tensor:
        *descent, last_but_one, last = self.stages
        maps = merged if descent else self.laterals[0](levels[-1])
        for stage, lateral, level in zip(descent, self.laterals, levels[1:], strict=False):
            maps = stage(maps) + lateral(level)
        return last(last_but_one(maps))
