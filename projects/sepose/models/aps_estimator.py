"""Any convolutional heatmap model, made shift equivariant."""

from collections.abc import Sequence
from typing import Any, get_args

import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.models import TopdownPoseEstimator
from mmpose.registry import MODELS
from mmpose.utils.typing import SampleList
from torch import Tensor

from sepose.errors import InputError, require_choice
from sepose.models.blaze_pose_head import BlazePoseHead
from sepose.models.phased_heatmaps import Leftover, PhasedHeatmaps
from sepose.nn import PolyphaseSampling
from sepose.nn.conversion import require_equivariance
from sepose.ops.circular import subpixel_roll
from sepose.ops.polyphase import subpixel_offset


@MODELS.register_module()
class APSPoseEstimator(PhasedHeatmaps, TopdownPoseEstimator):
    """`TopdownPoseEstimator`, with the same arguments and weights, under `PolyphaseSampling`.

    It refuses a network that this cannot make equivariant, and names the layer. Only the
    heatmaps are used, so a `BlazePoseHead` gives no depth and does not frame its next crop.

    Args:
        taper: choose the phases from the crop's middle, so that they follow real shifts.
        wrap: pad circularly. Without it, stock weights need no fine-tuning. Circular shifts are
            exact only with `wrap` and without `taper`.
        ssp: as for `SSPHead`.
    """

    def __init__(
        self, taper: bool = False, wrap: bool = True, ssp: Leftover = "exact", **options: Any
    ) -> None:
        super().__init__(**options)
        require_choice("APSPoseEstimator's ssp", ssp, get_args(Leftover))
        self.taper, self.wrap, self.ssp = taper, wrap, ssp
        if not hasattr(getattr(self.head, "decoder", None), "heatmap_size"):
            raise InputError(f"APS needs a head that decodes heatmaps, not {self._head_name}")
        if getattr(self.decoder, "heatmap_type", "gaussian") != "gaussian":
            raise InputError(
                f"APS needs one map for each joint, but {self._head_name} adds offsets"
            )
        self.to(memory_format=torch.channels_last)  # the layout that a gather gives
        width, height = self.decoder.input_size
        require_equivariance(self, torch.empty(1, 3, height, width), self._heatmaps)

    @property
    def decoder(self) -> Any:  # type: ignore[override]
        return self.head.decoder

    def decode(self, maps: Tensor) -> list[InstanceData]:  # type: ignore[override]
        return self.head.decode(maps)

    def sampled_maps(self, source: Tensor) -> tuple[Tensor, Tensor]:
        with PolyphaseSampling(source, self.taper, self.wrap) as sampling:
            maps = self._heatmaps(source)
        return maps.float(), self._offset(sampling, maps)

    def placed(self, keypoints: Tensor, scores: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        keypoints, scores = super().placed(keypoints, scores, cells)
        if isinstance(self.head, BlazePoseHead):  # some of its joints have no map of their own
            mixing = self.head.mixing.to(keypoints)
            shares = (mixing.abs() / mixing.abs().sum(1, keepdim=True)).to(scores)
            return mixing @ keypoints, scores @ shares.T
        return keypoints, scores

    def predict(self, inputs: Tensor, data_samples: SampleList) -> SampleList:
        source = [inputs, inputs.flip(-1)] if self.test_cfg.get("flip_test") else inputs
        found, fields = self.predictions(source, data_samples, self.test_cfg)
        return self.add_pred_to_datasample(found, fields, data_samples)

    def loss(self, inputs: Tensor, data_samples: SampleList) -> dict:
        """The head's own loss, against targets that are moved to the lattice of its maps."""
        targets = torch.stack([sample.gt_fields.heatmaps for sample in data_samples])
        samples = [sample.new() for sample in data_samples]
        with PolyphaseSampling(inputs, self.taper, self.wrap) as sampling:
            feats = self.extract_feat(inputs)
            # A cubic dips below 0, and a cross-entropy would have no least value.
            moved = subpixel_roll(targets, -self._offset(sampling, targets), "cubic").clamp(min=0)
            for sample, heatmaps in zip(samples, moved.contiguous(), strict=True):
                sample.gt_fields = PixelData(heatmaps=heatmaps)
            return self.head.loss(feats, samples, train_cfg=self.train_cfg)

    def _forward(self, inputs: Tensor, data_samples: Sequence | None = None) -> Tensor:
        return self.at_origin(*self.sampled_maps(inputs))

    def _heatmaps(self, inputs: Tensor) -> Tensor:
        maps = self.head(self.extract_feat(inputs))
        if not isinstance(maps, Tensor):
            raise InputError(f"{self._head_name} gives several outputs, not one set of heatmaps")
        return maps

    def _offset(self, sampling: PolyphaseSampling, maps: Tensor) -> Tensor:
        offset = subpixel_offset(sampling.phases(maps))
        return torch.zeros_like(offset) if self.ssp == "none" else offset

    @property
    def _head_name(self) -> str:
        return f"the layer head ({type(self.head).__name__})"
