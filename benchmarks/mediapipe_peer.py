"""MediaPipe Pose on each video of a folder, saved as `sepose predict` saves its results.

It imports nothing of SEPose, since MediaPipe's OpenCV cannot share an environment with MMPose's.
"""

import csv
from argparse import ArgumentParser
from pathlib import Path

import cv2
from mediapipe.python.solutions.pose import Pose, PoseLandmark

NAMES = [mark.name.lower().replace("foot_index", "big_toe") for mark in PoseLandmark]


def predict(video: Path, folder: Path, filtered: bool, heavy: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    capture, frames = cv2.VideoCapture(str(video)), []
    pose = Pose(model_complexity=1 + heavy, smooth_landmarks=filtered)
    with pose, (folder / "keypoints.csv").open("w") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["frame", "time", "person", "keypoint", "x", "y", "score", "z"])
        while (image := capture.read()[1]) is not None:
            frames.append((len(frames), f"{len(frames) / capture.get(cv2.CAP_PROP_FPS):.6f}"))
            found = pose.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).pose_landmarks
            height, width = image.shape[:2]
            for name, mark in zip(NAMES, found.landmark if found else (), strict=False):
                x, y, z = mark.x * width, mark.y * height, mark.z * width
                rows.writerow([*frames[-1], 0, name, x, y, mark.visibility, z])
    with (folder / "frames.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows([("frame", "time"), *frames])


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--filtered", action="store_true", help="with MediaPipe's own filter")
    parser.add_argument("--heavy", action="store_true", help="which MediaPipe downloads")
    options = parser.parse_args()
    for path in sorted(options.videos.glob("*.m[op][v4]")):
        predict(path, options.output / path.stem, options.filtered, options.heavy)
