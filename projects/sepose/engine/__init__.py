"""Hooks, and what surrounds MMEngine's runner."""

from sepose.engine.cpu import CpuAmpOptimWrapper
from sepose.engine.equivariance_hook import EquivarianceHook

__all__ = ["CpuAmpOptimWrapper", "EquivarianceHook"]
