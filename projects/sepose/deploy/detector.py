"""Any mmdet model as a person detector, in a process whose default scope is MMPose's."""

from pathlib import Path

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import DefaultScope

from sepose.compat import use_torchvision_roi_align
from sepose.deploy.accelerating import accelerated_detector
from sepose.deploy.detr_weights import renamed_for_mmdet
from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.loading.checkpoints import read_checkpoint, set_all_weights
from sepose.loading.configs import as_list, read_config, type_name
from sepose.loading.models import usable_device
from sepose.loading.sources import local_checkpoint
from sepose.motion.inference.detectors import BUILT_IN, PERSON_SCORE
from sepose.motion.inference.detr import is_hub_detr


class PersonDetector:
    """Finds the people in an image.

    Args:
        config: 'detr', 'yolox', or the path of an mmdet config.
        checkpoint: by default, a built-in detector's own.
        device: by default, the GPU if there is one.
        runtime: what runs its backbone, if that is a ResNet.
    """

    def __init__(
        self,
        config: str | Path = "detr",
        checkpoint: str | Path | None = None,
        device: str | None = None,
        runtime: str = "torch",
    ) -> None:
        from mmdet.registry import MODELS
        from mmdet.utils import get_test_pipeline_cfg

        self.cfg = cfg = read_config(f"detectors/{config}" if config in BUILT_IN else config)
        if cfg.get("default_scope") == "mmpose":
            raise InputError(f"{cfg.filename}: it is a pose model's config, not a detector's")
        # In a user's config, `load_from` is where training began, not the trained detector.
        source = checkpoint or (cfg.load_from if config in BUILT_IN else None)
        if source is None:
            raise InputError(f"{cfg.filename}: name its weights with --detector-checkpoint")
        self.checkpoint = local_checkpoint(source)
        weights = read_checkpoint(self.checkpoint)
        with (
            DefaultScope.overwrite_default_scope("mmdet"),
            blaming(cfg.filename, "cannot build it as an mmdet detector", BAD_CONFIG),
        ):
            self.model = revert_sync_batchnorm(MODELS.build(cfg.model))
            _, *self.steps = get_test_pipeline_cfg(cfg)
            self.steps = [step for step in self.steps if type_name(step) != "LoadAnnotations"]
            self._pipeline = Compose([{"type": "LoadImageFromNDArray"}, *self.steps])
        self.label = _person_label(cfg, weights.get("meta", {}))
        set_all_weights(
            self.model, renamed_for_mmdet(weights) if is_hub_detr(weights) else weights, source
        )
        use_torchvision_roi_align(self.model)
        self.model.to(usable_device(device)).eval()
        if runtime != "torch":
            self.model = accelerated_detector(self.model, runtime)
        self.person_score: float = cfg.get("person_score", PERSON_SCORE)
        self._record = {"detector": str(config), "detector_checkpoint": str(self.checkpoint)}

    def describe(self) -> dict:
        return self._record

    @torch.no_grad()
    def __call__(self, image: np.ndarray) -> np.ndarray:
        """(N, 5) boxes in the pixels of a BGR image, with no threshold but the config's own."""
        with (
            DefaultScope.overwrite_default_scope("mmdet"),
            blaming(self.cfg.filename, "the detector failed", BAD_CONFIG),
        ):
            batch = pseudo_collate([self._pipeline({"img": image, "img_id": 0})])
            found = self.model.test_step(batch)[0].pred_instances
        boxes = torch.cat([found.bboxes, found.scores[:, None]], 1)
        return boxes[found.labels == self.label].float().cpu().numpy()


def _person_label(cfg: Config, meta: dict) -> int:
    if "person_label" in cfg:
        return cfg.person_label
    described = meta.get("dataset_meta") or cfg.test_dataloader.dataset.get("metainfo") or meta
    classes = as_list(described.get("classes") or described.get("CLASSES"))
    names = [name.lower() for name in classes]
    if len(names) <= 1:  # with no names, the classes are COCO's, where people come first
        return 0
    if "person" not in names:
        raise InputError(
            f"{cfg.filename}: none of its classes is named 'person'. Set `person_label` in it"
        )
    return names.index("person")
