"""Someone else's project, with its own skeleton, dataset class and metric, in its own folder."""

import json
import shutil

import torch

import sepose
from sepose.loading.configs import read_config
from tests.forking import forked
from tests.support import enliven

MODULE = """
from mmpose.datasets.datasets.base import BaseCocoStyleDataset
from mmpose.evaluation import EPE
from mmpose.registry import DATASETS, METRICS

@DATASETS.register_module()
class GloveDataset(BaseCocoStyleDataset):
    METAINFO = dict(from_file="skeleton.py")

@METRICS.register_module()
class GloveError(EPE):
    default_prefix = "glove"
"""
SKELETON = """
dataset_info = dict(
    dataset_name="glove",
    paper_info={},
    keypoint_info={k: dict(name=f"dot {k}", id=k, color=[255, 0, 0], swap="") for k in range(21)},
    skeleton_info={0: dict(link=("dot 0", "dot 20"), id=0, color=[0, 255, 0])},
    joint_weights=[1.0] * 21,
    sigmas=[0.05] * 21,
)
"""
CONFIG = """
_base_ = ["mmpose::{hrnet}"]
custom_imports = dict(imports=["glove_parts"])
model = dict(head=dict(out_channels=21), backbone=dict(extra={thin}))
test_dataloader = dict(
    num_workers=0,
    dataset=dict(
        type="GloveDataset", data_root="data", ann_file="glove.json", data_prefix=dict(img="photos")
    ),
)
test_evaluator = [dict(type="GloveError")]
"""
THIN = {f"stage{n}": {"num_modules": 1, "num_blocks": (1,) * n} for n in (1, 2, 3, 4)}
HRNET = "hand_2d_keypoint/topdown_heatmap/onehand10k/td-hm_hrnetv2-w18_udp-8xb64-210e_onehand10k-256x256.py"  # noqa: E501


def test_a_21_keypoint_hrnet_udp_project_is_swapped_tested_and_compared(coco, tmp_path):
    project = tmp_path / "glove project"
    shutil.copytree(coco / "val2017", project / "data/photos")
    labels = json.loads((coco / "annotations/person_keypoints_val2017.json").read_text())
    labels["annotations"] = [
        {**person, "keypoints": person["keypoints"] + person["keypoints"][:12]}
        for person in labels["annotations"][:1]
    ]
    (project / "data/glove.json").write_text(json.dumps(labels))
    (project / "glove_parts.py").write_text(MODULE)
    (project / "skeleton.py").write_text(SKELETON)
    (project / "configs").mkdir()
    (project / "configs/old.py").write_text(CONFIG.format(hrnet=HRNET, thin=THIN))
    thin = read_config(HRNET)
    thin.merge_from_dict({"model.backbone.extra": THIN})
    weights = enliven(sepose.load_model(thin)).state_dict()
    torch.save({"state_dict": weights}, project / "w.pth")

    commands = [
        "swap configs/old.py -o new.py",
        "test new.py w.pth --out metrics.json --cfg-options default_hooks.equivariance.modes=box",
        "compare --model old configs/old.py w.pth --model new new.py w.pth --no-curve --modes box",
    ]
    # -I keeps the folder off the path, as it is under the `sepose` command.
    script = f"from sepose.cli import main\nfor line in {commands}: main(line.split())"
    forked("-I", "-c", script, cwd=project)

    metrics = json.loads((project / "metrics.json").read_text())
    report = json.loads((project / "work_dirs/compare/compare.json").read_text())
    old, new = report["models"]
    assert report["data"]["joints"][20] == "dot 20"
    assert abs(new["metrics"]["glove/EPE"] - metrics["glove/EPE"]) < 0.01
    assert abs(new["ee"]["box"]["mean"]["value"] - metrics["EE/box/mean"]) < 0.01
    assert old["metrics"] != new["metrics"]
