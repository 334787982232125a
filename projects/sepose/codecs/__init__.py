"""Keypoint codecs."""

from sepose.codecs.gdpe_heatmap import GDPEHeatmap

__all__ = ["GDPEHeatmap"]
