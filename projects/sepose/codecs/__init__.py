"""Keypoint codecs."""

from sepose.codecs.gdpe_heatmap import GDPEHeatmap
from sepose.codecs.stride_udp_heatmap import StrideUDPHeatmap

__all__ = ["GDPEHeatmap", "StrideUDPHeatmap"]
