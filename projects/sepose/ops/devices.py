"""Operations in forms that every device has."""

import torch
from torch import Tensor
from torch.nn import functional as F

WITHOUT_FLOAT64 = "mps"


def in_float64(values: Tensor) -> Tensor:
    """On the same device, or on the CPU for Apple's MPS, which has no float64."""
    return (values.cpu() if values.device.type == WITHOUT_FLOAT64 else values).double()


def bicubic_enlarged(maps: Tensor, factor: int) -> Tensor:
    """`F.interpolate`, but with a gradient that CUDA allows under `deterministic=True`."""
    if not (maps.requires_grad and torch.are_deterministic_algorithms_enabled()):
        return F.interpolate(maps, scale_factor=factor, mode="bicubic")
    with torch.autocast(maps.device.type, enabled=False):
        # Enlarging the rows of an identity gives the matrix that enlarges along one axis.
        identities = (torch.eye(cells).to(maps)[None, None] for cells in maps.shape[-2:])
        down, across = (
            F.interpolate(identity, scale_factor=(factor, 1), mode="bicubic")[0, 0]
            for identity in identities
        )
        return down @ maps @ across.T
