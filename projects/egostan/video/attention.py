"""A picture of where, and in which frame, the token of a hidden joint looks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from mmengine.dataset import pseudo_collate

from egostan.datasets.windows import FrameWindowDataset
from sepose.files import replacing

_LEAST_LABELLED = 0.02


def save_attention(
    model: Any, dataset: FrameWindowDataset, joints: Sequence[str], fps: float, path: Path
) -> None:
    """A row of frames for each of `joints`, from a dataset of one sequence."""
    figure = Figure(figsize=(2.2 * dataset.length, 2.15 * len(joints) + 0.5), layout="constrained")
    panels = figure.subplots(len(joints), dataset.length, squeeze=False)
    seconds = np.arange(dataset.length)[::-1] * (dataset.skip + 1) / fps
    (clip,), crop = dataset.sequences, dataset.pipeline.transforms[0]
    windows = [dataset.get_data_info(index) for index in range(len(dataset))]
    rows = np.array([window["rows"] for window in windows])
    for row, name in zip(panels, joints, strict=True):
        joint = dataset.metainfo["keypoint_name2id"][name]
        hidden, pixels = np.asarray(clip.hidden)[rows, joint], clip.keypoints[rows[:, -1], joint]
        in_view = ((pixels > 0) & (pixels < crop.frame_size)).all(1)
        in_view &= clip.keypoints_3d[rows[:, -1], joint, 2] > 0
        # The window in which it has just gone behind the body, after being seen the most.
        index = int((hidden[:, -1] * (in_view + (hidden == 0).mean(1))).argmax())
        frames = [dataset.read_frame(clip, number) for number in rows[index]]
        cropped = crop({**windows[index], "img": frames})
        places = cropped["transformed_keypoints"][:, joint] / crop.input_size
        left, _, right, _ = cropped["bbox"][0].astype(int)
        looks = token_attention(model, dataset[index], places[-1])
        for t, panel in enumerate(row):
            _draw(panel, frames[t][:, left:right], looks[t], looks.max())
            mark, colour = ("X", "red") if hidden[index, t] else ("o", "white")
            panel.plot(*places[t], mark, color=colour, markeredgecolor="black", markersize=9)
            when = f"{seconds[t]:.1f} s ago" if seconds[t] else "Now"
            panel.set_title(f"{when}: {looks[t].sum():.0%}", fontsize=11)
        row[0].set_ylabel(name, fontsize=11)
    figure.suptitle(
        "Where a hidden joint's token looks, in % of its attention (○ seen, ✖ hidden; synthetic)"
    )
    with replacing(path) as partial:
        figure.savefig(partial, dpi=85)


def _draw(panel: Axes, image: np.ndarray, shares: np.ndarray, most: float) -> None:
    """The image, dimmed, with each token's cell as yellow as its share."""
    square: dict = {"extent": (0, 1, 1, 0), "aspect": "auto"}
    panel.imshow(image[..., ::-1] / 350, interpolation="bicubic", **square)
    yellow = np.ones((*shares.shape, 4)) * (1, 0.9, 0, 1)
    yellow[..., 3] = 0.7 * np.sqrt(shares / most)
    panel.imshow(yellow, interpolation="nearest", **square)
    for y, x in np.argwhere(shares >= _LEAST_LABELLED):
        left, top = (np.array([x, y]) + 0.06) / shares.shape[::-1]
        panel.text(left, top, f"{100 * shares[y, x]:.0f}", color="white", va="top", weight="bold")
    panel.set(xticks=[], yticks=[], xlim=(0, 1), ylim=(1, 0))


@torch.no_grad()
def token_attention(model: Any, sample: dict, place: np.ndarray) -> np.ndarray:
    """(T, rows, columns) attention to the frames, averaged over blocks and heads.

    It is that of the token which makes the heatmaps at `place`, an (x, y) from 0 to 1 in the crop.
    What feature map tokens give to each other is left out, so the sum may be under 1.
    """
    transformer, length = model.backbone.transformer, model.backbone.length
    frames = model.data_preprocessor(pseudo_collate([sample]))["inputs"]
    weights = transformer.attention(model.backbone.encode_frames(frames))[0].mean((0, 1))
    rows, columns = transformer.grid
    x, y = np.clip(place * (columns, rows), 0, (columns - 1, rows - 1)).astype(int)
    looks = weights[transformer.kept].view(-1, rows, columns, len(weights))[:, y, x].mean(0)
    return looks[-length * rows * columns :].view(length, rows, columns).cpu().numpy()
