"""Hooks, an optimizer wrapper, and MMEngine's runner."""

from sepose.engine.cpu import CpuAmpOptimWrapper
from sepose.engine.equivariance_hook import EquivarianceHook
from sepose.engine.training_hooks import FreezeHook

__all__ = ["CpuAmpOptimWrapper", "EquivarianceHook", "FreezeHook"]
