import numpy as np
from mmpose.codecs import MSRAHeatmap, UDPHeatmap

from sepose.codecs import StrideUDPHeatmap

CODEC = {"input_size": (96, 128), "heatmap_size": (24, 32), "sigma": 2}
JOINTS = np.array([[[30.3, 41.7], [65.9, 95.2]]])


def test_it_reads_darks_maps_where_udp_is_off_by_its_lattice():
    visible = np.ones((1, 2))
    maps = MSRAHeatmap(**CODEC, unbiased=True).encode(JOINTS, visible)["heatmaps"]
    ours = StrideUDPHeatmap(**CODEC)
    assert np.allclose(ours.encode(JOINTS, visible)["heatmaps"], maps, atol=0.02)
    assert np.allclose(ours.decode(maps)[0], JOINTS, atol=0.05)
    assert not np.allclose(UDPHeatmap(**CODEC).decode(maps)[0], JOINTS, atol=1)
