import numpy as np

from sepose.codecs import CentroidHeatmap, GDPEHeatmap

SIZES = {"input_size": (96, 128), "heatmap_size": (24, 32), "sigma": 1.5}


def test_a_cell_lies_at_the_centre_of_its_pixels():
    heatmap = CentroidHeatmap(**SIZES).encode(np.array([[[41.5, 9.5]]]))["heatmaps"][0]
    assert heatmap[2, 10] == 1


def test_it_decodes_what_it_encodes():
    codec = CentroidHeatmap(**SIZES)
    keypoints = np.random.default_rng(0).uniform(16, 80, (1, 50, 2))
    decoded, scores = codec.decode(codec.encode(keypoints)["heatmaps"])
    assert np.abs(decoded - keypoints).max() < 0.05
    assert scores.min() > 0.85


def test_it_slides_between_rival_peaks_where_gdpe_jumps():
    def steps(codec):
        first, second = codec.encode(np.array([[[20.0, 60], [70, 60]]]))["heatmaps"]
        maps = np.stack([(1 - share) * first + share * second for share in np.linspace(0, 1, 200)])
        x = codec.decode(maps.astype(np.float32))[0][0, :, 0]
        assert np.allclose(x[[0, -1]], [20, 70], atol=0.05)
        return np.abs(np.diff(x)).max()

    assert steps(CentroidHeatmap(**SIZES)) < 4
    assert steps(GDPEHeatmap(**SIZES)) > 45


def test_a_broken_map_has_no_score():
    keypoints, scores = CentroidHeatmap(**SIZES).decode(np.full((1, 32, 24), np.nan, np.float32))
    assert np.isfinite(keypoints).all()
    assert scores[0, 0] == 0
