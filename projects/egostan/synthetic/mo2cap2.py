"""Rendered chunks and test sequences in Mo2Cap2's layout."""

from pathlib import Path

import numpy as np
import torch
from scipy.io import savemat

from egostan.datasets.mo2cap2 import JOINTS, RECORDINGS
from egostan.ops.fisheye import MO2CAP2_CAMERA
from egostan.synthetic.headset import Headset
from sepose.motion.media.images import write_image
from sepose.ops.gaussian import draw_gaussians

_FRAME_NAMES = {
    "olek_outdoor": "fc2_save_2017-10-11-135418-{:04d}.jpg",
    "weipeng_studio": "frame_c_0_f_{:04d}.png",
}


def write_mo2cap2(root: Path, chunks: int, stills: int, test_frames: int, seed: int = 0) -> None:
    """Render `chunks` of `stills` each, and the first `test_frames` of both test sequences."""
    import h5py

    random, headset = np.random.default_rng(seed), Headset(MO2CAP2_CAMERA, 0.25, ahead_is_up=True)
    (root / "training_data").mkdir(parents=True, exist_ok=True)
    for number in range(1, chunks + 1):
        shots = [next(headset.film(random, JOINTS, 1)) for _ in range(stills)]
        images, poses, _ = map(np.array, zip(*shots, strict=True))
        pixels = headset.project(poses)
        heatmaps = draw_gaussians(torch.from_numpy(pixels - (32, 0)) / 8, (32, 32), 1, wrap=False)
        with h5py.File(root / "training_data" / f"mo2cap2_chunk_{number:04d}.hdf5", "w") as chunk:
            chunk["Images"] = images[:, :, 32:288, ::-1].transpose(0, 3, 1, 2)
            chunk["Heatmaps"] = (255 * heatmaps).round().byte().numpy()
            chunk["Annot2D"], chunk["Annot3D"] = pixels, 1000 * poses
    for name, recording in RECORDINGS.items():
        (root / name).mkdir(exist_ok=True)
        shots = list(headset.film(random, JOINTS, test_frames))
        for number, shot in zip(recording.numbers, shots, strict=False):
            write_image(root / name / _FRAME_NAMES[name].format(number), shot.image)
        savemat(root / f"{name}_gt.mat", {"pose_gt": [1000 * shot.pose for shot in shots]})
