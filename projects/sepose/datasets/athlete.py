"""Other datasets' people, on the skeleton of the `athlete` model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmpose.datasets.datasets.base import BaseCocoStyleDataset
from mmpose.registry import DATASETS

from sepose.datasets.skeletons import skeleton_metainfo
from sepose.errors import InputError
from sepose.motion.skeleton import ATHLETE_JOINTS, ATHLETE_LINKS

MODEL_LABELS_VERSION = 1
_KEPT = ("img_id", "img_path", "id", "bbox", "bbox_score", "raw_ann_info")


@DATASETS.register_module()
class AthleteDataset(BaseCocoStyleDataset):
    """The people of `datasets`, with joints matched by name. A joint that one lacks is unlabelled.

    Args:
        datasets: the configs of top-down datasets, without pipelines. One may be listed again.
        model_labels: a file from `tools/label_with_blazepose.py`, which fills unlabelled joints.
        **options: as for MMPose's datasets.
    """

    METAINFO = skeleton_metainfo(
        "athlete", ATHLETE_JOINTS, ATHLETE_LINKS, lower_body=[*range(6), *range(19, 23)]
    )

    def __init__(
        self, datasets: Sequence[dict], model_labels: str | None = None, **options: Any
    ) -> None:
        self.sources, self.model_labels = datasets, model_labels
        super().__init__(**options)

    def _load_annotations(self) -> tuple[list[dict], list[dict]]:
        people, extra = [], _read_model_labels(self.model_labels) if self.model_labels else {}
        for config in self.sources:
            source = DATASETS.build({**config, "test_mode": self.test_mode})
            places = source.metainfo["keypoint_name2id"]
            ours = [place for place, joint in enumerate(ATHLETE_JOINTS) if joint in places]
            theirs = [places[ATHLETE_JOINTS[place]] for place in ours]
            if not ours:
                raise InputError(f"{source.ann_file}: no joint is named as athlete's are")
            for person in map(source.get_data_info, range(len(source))):
                points = np.zeros((len(ATHLETE_JOINTS), 2), np.float32)
                labelled = np.zeros(len(ATHLETE_JOINTS), np.float32)
                points[ours] = person["keypoints"][0, theirs, :2]
                labelled[ours] = person["keypoints_visible"][0, theirs]
                for joint, point in extra.get(label_key(person), {}).items():
                    place = ATHLETE_JOINTS.index(joint)
                    points[place], labelled[place] = point, 1
                kept = {key: person[key] for key in _KEPT if key in person}
                people.append(
                    {**kept, "keypoints": points[None], "keypoints_visible": labelled[None]}
                )
        return people, []


def label_key(person: dict) -> str:
    """What a person is called in a file of model labels."""
    return f"{Path(person['img_path']).name}/{person['id']}"


def _read_model_labels(path: str) -> dict[str, dict[str, list[float]]]:
    remedy = "Make it with tools/label_with_blazepose.py"
    try:
        labels = json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read the model labels ({error}). {remedy}") from error
    if not isinstance(labels, dict) or labels.get("version") != MODEL_LABELS_VERSION:
        raise InputError(f"{path}: it is not a file of model labels that SEPose knows. {remedy}")
    return labels["people"]
