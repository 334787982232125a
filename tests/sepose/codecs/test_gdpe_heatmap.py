import numpy as np
import pytest
import torch
from mmpose.codecs import MSRAHeatmap, UDPHeatmap
from scipy.optimize import least_squares

from sepose import InputError
from sepose.codecs import GDPEHeatmap

SIZES = {"input_size": (192, 256), "heatmap_size": (48, 64)}


def gaussians(cells, sigma, height=1.0):
    y, x = np.mgrid[:64, :48]
    squared = (x - cells[:, 0, None, None]) ** 2 + (y - cells[:, 1, None, None]) ** 2
    return (height * np.exp(-squared / (2 * sigma**2))).astype(np.float32)


def worst_error(codec, pixels, sigma, height=1.0):
    keypoints, _ = codec.decode(gaussians(pixels / codec.scale_factor, sigma, height))
    return np.linalg.norm(keypoints[0] - pixels, axis=1).max()


@pytest.fixture
def inner():
    return np.random.default_rng(0).uniform((40, 40), (150, 210), (100, 2))


def test_encoding_is_equation_5():
    codec = GDPEHeatmap((20, 20), (5, 5), sigma=1)
    (heatmap,) = codec.encode(np.array([[[9.0, 4.0]]]))["heatmaps"]  # cell (2.25, 1)
    assert heatmap[1, 2] == pytest.approx(np.exp(-(0.25**2) / 2))
    assert heatmap[2, 3] == pytest.approx(np.exp(-(0.75**2 + 1) / 2))


@pytest.mark.parametrize(
    ("lattice", "stock"),
    [("stride", MSRAHeatmap(**SIZES, sigma=2, unbiased=True)), ("corners", UDPHeatmap(**SIZES))],
)
def test_encoding_matches_mmpose(lattice, stock, inner):
    ours = GDPEHeatmap(**SIZES, sigma=2, lattice=lattice).encode(inner[None])
    # UDP cuts its Gaussians off at 3σ.
    assert np.abs(ours["heatmaps"] - stock.encode(inner[None])["heatmaps"]).max() < 0.006


def test_unlabelled_and_distant_joints_have_no_target():
    keypoints = np.array([[[50, 50], [50, 50], [-8, 50], [-40, 50], [np.nan, 1]]])
    visible = np.array([[1, 0, 1, 1, 1]])
    for wrap, weights in ((False, [1, 0, 1, 0, 0]), (True, [1, 0, 0, 0, 0])):
        encoded = GDPEHeatmap(**SIZES, sigma=2, wrap=wrap).encode(keypoints, visible)
        assert encoded["keypoint_weights"].tolist() == [weights]
        assert (encoded["heatmaps"].max((1, 2)) > 0).tolist() == weights


@pytest.mark.parametrize("lattice", ["stride", "corners"])
@pytest.mark.parametrize("sigma", [1, 1.5, 2, 3])
@pytest.mark.parametrize("width", [1, 1.4, 2])
def test_ideal_gaussians_of_any_height(lattice, sigma, width, inner):
    codec = GDPEHeatmap(**SIZES, sigma=sigma, lattice=lattice)
    anywhere = np.random.default_rng(1).uniform(-30, (222, 286), (150, 2)).clip(0, (191, 255))
    near_border = np.random.default_rng(2).uniform(0, 24, (50, 2))
    for height in (1e-8, 0.3, 1, 1e4):
        assert worst_error(codec, inner, sigma * width, height) < 0.01
        for pixels in (anywhere, near_border, (191, 255) - near_border):
            assert worst_error(codec, pixels, sigma * width, height) < 0.1


def test_mmposes_quarter_offset_misses_that_bound(inner):
    assert worst_error(MSRAHeatmap(**SIZES, sigma=2), inner, 2) > 0.5


@pytest.mark.parametrize("tolerance", [None, 1e-4])
def test_newton_solves_equation_9_at_height_1(tolerance, inner):
    codec = GDPEHeatmap(**SIZES, sigma=2, solver="newton", tolerance=tolerance)
    assert worst_error(codec, inner, 2) < 0.01
    assert worst_error(codec, np.array([[0.0, 255], [190, 1]]), 2) < 0.1


