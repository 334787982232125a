"""`sepose predict` against MMPose's usual loop, on clips made from labelled photos."""

import hashlib
import json
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import av
import cv2
import numpy as np
from tqdm import tqdm

import sepose
from sepose.backends import open_detector
from sepose.datasets import LSPDataset
from sepose.media.images import read_image
from sepose.media.reading import open_footage
from sepose.tracking.boxes import overlaps, side

FPS, FRAMES = 30, 20
NOISE, QUALITY = 4, 23  # σ in grey levels, and x264's default CRF
SPEED = 0.012  # of the person's size, in each frame
PERSON_SIZE = 300  # pixels
CANVAS = np.array([640, 480])


def film(person: dict, moving: bool, path: Path) -> np.ndarray:
    """Write a clip of a photo, and return its (T, K, 2) true keypoints, NaN where unlabelled."""
    random = np.random.default_rng([person["id"], moving])
    photo, box = read_image(person["img_path"]), person["bbox"][0]
    zoom, angle = PERSON_SIZE / side(box), random.uniform(0, 2 * np.pi)
    velocity = moving * SPEED * PERSON_SIZE * np.array([np.cos(angle), np.sin(angle)])
    offsets = CANVAS / 2 - zoom * (box[:2] + box[2:]) / 2
    offsets = offsets + np.outer(np.arange(FRAMES) - FRAMES / 2, velocity)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"crf": str(QUALITY), "threads": "1"})
        stream.width, stream.height = CANVAS
        for offset in offsets:
            matrix = np.column_stack([zoom * np.eye(2), offset])
            image = cv2.warpAffine(
                photo, matrix, CANVAS, flags=cv2.INTER_LANCZOS4, borderValue=(110,) * 3
            )
            noisy = np.clip(image + random.normal(0, NOISE, image.shape), 0, 255).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, format="bgr24")))
        container.mux(stream.encode())
    labelled = np.where(person["keypoints_visible"][0, :, None] > 0, person["keypoints"][0], np.nan)
    return zoom * labelled + offsets[:, None]


class RememberingDetector:
    """The built-in detector, run once on any frame, since both sides see the same ones."""

    def __init__(self, folder: Path) -> None:
        self.detector, self.folder = open_detector(device="cpu"), folder

    def __call__(self, image: np.ndarray) -> np.ndarray:
        path = self.folder / f"{hashlib.sha256(image).hexdigest()}.npy"
        if not path.exists():
            np.save(path, self.detector(image))
        return np.load(path)


def usual_loop(model: object, detect: RememberingDetector, clip: Path, truth: np.ndarray) -> list:
    """Detect, crop and pose every frame. The labels pick the box, so it never loses the person."""
    from mmpose.apis import inference_topdown

    poses = []
    for frame, joints in zip(open_footage(clip).frames, truth, strict=True):
        boxes = [box[:4] for box in detect(frame.image) if box[4] >= 0.45]
        fits = overlaps([np.r_[np.nanmin(joints, 0), np.nanmax(joints, 0)], *boxes])[0]
        if fits.max() > 0:
            (result,) = inference_topdown(model, frame.image, [boxes[fits.argmax() - 1]])
        poses.append(result.pred_instances.keypoints[0] if fits.max() > 0 else joints * np.nan)
    return poses


def ours(predictor: sepose.Predictor, clip: Path, truth: np.ndarray) -> list:
    """The one identity that is nearest to the labels."""
    tracks: dict[int, np.ndarray] = {}
    for frame in predictor.stream(clip):
        for number, person in frame.people.items():
            tracks.setdefault(number, truth * np.nan)[frame.number] = person.keypoints
    return min(
        tracks.values(),
        key=lambda track: np.nan_to_num(np.abs(track - truth), nan=PERSON_SIZE).mean(),
        default=truth * np.nan,
    )


def summarise(errors: np.ndarray, truth: np.ndarray) -> dict:
    """From (side, kind of clip, N, T, K, 2) errors. Jitter counts where both sides have a joint."""
    shared = errors + 0 * errors.sum(0)
    steps = np.linalg.norm(np.diff(shared, axis=3), axis=-1)
    labelled = ~np.isnan(truth[..., 0])
    velocity = np.nanmean(np.diff(truth[1], axis=1), (1, 2), keepdims=True)
    summary = {}
    for index, name in enumerate(("usual loop", "ours")):
        # How far behind its place in the still clip a joint is in the moving one, in frames.
        behind = ((shared[index, 0] - shared[index, 1]) * velocity).sum(-1) / (velocity**2).sum(-1)
        summary[name] = {"lag": np.nanmedian(behind)}
        for kind, clips in enumerate(("still", "panned")):
            distance = np.linalg.norm(errors[index, kind], axis=-1)[labelled[kind]]
            summary[name][clips] = {
                "mean": np.nanmean(steps[index, kind]),
                "median": np.nanmedian(steps[index, kind]),
                "p95": np.nanpercentile(steps[index, kind], 95),
                "PCK": 100 * (distance < 0.1 * PERSON_SIZE).mean(),
                "missing": 100 * np.isnan(distance).mean(),
            }
    return summary


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data_root", help="LSP-extended; its last photos are used")
    parser.add_argument("--photos", type=int, default=20)
    parser.add_argument(
        "--model", nargs=2, default=("starter", "starter"), metavar="CONFIG_OR_FILE"
    )
    parser.add_argument("--keep", type=Path, help="a folder for clips and detections, to reuse")
    parser.add_argument("--runtime", default="auto", help="of our pose model")
    options = parser.parse_args()
    people = LSPDataset(data_root=options.data_root, photos=(-options.photos, -1), test_mode=True)
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        detect, model = RememberingDetector(folder), sepose.load_model(*options.model)
        predictor = sepose.Predictor(
            *options.model,
            detector=detect,
            runtime=options.runtime,
            min_score=0,
            person_score=detect.detector.cfg.person_score,
        )
        truths, poses = [], []
        for index, moving in tqdm(list(np.ndindex(len(people), 2)), unit="clip"):
            clip = folder / "clip.mp4"
            truths.append(truth := film(people.get_data_info(index), moving, clip))
            poses.append([usual_loop(model, detect, clip, truth), ours(predictor, clip, truth)])
    truth = np.reshape(truths, (len(people), 2, *truth.shape)).swapaxes(0, 1)
    found = np.reshape(poses, (len(people), 2, 2, *truth.shape[2:])).transpose(2, 1, 0, 3, 4, 5)
    summary = summarise(found - truth, truth)
    summary["times steadier"] = {
        kind: summary["usual loop"][kind]["mean"] / summary["ours"][kind]["mean"]
        for kind in ("still", "panned")
    }
    print(json.dumps(summary, indent=2))


if __name__ == "__main__":
    main()
