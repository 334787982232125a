import numpy as np
import pytest
import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.models import HeatmapHead
from mmpose.registry import DATASETS
from mmpose.structures import PoseDataSample

from sepose import InputError, load_model
from sepose.codecs import GDPEHeatmap
from sepose.evaluation.disturbances import list_disturbances
from sepose.evaluation.measure import measure_equivariance
from sepose.loading.configs import read_config
from sepose.loading.data_paths import move_data_root
from sepose.models import SSPHead
from sepose.ops.polyphase import PhasedFeatures
from tests.support import MMPOSE_FILES, enliven, real_data

CODEC = {"input_size": (96, 128), "heatmap_size": (24, 32), "sigma": 2}
JOINTS = np.array([[30.3, 41.7], [61.9, 80.2]])
SAMPLES = [PoseDataSample(metainfo={"flip_indices": [1, 0]})]


def bare_head(ssp="exact", **decoder):
    """A head with no layers, so that features are its heatmaps."""
    decoder = decoder or {"type": "GDPEHeatmap"}
    return SSPHead(2, 2, ssp, deconv_out_channels=None, final_layer=None, decoder=CODEC | decoder)


def ideal_features(joints, offset):
    """What a perfect network gives when APS starts its lattice at the pixel `offset`."""
    maps = GDPEHeatmap(**CODEC, wrap=True).encode(((joints - offset) % (96, 128))[None])["heatmaps"]
    phases = torch.stack([torch.tensor(offset) % 2, torch.tensor(offset) // 2])[None]
    return (PhasedFeatures(torch.from_numpy(maps)[None], phases),)


@pytest.mark.parametrize("offset", [(0, 0), (1, 2), (3, 3)])
@pytest.mark.parametrize(("ssp", "tolerance"), [("exact", 0.002), ("bilinear", 0.05)])
def test_the_leftover_phase_is_restored(ssp, tolerance, offset):
    (prediction,) = bare_head(ssp).predict(ideal_features(JOINTS, offset), SAMPLES)
    assert np.allclose(prediction.keypoints[0], JOINTS, atol=tolerance)


def test_without_ssp_the_leftover_phase_is_lost():
    (prediction,) = bare_head("none").predict(ideal_features(JOINTS, (1, 3)), SAMPLES)
    assert np.allclose(prediction.keypoints[0], JOINTS - (1, 3), atol=0.002)


@pytest.mark.parametrize(("offset", "flipped_offset"), [((0, 0), (0, 0)), ((1, 2), (3, 1))])
def test_flip_test_is_unbiased(offset, flipped_offset):
    mirrored = (JOINTS * (-1, 1) + (95, 0))[::-1]
    feats = [ideal_features(JOINTS, offset), ideal_features(mirrored, flipped_offset)]
    (prediction,) = bare_head().predict(feats, SAMPLES, {"flip_test": True})
    assert np.allclose(prediction.keypoints[0], JOINTS, atol=0.02)


@pytest.mark.parametrize("decoder", [{}, {"type": "MSRAHeatmap", "unbiased": True}], ids=str)
def test_a_joint_past_the_border_is_neither_clamped_nor_wrapped(decoder):
    joints = np.array([[98.5, -2.5], [80, 20]])
    (prediction,) = bare_head(**decoder).predict(ideal_features(joints, (1, 1)), SAMPLES)
    assert np.allclose(prediction.keypoints[0], joints, atol=0.02)


def test_output_heatmaps_lie_on_the_codecs_lattice():
    _, (fields,) = bare_head().predict(
        ideal_features(JOINTS, (2, 3)), SAMPLES, {"output_heatmaps": True}
    )
    assert (fields.heatmaps - ideal_features(JOINTS, (0, 0))[0].features[0]).abs().max() < 0.01


def test_a_perfect_network_has_no_loss_only_if_its_phase_is_used():
    sample = PoseDataSample(
        gt_fields=PixelData(heatmaps=ideal_features(JOINTS, (0, 0))[0].features[0]),
        gt_instance_labels=InstanceData(keypoint_weights=torch.ones(1, 2)),
    )
    losses = {}
    for ssp in ("exact", "bilinear", "none"):
        feats = ideal_features(JOINTS, (3, 2))
        maps = feats[0].features.requires_grad_()
        losses[ssp] = bare_head(ssp).loss(feats, [sample])["loss_kpt"]
        assert torch.autograd.grad(losses[ssp], maps)[0].any()
    assert losses["exact"] < 1e-3 * losses["none"]
    assert losses["exact"] < losses["bilinear"] < 0.05 * losses["none"]


def test_a_backbone_without_phases_is_refused():
    with pytest.raises(InputError, match="APSResNet"):
        bare_head()((torch.zeros(1, 2, 32, 24),))


def test_a_simple_baseline_checkpoint_sets_every_weight(tmp_path):
    name = "body_2d_keypoint/topdown_heatmap/coco/td-hm_res50_8xb64-210e_coco-256x192.py"
    stock = load_model(MMPOSE_FILES / "configs" / name)
    assert type(stock.head) is HeatmapHead
    torch.save({"state_dict": stock.state_dict()}, tmp_path / "stock.pth")
    ours = load_model("sepose_res50_coco_256x192", tmp_path / "stock.pth").state_dict()
    assert ours.keys() == stock.state_dict().keys()
    assert all(torch.equal(value, ours[key]) for key, value in stock.state_dict().items())


def circular_errors(root, depth, size, flip_test, stock=False, batch_size=8):
    cfg = read_config("sepose_res50_coco")
    move_data_root(cfg, root)
    cfg.model.backbone.update(depth=depth, base_channels=16)
    cfg.model.head.update(in_channels=128 if depth == 18 else 512, deconv_out_channels=(32,) * 3)
    cfg.model.head.decoder.update(input_size=size, heatmap_size=(size[0] // 4, size[1] // 4))
    cfg.model.test_cfg.flip_test = flip_test
    if stock:
        cfg.model.backbone.type, cfg.model.head.type = "ResNet", "HeatmapHead"
    cfg.test_dataloader.dataset.pipeline[-2].input_size = size
    dataset = DATASETS.build({**cfg.test_dataloader.dataset, "bbox_file": None})
    shifts = list_disturbances(["circular"], [1, (2, 0), (-3, 7), (45, 18)])
    model = enliven(load_model(cfg, device="cpu"))
    errors = measure_equivariance(model, dataset, shifts, range(2), batch_size=batch_size)
    return np.array([list(person.values()) for person in errors])


@pytest.mark.parametrize("source", ["rendered", "real"])
@pytest.mark.parametrize("depth", [18, 50])
@pytest.mark.parametrize("size", [(128, 128), (96, 128)], ids=str)
@pytest.mark.parametrize("flip_test", [False, True])
def test_circular_error_is_zero_where_the_stock_networks_is_not(
    source, depth, size, flip_test, coco
):
    root = coco if source == "rendered" else real_data("coco")
    assert np.nanmax(circular_errors(root, depth, size, flip_test)) < 0.001
    assert np.nanmean(circular_errors(root, depth, size, flip_test, stock=True)) > 0.5


@pytest.mark.parametrize("batch_size", [1, 2])
def test_circular_error_does_not_depend_on_the_batch(batch_size, coco):
    assert np.nanmax(circular_errors(coco, 18, (96, 128), True, batch_size=batch_size)) < 0.001
