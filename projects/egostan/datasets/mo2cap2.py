"""Mo2Cap2: rendered stills for training, and two real sequences for testing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mmpose.registry import DATASETS
from scipy.io import loadmat
from tqdm import tqdm

from egostan.datasets.folders import child, find_child, is_whole_image, numbered_files
from egostan.datasets.windows import FrameSequence, FrameWindowDataset, has_pose
from egostan.ops.fisheye import MO2CAP2_CAMERA
from sepose.datasets.lsp import MAT_ERRORS
from sepose.datasets.skeletons import skeleton_metainfo
from sepose.errors import MALFORMED, InputError, blaming, require_choice
from sepose.motion.skeleton import links_of

JOINTS = (
    "neck",
    *(f"{side}_{part}" for side in ("right", "left") for part in ("shoulder", "elbow", "wrist")),
    *(f"{side}_{part}" for side in ("right", "left") for part in ("hip", "knee", "ankle", "toe")),
)
PARENTS = (0, 0, 1, 2, 0, 4, 5, 1, 7, 8, 9, 4, 11, 12, 13)
STANDARD_BONES_MM = (
    *(146.76, 220.04, 144.49, 147.74, 224.73, 147.08),
    *(454.98, 362.10, 316.05, 157.18, 458.43, 366.16, 317.78, 152.77),
)


class Recording(NamedTuple):
    """A test sequence: its frames' numbers, and the frame at which each action starts."""

    numbers: range
    action_starts: dict[int, str]


HDF5_ERRORS = (*MALFORMED, RuntimeError)
RECORDINGS = {
    "olek_outdoor": Recording(
        range(158, 2841),  # the 61 frames after these have no action, and its protocol drops them
        {158: "walking", 818: "crouching", 1017: "sitting", 1213: "waving", 1469: "boxing"}
        | {1639: "dancing", 2184: "stretching", 2432: "crawling"},
    ),
    "weipeng_studio": Recording(
        range(387, 3289),
        {387: "walking", 654: "sitting", 877: "crawling", 1086: "walking", 1461: "boxing"}
        | {1535: "sitting", 1867: "walking", 2040: "boxing", 2215: "dancing", 2741: "stretching"}
        | {2883: "crouching", 3019: "crawling", 3168: "waving"},
    ),
}


class _Mo2Cap2(FrameWindowDataset):
    METAINFO = skeleton_metainfo("mo2cap2", JOINTS, links_of(PARENTS), lower_body=range(7, 15))
    ROOT_JOINT = 0
    UPRIGHT = ((0, -1, 0), (0, 0, -1), (1, 0, 0))
    CAMERA = MO2CAP2_CAMERA


def open_chunk(path: Path) -> Any:
    """Open a chunk for one read. A handle that outlived it could not be shared with workers."""
    import h5py

    return h5py.File(path, "r", locking=False)


