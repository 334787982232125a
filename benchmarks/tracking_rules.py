"""What each rule of tracking is worth: the raw scores with that one rule turned off.

A video has labels beside it, of people as for `identity.py` or of one person's motion as for
`motion_measures.py`. The networks' answers are remembered, so a rule that never acts takes little
time. One slip moves IDF1 by some points, so confirm a small difference with --backward.
"""

import math
import zlib
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
from identity import boxes_of, idf1, read_truth
from motion_measures import LIMBS, TOES, Truth, errors_of_points, summarise

from sepose.deploy.opening import open_detector, open_pose_model
from sepose.motion.media.footage import open_footage
from sepose.motion.predictor import DETECT_EVERY
from sepose.motion.tracking.settings import TrackerSettings
from sepose.motion.tracking.tracker import Tracker
from sepose.shipped import DEFAULT_MODEL


def giving(value: object) -> Callable:
    return lambda *_: value


# A name with no dot is a setting, and any other is a path from sepose.motion.tracking.
RULES: dict[str, dict[str, Any]] = {
    "none": {},
    "searching on the clock": {"longest_wait": math.inf},
    "searching where something moved": {"watcher.Watcher.movement": giving(np.empty((0, 2)))},
    "searching less while it is fruitless": {"fruitless_wait": TrackerSettings.shortest_wait},
    "searching while people pass": {"tracker.Tracker._is_eventful": giving(False)},
    "pursuing somebody who vanished": {"pursuit": 0},
    "searching when scores drop": {"score_drop": 0},
    "the optical flow": {"target._flow": giving(None)},
    "keeping a hidden person's number": {"max_gap": 0},
    "matching by colours": {"target.unlikeness": giving(0)},
    "matching by course": {"most_surprise": math.inf},
    "matching by size": {"zoom_weight": 0},
    "care among others": {"crowded": 1},
    "doubting a box inside another": {"crowd_doubt": 1},
    "parting two crops of one body": {"same_pose": 0},
    "doubting joints at the edge": {"target._EDGE_DOUBT": 1},
    "dropping slivers at the edge": {"target.Target.is_sliver": giving(False)},
    "keeping a sure pose that the detector missed": {
        "posing.SelfFramingPoser.is_sure": giving(False)
    },
    "trying turned crops": {"posing._OTHER_TURNS": ()},
    "the crop's slack": {"slack": 0, "zoom_slack": 0, "turn_slack": 0},
}


class Memory:
    """Networks' answers by their inputs, and how often each was asked."""

    def __init__(self, answers: dict) -> None:
        self.answers, self.asked = answers, Counter[str]()

    def wrap(self, owner: Any, name: str) -> None:
        """For `owner._network`, which is given a batch."""
        network = owner._network

        def remembering(*batches: np.ndarray) -> list[np.ndarray]:
            if name == "DETR":
                return self._answer(name, network, batches)
            items = zip(*(batch[:, None] for batch in batches), strict=True)
            answers = [self._answer(name, network, item) for item in items]
            return [np.concatenate(parts) for parts in zip(*answers, strict=True)]

        owner._network = remembering

    def _answer(self, name: str, network: Callable, inputs: tuple) -> list[np.ndarray]:
        key = (name, *(zlib.crc32(np.ascontiguousarray(array)) for array in inputs))
        self.asked[name] += 1
        if key not in self.answers:
            self.answers[key] = network(*inputs)
        return self.answers[key]


def scores(
    videos: list[Path], open_tracker: Callable[[], Tracker], joints: list[str], order: int
) -> str:
    identities, motions = [], []
    for video in videos:
        frames, tracker = list(open_footage(video).frames), open_tracker()
        found = {
            frame.number: {track.person: track.seen for track in tracker(frame.image, clock.time)}
            for clock, frame in zip(frames, frames[::order], strict=True)
        }
        labels = video.with_suffix(".npz")
        if labels.is_file() and "xyz" in np.load(labels):
            truth = Truth.read(labels)
            nobody, places = (
                np.full((len(joints), 2), np.nan),
                list(map(joints.index, LIMBS + TOES)),
            )
            tracks = (
                np.array([found[n].get(person, nobody)[places] for n in range(len(truth.points))])
                for person in {0}.union(*found.values())
            )
            errors = (errors_of_points(track, truth) for track in tracks)
            motions.append(max(errors, key=lambda own: own.right.sum()))
        else:
            identities.append(idf1(boxes_of(found), read_truth(video))[0])
    motion = summarise(motions) if motions else {}
    cells = (f"{motion.get(name, math.nan):.1f}" for name in ("pck", "acceleration_mean"))
    return f"{' / '.join(f'{score:.1f}' for score in identities)} | {' | '.join(cells)}"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--rules", nargs="+", choices=RULES, default=RULES, metavar="RULE")
    parser.add_argument("--backward", action="store_true", help="play each video so")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    model, memory = open_pose_model(options.model), Memory({})
    finder = open_detector(runtime="onnxruntime", for_model=model)
    for owner, name in (
        (model, options.model),
        (finder._propose, "small"),
        (finder.for_crowds, "DETR"),
    ):
        memory.wrap(owner, name)
    every = None if model.framed_by_pose else DETECT_EVERY
    usual = TrackerSettings(model.min_score, finder.person_score, every)
    print("| Without | IDF1 | PCK | Acceleration error | Networks' runs |")
    print("|---|--:|--:|--:|--:|")
    for rule in options.rules:
        tuned = replace(
            usual, **{key: value for key, value in RULES[rule].items() if "." not in key}
        )
        memory.asked.clear()
        with ExitStack() as patches:
            for path in (key for key in RULES[rule] if "." in key):
                patches.enter_context(patch(f"sepose.motion.tracking.{path}", RULES[rule][path]))
            found = scores(
                options.videos,
                partial(Tracker, model, tuned, finder),
                list(model.skeleton),
                -1 if options.backward else 1,
            )
        runs = ", ".join(f"{count} {name}" for name, count in sorted(memory.asked.items()))
        print(f"| {rule} | {found} | {runs} |", flush=True)


if __name__ == "__main__":
    main()
