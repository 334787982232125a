"""Datasets beside MMPose's own."""

from sepose.datasets.lsp import LSPDataset

__all__ = ["LSPDataset"]
