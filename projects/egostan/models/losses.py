"""The 2D, 3D and reconstruction losses."""

from collections.abc import Sequence

from mmpose.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F

from sepose.errors import require_choice


@MODELS.register_module()
class EgoHeatmapLoss(nn.Module):
    """Each sample's mean squared error over its labelled maps, summed or averaged over a batch."""

    def __init__(self, reduction: str = "sum") -> None:
        super().__init__()
        require_choice("EgoHeatmapLoss's reduction", reduction, ("sum", "mean"))
        self.reduction = reduction

    def forward(self, heatmaps: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        """Maps are (B, K, h, w) and `weights` (B, K)."""
        each = ((heatmaps - targets).square().mean((2, 3)) * weights).mean(1)
        return each.sum() if self.reduction == "sum" else each.mean()


@MODELS.register_module()
class EgoPoseLoss(nn.Module):
    """Equation 15: the whole error, plus terms for each joint's direction and distance.

    Args:
        norm: 'l1' is ‖e‖ + λθ·Σcos + λL·Σ‖eⱼ‖₁. 'l2' is Tome et al.'s ‖e‖² + λθ·Σcos + λL·Σ‖eⱼ‖₂.
        parents: if given, the two sums act on limb vectors, not on root-relative joints.
    """

    def __init__(
        self,
        norm: str = "l1",
        direction_weight: float = -0.01,
        distance_weight: float = 0.5,
        loss_weight: float = 0.1,
        parents: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        require_choice("EgoPoseLoss's norm", norm, ("l1", "l2"))
        self.order = 1 if norm == "l1" else 2
        self.direction_weight, self.distance_weight = direction_weight, distance_weight
        self.loss_weight = loss_weight
        self.parents = list(parents) if parents else None

    def forward(self, poses: Tensor, targets: Tensor) -> Tensor:
        """Both are (B, J, 3), in metres. A target that is NaN is left out, with its limbs."""
        whole = _masked_error(poses, targets).flatten(1).norm(dim=1) ** self.order
        if self.parents:
            poses, targets = poses - poses[:, self.parents], targets - targets[:, self.parents]
        direction = F.cosine_similarity(poses, targets.nan_to_num(), dim=2).sum(1)
        distance = _masked_error(poses, targets).norm(p=self.order, dim=2).sum(1)
        each = whole + self.direction_weight * direction + self.distance_weight * distance
        return self.loss_weight * each.mean()


def _masked_error(poses: Tensor, targets: Tensor) -> Tensor:
    return (poses - targets).masked_fill(targets.isnan(), 0)


@MODELS.register_module()
class HeatmapReconstructionLoss(nn.Module):
    """The ℓ2 norm, squared or not, between each frame's heatmaps and the dual branch's copy."""

    def __init__(self, squared: bool = True, loss_weight: float = 0.001) -> None:
        super().__init__()
        self.power, self.loss_weight = 2 if squared else 1, loss_weight

    def forward(self, reconstruction: Tensor, heatmaps: Tensor) -> Tensor:
        """Both are (B, T, K, h, w)."""
        distance = (reconstruction - heatmaps).flatten(2).norm(dim=2)
        return self.loss_weight * (distance**self.power).mean()
