"""Say what a data folder holds, and draw its labels over a few frames."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from egostan.datasets import (
    H36MSequenceDataset,
    Mo2Cap2Dataset,
    Mo2Cap2TestDataset,
    XREgoPoseDataset,
)
from egostan.datasets.folders import find_child
from egostan.datasets.mo2cap2 import HDF5_ERRORS, RECORDINGS, find_recording, open_chunk
from egostan.datasets.windows import FrameSequence, FrameWindowDataset
from egostan.ops.fisheye import MO2CAP2_CAMERA, XREGOPOSE_CAMERA
from sepose.datasets import LSPDataset
from sepose.errors import InputError, blaming
from sepose.files import replacing
from sepose.motion.media.images import read_image
from sepose.ops.gaussian import fit_gaussians

PICTURES = 4
GAPS_LISTED = 40
_SPLITS = ("TrainSet", "ValSet", "TestSet")


@dataclass
class Finding:
    """One part of a dataset: what to print, and one row of pictures."""

    title: str
    lines: list[str]
    skeleton: dict
    pictures: list[tuple[np.ndarray, np.ndarray]]  # a BGR image and its (J, 2) labels
    ringed: list[np.ndarray] = field(default_factory=list)  # joints to mark in each


def check_folder(root: Path) -> tuple[list[Finding], list[InputError]]:
    """Findings for every part of a dataset that `root` holds, and the faults of unusable parts."""
    if not root.is_dir():
        raise InputError(f"{root}: no such data folder")
    h36m_files = sorted([*root.glob("annotation_body3d/*/h36m_*.npz"), *root.glob("*h36m*.npz")])
    parts = [
        *(_xregopose(root, split) for split in _SPLITS if find_child(root, split)),
        *([_mo2cap2_chunks(root)] if find_child(root, "training_data") else []),
        *(_mo2cap2_recording(root, name) for name in RECORDINGS if find_recording(root, name)),
        *(_h36m(root, file) for file in h36m_files),
        *([_lsp(root)] if (root / "joints.mat").is_file() else []),
    ]
    if not parts:
        raise InputError(
            f"{root}: no dataset found. It should hold TrainSet, ValSet or TestSet (xR-EgoPose), "
            "training_data or a test sequence (Mo2Cap2), annotation_body3d (Human3.6M) or "
            "joints.mat (LSP)"
        )
    findings: list[Finding] = []
    faults = []
    for part in parts:
        try:
            findings.extend(part)
        except InputError as fault:
            faults.append(fault)
    return findings, faults


def save_pictures(findings: list[Finding], path: Path) -> None:
    """A row of labelled frames for each finding."""
    figure = Figure(figsize=(3.2 * PICTURES, 3 * len(findings)), layout="constrained")
    rows = figure.subfigures(len(findings), squeeze=False)[:, 0]
    for row, finding in zip(rows, findings, strict=True):
        row.suptitle(f"{finding.title} (left green, right orange)", parse_math=False)
        links, colours = (
            finding.skeleton["skeleton_links"],
            finding.skeleton["skeleton_link_colors"],
        )
        for index, (image, joints) in enumerate(finding.pictures):
            panel = row.add_subplot(1, PICTURES, index + 1, xticks=[], yticks=[])
            panel.imshow(image[..., ::-1])
            panel.autoscale(False)
            for link, colour in zip(links, colours, strict=True):
                panel.plot(*joints[list(link)].T, ".-", color=colour / 255, linewidth=1.2)
            if finding.ringed:
                panel.scatter(*joints[finding.ringed[index]].T, 150, "none", edgecolors="red")
    with replacing(path) as partial:
        figure.savefig(partial, dpi=110)


def _spread(count: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, PICTURES).round().astype(int))


def _describe(title: str, dataset: FrameWindowDataset, label_width: int | None = None) -> Finding:
    lines = [f"{len(dataset)} usable frames in {len(dataset.sequences)} folders or files"]
    actions, counts = np.unique(
        np.concatenate([s.actions for s in dataset.sequences]), return_counts=True
    )
    if any(actions):
        lines.append(
            "Actions: " + ", ".join(f"{a} {n}" for a, n in zip(actions, counts, strict=True))
        )
    gaps = [line for sequence in dataset.sequences for line in _gap_lines(sequence)]
    lines += [dataset.describe_gaps() or "No gaps.", *gaps[:GAPS_LISTED]]
    if len(gaps) > GAPS_LISTED:
        lines.append(f"  and {len(gaps) - GAPS_LISTED} more gaps")
    pictures = []
    for owner, row in dataset.windows[_spread(len(dataset))]:
        image = dataset.read_frame(dataset.sequences[owner], row)
        zoom = image.shape[1] / (label_width or image.shape[1])
        pictures.append((image, dataset.sequences[owner].keypoints[row] * zoom))
    return Finding(title, lines, dataset.metainfo, pictures)


def _gap_lines(sequence: FrameSequence) -> Iterator[str]:
    ordered = enumerate(sorted(sequence.gaps.items()))
    for (_, cause), run in groupby(ordered, lambda item: (item[1][0] - item[0], item[1][1])):
        numbers = [number for _, (number, _) in run]
        span = f"{numbers[0]}" if len(numbers) == 1 else f"{numbers[0]} to {numbers[-1]}"
        yield f"  {sequence.source}: {span}, {cause}"


def _reprojection(sequence: FrameSequence, projected: np.ndarray) -> str:
    error = np.nanmedian(np.linalg.norm(projected - sequence.keypoints, axis=-1))
    return f"The 3D labels project {error:.2f} px from the 2D ones (median, one sequence)."


def _xregopose(root: Path, split: str) -> Iterator[Finding]:
    dataset = XREgoPoseDataset(split, data_root=str(root))
    finding = _describe(f"xR-EgoPose {split}", dataset, XREGOPOSE_CAMERA.size[0])
    first = dataset.sequences[dataset.windows[0, 0]]
    finding.lines.append(_reprojection(first, XREGOPOSE_CAMERA.project(first.keypoints_3d)))
    yield finding


def _mo2cap2_chunks(root: Path) -> Iterator[Finding]:
    dataset = Mo2Cap2Dataset(data_root=str(root))
    finding = _describe("Mo2Cap2 training, channel_order='rgb'", dataset)
    first = dataset.sequences[dataset.windows[0, 0]]
    projected = MO2CAP2_CAMERA.project(first.keypoints_3d) / 4 - (dataset.x_offset, 0)
    finding.lines += [
        f"Missing chunks: {', '.join(map(str, dataset.missing_chunks)) or 'none'}",
        _reprojection(first, projected),
        f"Its heatmaps suggest x_offset={_measured_offset(first, dataset.x_offset):.1f}.",
    ]
    yield finding
    swapped = [(image[..., ::-1], joints) for image, joints in finding.pictures]
    advice = ["Set channel_order to that of the row of pictures in which skin looks natural."]
    yield Finding("Mo2Cap2 training, channel_order='bgr'", advice, finding.skeleton, swapped)


def _mo2cap2_recording(root: Path, name: str) -> Iterator[Finding]:
    recording = Mo2Cap2TestDataset(name, data_root=str(root))
    yield _describe(f"Mo2Cap2 {name}", recording, MO2CAP2_CAMERA.size[0])


def _measured_offset(chunk: FrameSequence, assumed: float) -> float:
    with (
        blaming(chunk.source, "cannot read its Heatmaps", HDF5_ERRORS),
        open_chunk(chunk.source) as file,
    ):
        heatmaps = torch.from_numpy(file["Heatmaps"][:][chunk.numbers]).float()
    peaks, heights = fit_gaussians(heatmaps, sigma=1)
    dx, dy = (chunk.keypoints - 8 * peaks.numpy())[heights.numpy() > 0].T
    # Rows are not cropped, so dy is whatever the heatmaps' own convention adds to both axes.
    return assumed + float(np.nanmedian(dx) - np.nanmedian(dy))


def _h36m(root: Path, file: Path) -> Iterator[Finding]:
    prefix = {"img": "images" if (root / "images").is_dir() else ""}
    name = str(file.relative_to(root))
    dataset = H36MSequenceDataset("all", ann_file=name, data_root=str(root), data_prefix=prefix)
    yield _describe(f"Human3.6M {name}", dataset)


def _lsp(root: Path) -> Iterator[Finding]:
    dataset = LSPDataset(data_root=str(root))
    people = [dataset.get_data_info(index) for index in _spread(len(dataset))]
    joints = [
        np.where(p["keypoints_visible"][0, :, None], p["keypoints"][0], np.nan) for p in people
    ]
    pictures = [(read_image(p["img_path"]), j) for p, j in zip(people, joints, strict=True)]
    lines = [
        f"{len(dataset)} labelled photos",
        "Flagged joints are ringed: the labelled ones in the extended set and, it is said, "
        "the hidden ones in the original.",
    ]
    flagged = [person["raw_ann_info"]["flags"] > 0 for person in people]
    yield Finding("LSP", lines, dataset.metainfo, pictures, flagged)
