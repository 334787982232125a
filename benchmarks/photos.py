"""A model's accuracy, jitter and scores on labelled photos, in their own upright boxes.

Only the 12 limb joints count, so that models with different skeletons compare.
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from mmpose.registry import DATASETS
from scipy.optimize import minimize
from scipy.special import expit, logit
from tqdm import tqdm

from sepose.deploy.opening import open_pose_model
from sepose.evaluation.disturbances import crop_pixel_size, with_box_noise
from sepose.experiments.shared.reports import quietly
from sepose.motion.media.images import read_image
from sepose.motion.protocols import PoseModel
from sepose.motion.skeleton import LSP_JOINTS

LIMBS, CROP = LSP_JOINTS[:12], np.array([128, 128])


def measure(
    model: PoseModel, config: dict, least_joints: int, ee_people: int
) -> tuple[np.ndarray, ...]:
    """For each labelled joint: whether it is right, its score, and for the first people its EE."""
    with quietly():
        dataset = DATASETS.build({**config, "test_mode": True})
    people = map(dataset.get_data_info, range(len(dataset)))
    theirs = [dataset.metainfo["keypoint_name2id"][joint] for joint in LIMBS]
    ours, random = list(map(model.skeleton.index, LIMBS)), np.random.default_rng(0)
    right, scores, jitter = [], [], []
    kept = [p for p in people if (p["keypoints_visible"][0, theirs] > 0).sum() >= least_joints]
    for index, person in enumerate(tqdm(kept, leave=False, mininterval=5)):
        labelled = person["keypoints_visible"][0, theirs] > 0
        noisy = [with_box_noise(person, CROP, random) for _ in range(2 * (index < ee_people))]
        boxes = np.concatenate([version["bbox"] for version in (person, *noisy)])
        unknown = np.full((len(boxes), len(model.skeleton), 2), np.nan)
        poses = model(read_image(person["img_path"]), boxes, np.zeros(len(boxes)), unknown)
        pose, *disturbed = poses[:, ours][:, labelled]
        error = np.hypot(*(pose[:, :2] - person["keypoints"][0, theirs][labelled]).T)
        right += list(error < 0.1 * np.ptp(boxes[0].reshape(2, 2), axis=0).max())
        scores += list(pose[:, 2])
        if disturbed:
            moved = (disturbed[1] - disturbed[0])[:, :2]
            jitter += list(np.hypot(*moved.T) / crop_pixel_size(person, CROP))
    return np.array(right), np.array(scores), np.array(jitter)


def report(name: str, right: np.ndarray, scores: np.ndarray, jitter: np.ndarray) -> None:
    fifths = np.digitize(scores, [0.2, 0.4, 0.6, 0.8])
    odds = logit(scores.clip(1e-4, 1 - 1e-4))
    fit = minimize(lambda w: -np.log(expit((2 * right - 1) * (w[0] * odds + w[1]))).mean(), [1, 0])
    print(f"{name}: PCK {100 * right.mean():.1f}, of {len(right)} joints")
    if len(jitter):
        print(f"  box EE at 128 px: mean {jitter.mean():.2f}, median {np.median(jitter):.2f}")
    for fifth in np.unique(fifths):
        among = fifths == fifth
        print(
            f"  {among.sum():5} score {scores[among].mean():.2f}: {right[among].mean():.0%} right"
        )
    print(f"  the log-odds would fit best with slope {fit.x[0]:.2f} and offset {fit.x[1]:.2f}")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="athlete")
    parser.add_argument("--checkpoint")
    parser.add_argument("--lsp", type=Path, help="its last 500 photos are used")
    parser.add_argument("--coco", type=Path, help="its val2017 is used")
    parser.add_argument("--ee-people", type=int, default=150)
    parser.add_argument("--least-joints", type=int, default=8, help="labelled, of a COCO person")
    options = parser.parse_args()
    model = open_pose_model(options.model, options.checkpoint, steady=False)
    if options.lsp:
        lsp = dict(type="LSPDataset", data_root=str(options.lsp), photos=(-500, -1))
        report("LSP", *measure(model, lsp, 1, options.ee_people))
    if options.coco:
        labels = "annotations/person_keypoints_val2017.json"
        coco = dict(type="CocoDataset", data_root=str(options.coco), ann_file=labels)
        coco["data_prefix"] = dict(img="val2017/")
        report("COCO", *measure(model, coco, options.least_joints, options.ee_people))


if __name__ == "__main__":
    main()
