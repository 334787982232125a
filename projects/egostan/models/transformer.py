"""The transformer that turns the feature maps of several frames into one."""

from typing import Literal, cast, get_args

import torch
from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F

from sepose.errors import InputError, require_choice

Readout = Literal["fmt", "slice", "avg"]
_ALL = slice(None)


class _Block(nn.Module):
    """Pre-norm attention and MLP. torch's own layer cannot have heads wider than its tokens."""

    def __init__(
        self, width: int, heads: int, head_width: int, mlp_width: int, dropout: float
    ) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * heads * head_width, bias=False)
        self.output = nn.Sequential(nn.Linear(heads * head_width, width), nn.Dropout(dropout))
        self.mlp = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, mlp_width),
            nn.GELU(),
            nn.Dropout(dropout),
            nn.Linear(mlp_width, width),
            nn.Dropout(dropout),
        )

    def forward(self, tokens: Tensor, kept: slice = _ALL) -> Tensor:
        """The new values of the `kept` tokens."""
        queries, keys, values = self._heads(tokens)
        attended = F.scaled_dot_product_attention(queries[:, :, kept], keys, values)
        tokens = tokens[:, kept] + self.output(attended.transpose(1, 2).flatten(2))
        return tokens + self.mlp(tokens)

    def attention(self, tokens: Tensor) -> Tensor:
        """The weights, which `forward`'s fused kernel never stores."""
        queries, keys, _ = self._heads(tokens)
        return (queries @ keys.mT / keys.shape[-1] ** 0.5).softmax(-1)

    def _heads(self, tokens: Tensor) -> tuple[Tensor, ...]:
        qkv = self.qkv(self.norm(tokens)).view(*tokens.shape[:2], 3, self.heads, -1)
        return qkv.permute(2, 0, 3, 1, 4).unbind()


@MODELS.register_module()
class SpatioTemporalTransformer(BaseModule):
    """Attention over every position of every frame.

    Args:
        length: frames in a window.
        channels: of the feature maps.
        map_size: their (width, height).
        readout: 'fmt' returns learned feature map tokens, 'slice' the last frame's tokens, and
            'avg' the mean over frames.
        patch: the side of the square of cells that makes one token.
        width: of a token. Where a patch already has this width, nothing projects it.
        shortcut: add the last frame's tokens to the feature map tokens, which otherwise start with
            nothing of the image in them. It adds no weights, and is not in the paper.
    """

    def __init__(
        self,
        length: int,
        channels: int,
        map_size: tuple[int, int],
        readout: Readout = "fmt",
        patch: int = 1,
        width: int = 512,
        depth: int = 3,
        heads: int = 8,
        head_width: int = 64,
        mlp_width: int = 1024,
        dropout: float = 0.4,
        shortcut: bool = False,
    ) -> None:
        super().__init__({"type": "Xavier", "layer": "Linear", "distribution": "uniform"})
        require_choice("the transformer's readout", readout, get_args(Readout))
        if shortcut and readout != "fmt":
            raise InputError(f"the transformer's shortcut is for readout='fmt', not {readout!r}")
        self.readout, self.patch, self.shortcut = readout, patch, shortcut
        self.input_shape = (length, channels, map_size[1], map_size[0])
        self.grid = (map_size[1] // patch, map_size[0] // patch)
        per_frame, patch_width = self.grid[0] * self.grid[1], channels * patch**2
        projects = patch_width != width
        self.to_tokens = nn.Linear(patch_width, width) if projects else nn.Identity()
        self.from_tokens = nn.Linear(width, patch_width) if projects else nn.Identity()
        if readout == "fmt":
            self.feature_map_tokens = nn.Parameter(torch.randn(per_frame, width))
        self.positions = nn.Parameter(torch.randn((length + (readout == "fmt")) * per_frame, width))
        self.blocks = nn.ModuleList(
            _Block(width, heads, head_width, mlp_width, dropout) for _ in range(depth)
        )
        self.kept = {"fmt": slice(per_frame), "slice": slice(-per_frame, None)}.get(readout, _ALL)

    def forward(self, maps: Tensor) -> Tensor:
        """(B, T, C, H, W), oldest frame first, to (B, C, H, W)."""
        tokens = self._tokens(maps)
        for block in self.blocks[:-1]:
            tokens = block(tokens)
        tokens = self.blocks[-1](tokens, self.kept) if self.blocks else tokens[:, self.kept]
        grid = tokens.reshape(maps.shape[0], -1, *self.grid, tokens.shape[-1]).mean(1)
        return F.pixel_shuffle(self.from_tokens(grid).permute(0, 3, 1, 2), self.patch)

    def attention(self, maps: Tensor) -> Tensor:
        """(B, depth, heads, N, N): the share of each row's token that it takes from each column's.

        Tokens are in the order (frame, row, column), after the feature map tokens if there are any.
        """
        tokens, weights = self._tokens(maps), []
        for block in cast(list[_Block], self.blocks):
            weights.append(block.attention(tokens))
            tokens = block(tokens)
        return torch.stack(weights, 1)

    def _tokens(self, maps: Tensor) -> Tensor:
        if maps.shape[1:] != self.input_shape:
            raise InputError(
                f"the transformer is built for (frames, channels, rows, columns) = "
                f"{self.input_shape}, but gets {tuple(maps.shape[1:])}: check its map_size "
                "against the input size"
            )
        patches = F.pixel_unshuffle(maps.flatten(0, 1), self.patch).permute(0, 2, 3, 1)
        tokens = self.to_tokens(patches.reshape(maps.shape[0], -1, patches.shape[-1]))
        if self.readout == "fmt":
            learned = self.feature_map_tokens.expand(maps.shape[0], -1, -1)
            if self.shortcut:
                learned = learned + tokens[:, -learned.shape[1] :]
            tokens = torch.cat([learned, tokens], 1)
        return tokens + self.positions
