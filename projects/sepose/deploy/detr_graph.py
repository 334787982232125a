"""mmdet's DETR as one traceable module, from an 8-bit image of any size to people's boxes."""

from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor, nn

from sepose.deploy import cache
from sepose.deploy.detector import PersonDetector
from sepose.deploy.keypoint_graph import normalised
from sepose.deploy.tracing import torch_session, trace
from sepose.errors import InputError
from sepose.loading.configs import parts_of_type
from sepose.motion.inference.detecting import DetectorFacts, GraphDetector
from sepose.motion.inference.runtimes import compile_for, open_compiled
from sepose.synthetic.coco import render_photo


class DetrGraph(nn.Module):
    """(1, H, W, 3) BGR to (Q, 5): centre and size as shares of the image, and score or 0."""

    def __init__(self, detector: PersonDetector) -> None:
        super().__init__()
        self.model, self.label = detector.model, detector.label

    def forward(self, image: Tensor) -> Tensor:
        feats = self.model.extract_feat(normalised(image, self.model.data_preprocessor))
        unpadded = SimpleNamespace(batch_input_shape=(1, 1), img_shape=(1, 1))
        states = self.model.forward_transformer(feats, [unpadded])["hidden_states"]
        logits, boxes = (layers[-1, 0] for layers in self.model.bbox_head(states[-1:]))
        scores, labels = logits.softmax(-1)[:, :-1].max(-1)  # the last class is "nothing"
        return torch.cat([boxes, (scores * (labels == self.label))[:, None]], 1)


def load_detr(
    checkpoint: str | Path | None, device: str | None, runtime: str, key: str | None
) -> GraphDetector:
    """The built-in detector. Once converted for `runtime`, it is cached under `key`."""
    detector = PersonDetector("detr", checkpoint, device)
    ((_, resize),) = parts_of_type(detector.steps, ["Resize"])
    facts, graph = DetectorFacts(resize["scale"], detector.person_score), DetrGraph(detector)
    if key is None:
        return GraphDetector(torch_session(graph), facts, detector.describe())
    example = {"image": torch.zeros(1, 96, 128, 3, dtype=torch.uint8)}
    traced = trace(graph, example, ["boxes"], {1: "height", 2: "width"})
    compiled = compile_for(traced, runtime)
    session = open_compiled(compiled, runtime)
    photo = render_photo(np.random.default_rng(0))[0][None]  # not the shape that was traced
    if not np.median(np.abs(session(photo)[0] - torch_session(graph)(photo)[0])[:, :4]) < 0.02:
        raise InputError(
            f"detr: in {runtime}, its boxes differ from PyTorch's. Try another --runtime"
        )
    cache.store(key, cache.Entry(asdict(facts), detector.describe(), compiled))
    return GraphDetector(session, facts, detector.describe())
