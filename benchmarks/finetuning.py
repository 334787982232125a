"""Teach `athlete` three joints that it lacks, from 100 people of COCO, and test it on others.

The new joints are derived from COCO's labels: the middle of the trunk, and of each shin.
"""

import json
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import torch

from sepose import load_model
from sepose.cli import main as sepose
from sepose.evaluation.accuracy import PCK_THRESHOLD, pck
from sepose.motion.skeleton import COCO_JOINTS

PEOPLE, LEAST_JOINTS = 100, 6
NEW = {
    "belly": ("left_shoulder", "right_shoulder", "left_hip", "right_hip"),
    "left_shin": ("left_knee", "left_ankle"),
    "right_shin": ("right_knee", "right_ankle"),
}
JOINTS = [*COCO_JOINTS, *NEW]


def with_new_joints(path: Path) -> dict:
    labels = json.loads(path.read_bytes())
    people = [p for p in labels["annotations"] if p["num_keypoints"] >= LEAST_JOINTS]
    for person in people:
        points = np.reshape(person["keypoints"], (-1, 3))
        for parents in NEW.values():
            own = points[[COCO_JOINTS.index(joint) for joint in parents]]
            person["keypoints"] += [*own[:, :2].mean(0), 2] if own[:, 2].all() else [0, 0, 0]
    labels["categories"][0]["keypoints"] = JOINTS
    return {**labels, "annotations": sorted(people, key=lambda person: person["image_id"])}


def accuracy(model: torch.nn.Module, labels: dict, images: Path) -> dict[str, float]:
    """Each joint's PCK. For a joint that the model lacks, that of the best of its own."""
    from mmpose.apis import inference_topdown  # which needs sepose to be imported first

    files = {image["id"]: images / image["file_name"] for image in labels["images"]}
    rows = []
    for person in labels["annotations"]:
        truth, box = np.reshape(person["keypoints"], (-1, 3)), np.array([person["bbox"]])
        (found,) = inference_topdown(model, str(files[person["image_id"]]), box, "xywh")
        gaps = np.linalg.norm(found.pred_instances.keypoints - truth[:, None, :2], axis=-1)
        rows.append(np.where(truth[:, 2:] > 0, gaps < PCK_THRESHOLD * box[0, 2:].max(), np.nan))
    correct, places = np.array(rows), model.dataset_meta["keypoint_name2id"]
    return {
        joint: max(pck(correct[:, n, [own]]) for own in _candidates(joint, places))
        for n, joint in enumerate(JOINTS)
    }


def _candidates(joint: str, places: dict[str, int]) -> list[int]:
    return [places[joint]] if joint in places else list(places.values())


def main() -> None:
    parser = ArgumentParser(description=__doc__, epilog="Other flags go to `sepose finetune`.")
    for name in ("labels", "images", "test_labels", "test_images"):
        parser.add_argument(name, type=Path)
    options, flags = parser.parse_known_args()
    labels, others = with_new_joints(options.labels), with_new_joints(options.test_labels)
    labels["annotations"] = labels["annotations"][:PEOPLE]
    used = {person["image_id"] for person in labels["annotations"]}
    others["annotations"] = [p for p in others["annotations"] if p["image_id"] not in used]
    with tempfile.TemporaryDirectory() as temporary:
        file, folder = Path(temporary, "labels.json"), Path(temporary, "model")
        file.write_text(json.dumps(labels))
        start = time.perf_counter(), time.process_time()
        sepose(["finetune", str(file), "--images", str(options.images), "-o", str(folder), *flags])
        wall, busy = time.perf_counter() - start[0], time.process_time() - start[1]
        print(f"{wall:.0f} s, and {busy:.0f} s of CPU, on {torch.get_num_threads()} thread(s)")
        began = json.loads((folder / "report.json").read_text())["start"]
        models = load_model(began), load_model(folder / "config.py", folder / "model.pth")
    print(f"PCK on {len(others['annotations'])} other people")
    for name, model in zip(("Before", "After"), models, strict=True):
        scores = accuracy(model, others, options.test_images)
        old, new = (np.mean([scores[joint] for joint in part]) for part in (COCO_JOINTS, NEW))
        each = ", ".join(f"{joint} {scores[joint]:.1f}" for joint in NEW)
        print(f"{name}: old joints {old:.1f}, new joints {new:.1f} ({each})")


if __name__ == "__main__":
    main()
