"""The layers of *Shift Equivariant Pose Network* in plain PyTorch, and a way to add them to a CNN.

Maps are (B, C, H, W). Points, phases and shifts are (x, y).
"""

from sepose.nn.conversion import make_circular, make_equivariant
from sepose.nn.layers import GDPE, SSP, APSDown, APSUp, BlurPool
from sepose.nn.sampling import PolyphaseSampling

__all__ = [
    "GDPE",
    "SSP",
    "APSDown",
    "APSUp",
    "BlurPool",
    "PolyphaseSampling",
    "make_circular",
    "make_equivariant",
]
