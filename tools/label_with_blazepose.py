"""Model-label the feet, faces and hidden joints that the training photos of `athlete_recipe` lack.

The published network sees each person as it was trained to: upright, and centred on the hips. Its
foot is kept only where its knee and ankle agree with the labels, and its face only inside the head.
A hidden limb joint is kept only where nearly all the labelled ones agree.
"""

import json
from argparse import ArgumentParser

import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from mmpose.registry import DATASETS
from tqdm import trange

from sepose import load_model
from sepose.datasets.athlete import MODEL_LABELS_VERSION, label_key
from sepose.engine.cpu import reuse_freed_memory
from sepose.files import replacing
from sepose.loading.checkpoints import read_checkpoint
from sepose.loading.configs import read_config
from sepose.loading.data_paths import move_data_root
from sepose.motion.framing import rotation, trunk, turn_of
from sepose.motion.skeleton import ATHLETE_JOINTS as JOINTS

AGREEMENT = 0.045  # of the crop's side
LEAST_CHANCE, MOST, BATCH = 0.5, 0.8, 16
FACE = ("nose", "left_eye", "right_eye", "left_ear", "right_ear")


def published_framing(points: np.ndarray) -> tuple[np.ndarray, float, float] | None:
    """The centre, side and turn for (K, 2) labels, if they show the trunk. NaN is unlabelled."""
    filled = points.copy()
    for part in ("shoulder", "hip"):  # one side will do
        pair = [JOINTS.index(f"{side}_{part}") for side in ("left", "right")]
        filled[pair] = np.where(np.isnan(points[pair]), points[pair[::-1]], points[pair])
    up, hips = trunk(filled, JOINTS), filled[pair].mean(0)
    if not np.hypot(*up) > 0:
        return None
    reach = max(np.nanmax(np.hypot(*(points - hips).T)), 1.5 * np.hypot(*up))
    return hips, 2.6 * reach, turn_of(up)


def believed(found: np.ndarray, chances: np.ndarray, labels: np.ndarray, side: float) -> dict:
    """The joints of `found` that the labels lack, and vouch for."""
    at = JOINTS.index

    def agrees(*joints: str) -> bool:
        return all(np.hypot(*(found[at(j)] - labels[at(j)])) < AGREEMENT * side for j in joints)

    vouched = [
        f"{leg}_{part}"
        for leg in ("left", "right")
        for part in ("heel", "big_toe")
        if agrees(f"{leg}_knee", f"{leg}_ankle")
    ]
    limbs = JOINTS[: at("neck")]
    checks = [agrees(joint) for joint in limbs if not np.isnan(labels[at(joint), 0])]
    if np.mean(checks) >= MOST:
        vouched += limbs
    head = labels[[at("neck"), at("head_top")]]
    face = found[list(map(at, FACE))]
    in_head = np.hypot(*(face - head.mean(0)).T).max() < 0.75 * np.hypot(*(head[1] - head[0]))
    if in_head and (agrees("left_shoulder") or agrees("right_shoulder")):
        vouched += FACE
    return {
        joint: found[at(joint)].round(1).tolist()
        for joint in vouched
        if np.isnan(labels[at(joint), 0]) and chances[at(joint)] > LEAST_CHANCE
    }


@torch.no_grad()
def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", default="data", help="the folder of lspet/ and coco/")
    reuse_freed_memory()
    cfg = read_config("athlete_recipe")
    move_data_root(cfg, parser.parse_args().data_root)
    model = load_model(cfg, "athlete")
    model.load_state_dict(read_checkpoint(cfg.load_from), strict=False)  # all but the regressor
    model.test_cfg["flip_test"] = False
    training = cfg.train_dataloader.dataset
    load, _, *crop = cfg.test_dataloader.dataset.pipeline
    dataset = DATASETS.build({**training, "model_labels": None, "pipeline": [load, *crop]})
    framed = {}
    for person in map(dataset.get_data_info, range(len(dataset))):
        labelled = person["keypoints_visible"][0, :, None] > 0
        labels = np.where(labelled, person["keypoints"][0], np.nan).astype(float)
        if framing := published_framing(labels):
            centre, side, turn = framing
            person["bbox_center"], person["bbox_scale"] = centre[None], np.full((1, 2), side)
            person["bbox_rotation"] = np.array([turn])
            framed[label_key(person)] = person, labels, framing
    people, keys = {}, list(framed)
    for start in trange(0, len(keys), BATCH, mininterval=5):
        batch = keys[start : start + BATCH]
        crops = pseudo_collate([dataset.pipeline(dict(framed[key][0])) for key in batch])
        for key, result in zip(batch, model.test_step(crops), strict=True):
            _, labels, (centre, side, turn) = framed[key]
            found = result.pred_instances
            points = (found.keypoints[0] - centre) @ rotation(turn).T + centre  # MMPose does not
            people[key] = believed(points, found.keypoint_scores[0], labels, side)
    with replacing(training.model_labels) as partial:
        partial.write_text(json.dumps({"version": MODEL_LABELS_VERSION, "people": people}))
    counts = {j: sum(j in joints for joints in people.values()) for j in JOINTS}
    print(f"Wrote {training.model_labels}: {counts}")


if __name__ == "__main__":
    main()