@DATASETS.register_module()
class Mo2Cap2Dataset(_Mo2Cap2):
    """The HDF5 chunks in `training_data`. Images are read only when they are needed.

    Args:
        chunks: a (start, stop) slice of the chunks that are present, to hold some out.
        channel_order: of the stored images, 'rgb' or 'bgr'. `egostan check` shows both.
        x_offset: the columns cut from the left of `Annot2D`'s frame. `egostan check` measures it.
        **options: as for `FrameWindowDataset`.
    """

    def __init__(
        self,
        chunks: tuple[int | None, int | None] = (None, None),
        channel_order: str = "rgb",
        x_offset: float = 32,
        **options: Any,
    ) -> None:
        require_choice("channel_order", channel_order, ("rgb", "bgr"))
        if options.get("length", 1) != 1:
            raise InputError("Mo2Cap2's training images are unordered stills, so length must be 1")
        self.chunks, self.channel_order, self.x_offset = chunks, channel_order, x_offset
        super().__init__(**options)

    def load_sequences(self) -> list[FrameSequence]:
        folder = child(Path(self.data_root), "training_data")
        names = numbered_files(folder, "hdf5|h5")
        self.missing_chunks = sorted(set(range(1, max(names, default=0))) - names.keys())
        chosen = sorted(names)[slice(*self.chunks)]
        if not chosen:
            raise InputError(
                f"{folder}: chunks={self.chunks} selects none of its {len(names)} chunks"
            )
        sequences = []
        for number in tqdm(chosen, "Reading labels", delay=3):
            if (name := names[number]) is None:
                raise InputError(f"{folder}: two different chunks have the number {number}")
            sequences.append(self._read_labels(folder / name))
        return sequences

    def read_frame(self, sequence: FrameSequence, row: int) -> np.ndarray:
        with (
            blaming(sequence.source, "the chunk is damaged", HDF5_ERRORS),
            open_chunk(sequence.source) as chunk,
        ):
            planes = chunk["Images"][sequence.numbers[row]]
        return np.dstack(planes[::-1] if self.channel_order == "rgb" else planes)

    def _read_labels(self, path: Path) -> FrameSequence:
        with blaming(path, "not a whole Mo2Cap2 chunk", HDF5_ERRORS), open_chunk(path) as chunk:
            shapes = [chunk[key].shape for key in ("Images", "Annot2D", "Annot3D")]
            count = shapes[0][0]
            if shapes != [(count, 3, 256, 256), (count, 15, 2), (count, 15, 3)]:
                raise ValueError(f"Images, Annot2D and Annot3D have the shapes {shapes}")
            keypoints = (chunk["Annot2D"][:] - (self.x_offset, 0)).astype(np.float32)
            poses = (chunk["Annot3D"][:] / 1000).astype(np.float32)
        usable = has_pose(poses, self.ROOT_JOINT)
        rows = np.flatnonzero(usable)
        gaps = dict.fromkeys(np.flatnonzero(~usable).tolist(), "an unreadable label")
        actions = np.full(len(rows), "")
        return FrameSequence(
            path, rows, rows.astype("U6"), keypoints[rows], poses[rows], actions, gaps
        )


@DATASETS.register_module()
class Mo2Cap2TestDataset(_Mo2Cap2):
    """The real sequences. Each folder and its `_gt.mat` lie in `data_root` or a folder within it.

    Args:
        recordings: 'olek_outdoor', 'weipeng_studio' or both.
        **options: as for `FrameWindowDataset`.
    """

    def __init__(self, recordings: str | Sequence[str] = tuple(RECORDINGS), **options: Any) -> None:
        self.recordings = [recordings] if isinstance(recordings, str) else recordings
        for name in self.recordings:
            require_choice("a recording", name, RECORDINGS)
        super().__init__(**options)

    def load_sequences(self) -> list[FrameSequence]:
        root = Path(self.data_root)
        return [
            _read_recording(find_recording(root, name) or child(root, name), name)
            for name in self.recordings
        ]


def find_recording(root: Path, name: str) -> Path | None:
    """The folder of a test sequence, if it is in `root` or one level down."""
    places = [root, *sorted(root.glob("*/"))]
    return next(filter(None, (find_child(place, name) for place in places)), None)


def _read_recording(folder: Path, name: str) -> FrameSequence:
    recording, labels = RECORDINGS[name], child(folder.parent, f"{name}_gt.mat")
    with blaming(labels, "not Mo2Cap2's test labels", MAT_ERRORS):
        poses = (loadmat(labels)["pose_gt"] / 1000).astype(np.float32)
        if poses.shape[1:] != (15, 3):
            raise ValueError(f"pose_gt has the shape {poses.shape}, not (N, 15, 3)")
    images, first = numbered_files(folder, "png|jpe?g"), recording.numbers.start
    files, gaps = {}, {}
    for number in recording.numbers:
        labelled = number - first < len(poses) and has_pose(
            poses[number - first], _Mo2Cap2.ROOT_JOINT
        )
        if number not in images:
            gaps[number] = "no image"
        elif not labelled:
            gaps[number] = "no label"
        elif (image := images[number]) is None:
            gaps[number] = "two different files"
        elif not is_whole_image(folder / image):
            gaps[number] = "an unreadable image"
        else:
            files[number] = image
    numbers = np.array(list(files), int)
    starts, actions = zip(*recording.action_starts.items(), strict=True)
    poses = poses[numbers - first]
    return FrameSequence(
        folder,
        numbers,
        np.array(list(files.values()), str),
        MO2CAP2_CAMERA.project(poses).astype(np.float32),
        poses,
        np.array(actions)[np.searchsorted(starts, numbers, side="right") - 1],
        gaps,
    )
