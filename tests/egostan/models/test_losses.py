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


def test_heatmap_loss_worked_by_hand():
    maps, weights = torch.full((2, 2, 3, 3), 0.5), torch.tensor([[1.0, 1], [1, 0]])
    assert EgoHeatmapLoss()(maps, maps * 0, weights) == 0.25 + 0.125
    assert EgoHeatmapLoss("mean")(maps, maps * 0, weights) == (0.25 + 0.125) / 2


def test_reconstruction_loss_worked_by_hand():
    maps = torch.ones(2, 5, 1, 3, 3)
    assert HeatmapReconstructionLoss()(maps, maps * 0).item() == pytest.approx(0.009)
    assert HeatmapReconstructionLoss(squared=False)(maps, maps * 0).item() == pytest.approx(0.003)
