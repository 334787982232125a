"""How well people keep their numbers, beside ByteTrack on DETR's boxes.

The peer needs `pip install --no-deps supervision==0.25.1 defusedxml`. It is given a detection of
every frame, less the background figures that we drop too, and is scored on its boxes. We are scored
on the boxes round our keypoints. Other flags go to `sepose predict`.
"""

import contextlib
import io
import tempfile
from argparse import ArgumentParser
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from sepose.cli import main as sepose
from sepose.deploy.opening import open_detector
from sepose.motion.media.footage import open_footage
from sepose.motion.results.stored import Results
from sepose.motion.tracking.boxes import bounding, overlap
from sepose.motion.tracking.search import Search
from sepose.motion.tracking.settings import TrackerSettings

OVERLAP = 0.3

Boxes = dict[int, dict[int, np.ndarray]]
"""For each frame, each person's x1, y1, x2, y2."""


def read_truth(video: Path) -> Boxes:
    """From MOTChallenge's NAME.gt.txt, or from a NAME.npz of (frames, people, joints, 2) `xy`."""
    if video.with_suffix(".npz").is_file():
        with np.load(video.with_suffix(".npz")) as labels:
            return boxes_of({n: dict(enumerate(people)) for n, people in enumerate(labels["xy"])})
    truth: Boxes = defaultdict(dict)
    for frame, person, x, y, w, h, *_ in np.loadtxt(video.with_suffix(".gt.txt"), delimiter=","):
        truth[int(frame) - 1][int(person)] = np.array([x, y, x + w, y + h])
    return truth


def boxes_of(frames: dict) -> Boxes:
    return {
        number: {
            person: bounding(pose[~np.isnan(pose[:, 0]), :2])
            for person, pose in people.items()
            if not np.isnan(pose[:, 0]).all()
        }
        for number, people in frames.items()
    }


def idf1(found: Boxes, truth: Boxes) -> tuple[float, int]:
    """Ristani's IDF1 in percent, and how many numbers were given."""
    together = Counter(
        (person, number)
        for frame, people in truth.items()
        for person, true_box in people.items()
        for number, box in found.get(frame, {}).items()
        if overlap(box, true_box) >= OVERLAP
    )
    people, numbers = ({p for f in boxes.values() for p in f} for boxes in (truth, found))
    counts = np.array([[together[person, number] for number in numbers] for person in people])
    right = counts[linear_sum_assignment(counts, maximize=True)].sum()
    return 200 * right / sum(len(f) for f in [*truth.values(), *found.values()]), len(numbers)


def bytetrack(video: Path) -> dict[float, Boxes]:
    """Its tracks at each of several scores for a new person, since DETR's run high."""
    import supervision

    detect, footage = open_detector("detr"), open_footage(video)
    search = Search(detect, TrackerSettings(min_score=0, person_score=0.2))
    detections = [search(frame.image, frame.time, None, []) for frame in footage.frames]
    results: dict[float, Boxes] = defaultdict(dict)
    for least in (0.25, 0.5, 0.7, 0.8, 0.88):
        tracker = supervision.ByteTrack(least, frame_rate=round(footage.fps))
        for number, found in enumerate(detections):
            boxes = supervision.Detections(found[:, :4], confidence=found[:, 4])
            tracked = tracker.update_with_detections(boxes)
            results[least][number] = dict(zip(tracked.tracker_id, tracked.xyxy, strict=True))
    return results


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+", help="each with its labels beside it")
    parser.add_argument("--no-peer", action="store_true")
    options, flags = parser.parse_known_args()
    for video in options.videos:
        truth = read_truth(video)
        print(f"{video.name}: {len({p for people in truth.values() for p in people})} people")
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
            sepose(["predict", str(video), "-o", folder, "--no-overlay", *flags])
            tables = {part: Results.read(Path(folder, part)).table for part in ("", "refined")}
        rows = {
            f"ours, {part or 'raw'}": boxes_of({n: people for n, _, people in table.frames()})
            for part, table in tables.items()
        }
        if not options.no_peer:
            rows |= {f"ByteTrack from {least}": found for least, found in bytetrack(video).items()}
        for name, found in rows.items():
            print("  {}: IDF1 {:.1f}, {} numbers".format(name, *idf1(found, truth)))


if __name__ == "__main__":
    main()
