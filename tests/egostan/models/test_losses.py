import pytest
import torch

from egostan.models import EgoHeatmapLoss, EgoPoseLoss, HeatmapReconstructionLoss


def test_a_perfect_pose_scores_its_fifteen_cosines():
    pose = torch.randn(3, 16, 3)
    pose[:, 1] = 0
    predicted = pose.clone().requires_grad_()
    loss = EgoPoseLoss()(predicted, pose)
    assert loss.item() == pytest.approx(-0.015)
    assert torch.autograd.grad(loss, predicted)[0].abs().max() < 1e-6


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 0.1 * (5 - 0.01 * (1 + 0.6) + 0.5 * 7)),
        ({"norm": "l2"}, 0.1 * (25 - 0.01 * (1 + 0.6) + 0.5 * 5)),
        ({"parents": [0, 0]}, 0.1 * (5 - 0.01 * 0 + 0.5 * 7)),
    ],
)
def test_pose_loss_worked_by_hand(options, expected):
    target = torch.tensor([[[3.0, 0, 0], [6, 0, 0]]])
    pose = torch.tensor([[[3.0, 0, 0], [3, 4, 0]]])
    assert EgoPoseLoss(**options)(pose, target).item() == pytest.approx(expected)


@pytest.mark.parametrize("parents", [None, [0, 0, 1]])
@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_a_joint_without_a_label_adds_no_loss_and_no_gradient(norm, parents):
    poses, targets = torch.randn(2, 3, 3, requires_grad=True), torch.randn(2, 3, 3)
    targets[:, 2] = torch.nan
    loss = EgoPoseLoss(norm, parents=parents)(poses, targets)
    without = EgoPoseLoss(norm, parents=parents and parents[:2])(poses[:, :2], targets[:, :2])
    torch.testing.assert_close(loss, without)
    torch.testing.assert_close(*(torch.autograd.grad(each, poses) for each in (loss, without)))


def test_heatmap_loss_worked_by_hand():
    maps, weights = torch.full((2, 2, 3, 3), 0.5), torch.tensor([[1.0, 1], [1, 0]])
    assert EgoHeatmapLoss()(maps, maps * 0, weights) == 0.25 + 0.125
    assert EgoHeatmapLoss("mean")(maps, maps * 0, weights) == (0.25 + 0.125) / 2


def test_reconstruction_loss_worked_by_hand():
    maps = torch.ones(2, 5, 1, 3, 3)
    assert HeatmapReconstructionLoss()(maps, maps * 0).item() == pytest.approx(0.009)
    assert HeatmapReconstructionLoss(squared=False)(maps, maps * 0).item() == pytest.approx(0.003)
