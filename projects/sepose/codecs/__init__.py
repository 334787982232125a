"""Keypoint codecs."""

from sepose.codecs.centroid_heatmap import CentroidHeatmap
from sepose.codecs.chance_heatmap import ChanceHeatmap
from sepose.codecs.gdpe_heatmap import GDPEHeatmap
from sepose.codecs.stride_udp_heatmap import StrideUDPHeatmap

__all__ = ["CentroidHeatmap", "ChanceHeatmap", "GDPEHeatmap", "StrideUDPHeatmap"]