@pytest.mark.parametrize("sigma", [1, 5 / 3, 2, 3])
def test_newton_needs_the_whole_gaussian_for_a_lower_peak(sigma, inner):
    whole, small = (GDPEHeatmap(**SIZES, sigma=sigma, solver="newton", radius=r) for r in (None, 1))
    assert worst_error(whole, inner, sigma, 0.7) < 0.3 < 1 < worst_error(small, inner, sigma, 0.7)


def test_newton_finds_scipys_minimum_and_passes_over_negative_cells():
    (heatmap,) = gaussians(np.array([[20.3, 30.4]]), 1.8, 0.7) - 0.02
    y, x = np.nonzero(heatmap > 0.01 * heatmap.max())

    def residuals(centre):
        return -8 * np.log(heatmap[y, x]) - (x - centre[0]) ** 2 - (y - centre[1]) ** 2

    def error(tolerance):
        codec = GDPEHeatmap(**SIZES, sigma=2, solver="newton", tolerance=tolerance)
        minimum = least_squares(residuals, (20, 30), ftol=1e-14).x
        return np.abs(codec.decode(heatmap[None])[0] / 4 - minimum).max()

    assert error(1e-5) < 1e-4 < error(10)  # which stops after one step


def test_wrapped_targets_come_back_across_the_seam():
    codec = GDPEHeatmap(**SIZES, sigma=2, wrap=True)
    keypoints = np.array([[[0.5, 100], [191.5, 255.5]]])
    heatmaps = codec.encode(keypoints)["heatmaps"]
    assert heatmaps[0, 25, -1] > 0.8
    assert np.allclose(codec.decode(heatmaps)[0], [[[0.5, 100], [-0.5, -0.5]]], atol=0.01)


def test_udp_warp_is_undone_as_mmpose_does(inner):
    heatmaps = UDPHeatmap(**SIZES).encode(inner[None])["heatmaps"]
    ours, _ = GDPEHeatmap(**SIZES, sigma=2, lattice="corners", use_udp=True).decode(heatmaps)
    assert np.allclose(ours, UDPHeatmap(**SIZES).decode(heatmaps)[0], atol=0.05)


@pytest.mark.parametrize("solver", ["least_squares", "newton"])
def test_maps_without_a_peak_score_zero(solver):
    peak = gaussians(np.array([[20.0, 20]]), 2)[0]
    flat = np.ones_like(peak)
    holed = np.where(peak > 0.5, np.nan, peak)
    maps = np.stack([flat * 0, flat * 0.4, -flat, peak - 2, flat * np.nan, holed, flat * np.inf])
    keypoints, scores = GDPEHeatmap(**SIZES, sigma=2, solver=solver).decode(maps)
    assert np.isfinite(keypoints).all()
    assert (scores == 0).all()


@pytest.mark.parametrize("solver", ["least_squares", "newton"])
def test_noise_and_spikes_stay_near_their_highest_cell(solver):
    maps = np.random.default_rng(0).normal(size=(50, 64, 48)).astype(np.float32)
    maps[0] = 0
    maps[0, 5, 7] = 1
    keypoints, _ = GDPEHeatmap(**SIZES, sigma=2, solver=solver).decode(maps)
    rows, columns = np.divmod(maps.reshape(50, -1).argmax(1), 48)
    assert np.abs(keypoints[0] / 4 - np.stack([columns, rows], 1)).max() <= 1.5
    assert np.allclose(keypoints[0, 0], (28, 20), atol=0.01)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 0.01), (torch.bfloat16, 0.1)])
def test_batch_decode(dtype, tolerance, inner):
    maps = torch.from_numpy(gaussians(inner / 4, 2, 0.5)).view(4, 25, 64, 48).to(dtype)
    keypoints, scores = GDPEHeatmap(**SIZES, sigma=2).batch_decode(maps)
    assert np.allclose(keypoints, inner.reshape(4, 1, 25, 2), atol=tolerance)
    assert np.allclose(scores, maps.float().amax((2, 3))[:, None])


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="lattice is 'udp'"):
        GDPEHeatmap(**SIZES, sigma=2, lattice="udp")
    with pytest.raises(InputError, match="radius is a whole number"):
        GDPEHeatmap(**SIZES, sigma=2, radius=0)
    with pytest.raises(InputError, match="needs solver='newton'"):
        GDPEHeatmap(**SIZES, sigma=2, tolerance=0.01)
    with pytest.raises(InputError, match="32×32 heatmaps"):
        GDPEHeatmap(**SIZES, sigma=2).decode(np.zeros((1, 32, 32), np.float32))
