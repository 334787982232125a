"""Hooks, and what surrounds MMEngine's runner."""

from sepose.engine.cpu import CpuAmpOptimWrapper
from sepose.engine.equivariance_hook import EquivarianceHook
from sepose.engine.freeze_hook import FreezeHook

__all__ = ["CpuAmpOptimWrapper", "EquivarianceHook", "FreezeHook"]
