"""Lay out COCO's people as an LSP folder, labelled on the 12 joints that both sets share."""

import json
import shutil
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from scipy.io import savemat

SHARED = (16, 14, 12, 11, 13, 15, 10, 8, 6, 5, 7, 9)  # COCO's joints, in LSP's order
LEAST_JOINTS, LEAST_PIXELS = 8, 48


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    (options.output / "images").mkdir(parents=True)
    people = []
    for file in sorted(options.coco.glob("annotations/person_keypoints_*.json")):
        labels, split = json.loads(file.read_bytes()), file.stem.rpartition("_")[2]
        photos = {image["id"]: image["file_name"] for image in labels["images"]}
        for person in labels["annotations"]:
            joints = np.zeros((14, 3))
            joints[:12] = np.reshape(person["keypoints"], (17, 3))[list(SHARED)]
            joints[:, 2] = labelled = joints[:, 2] > 0
            if labelled.sum() >= LEAST_JOINTS and np.ptp(joints[labelled], 0).max() >= LEAST_PIXELS:
                people.append(joints)
                photo = options.coco / split / photos[person["image_id"]]
                shutil.copy(photo, options.output / f"images/im{len(people):05d}.jpg")
    savemat(options.output / "joints.mat", {"joints": np.stack(people, -1)})
    print(f"Wrote {len(people)} people")


if __name__ == "__main__":
    main()
