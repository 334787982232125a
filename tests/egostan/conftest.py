import json
import shutil

import numpy as np
import pytest
from scipy.io import savemat

from egostan.synthetic.mo2cap2 import write_mo2cap2
from egostan.synthetic.xregopose import write_xregopose
from sepose.motion.media.images import write_image


@pytest.fixture(autouse=True)
def _private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def xregopose(tmp_path_factory):
    root = tmp_path_factory.mktemp("data") / "xR égo [1]"
    write_xregopose(root, {"TrainSet": 2, "ValSet": 1, "TestSet": 1}, frames=10)
    return root


@pytest.fixture(scope="session")
def mo2cap2(tmp_path_factory):
    root = tmp_path_factory.mktemp("mo2cap2")
    write_mo2cap2(root, chunks=4, stills=4, test_frames=3)
    return root


@pytest.fixture(scope="session")
def h36m(tmp_path_factory):
    """Two takes of each subject, from two cameras, with 6 frames of noise each."""
    root, random = tmp_path_factory.mktemp("h36m"), np.random.default_rng(0)
    (root / "annotation_body3d/fps50").mkdir(parents=True)
    for part, subjects in (("train", (1, 5)), ("test", (9, 11))):
        videos = [
            f"S{subject}/S{subject}_{take}.{camera}"
            for subject in subjects
            for take in ("Walking_1", "TakingPhoto")
            for camera in (54138969, 55011271)
        ]
        names = [f"{v}/{v.split('/')[1]}_{n:06d}.jpg" for v in videos for n in range(1, 7)]
        for name in names:
            (root / "images" / name).parent.mkdir(parents=True, exist_ok=True)
            write_image(root / "images" / name, random.integers(0, 255, (100, 100, 3), np.uint8))
        np.savez(
            root / f"annotation_body3d/fps50/h36m_{part}.npz",
            imgname=names,
            center=np.full((len(names), 2), 50.0),
            scale=np.full(len(names), 0.4),
            part=random.uniform(20, 80, (len(names), 17, 3)),
            S=random.normal(0, 0.3, (len(names), 17, 4)),
        )
    return root


@pytest.fixture(scope="session")
def mpii_and_lsp(coco, tmp_path_factory):
    """Both 2D sets under one folder, with rendered photos and made-up labels."""
    root, random = tmp_path_factory.mktemp("stills"), np.random.default_rng(0)
    photos = sorted(shutil.copytree(coco / "val2017", root / "mpii/images").iterdir())
    (root / "mpii/annotations").mkdir()
    common = {"center": [96, 90], "scale": 0.7, "joints_vis": [1] * 16}
    people = [
        {"image": photo.name, "joints": random.uniform(50, 140, (16, 2)).tolist(), **common}
        for photo in photos[:2]
    ]
    (root / "mpii/annotations/mpii_train.json").write_text(json.dumps(people))
    (root / "lspet/images").mkdir(parents=True)
    for number in range(1, 503):
        (root / f"lspet/images/im{number:05d}.jpg").hardlink_to(photos[0])
    savemat(root / "lspet/joints.mat", {"joints": random.uniform(50, 140, (14, 3, 502))})
    return root
