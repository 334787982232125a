"""Opening xR-EgoPose with and without its index, at a tenth of its size and at all of it."""

import multiprocessing
import resource
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

from tqdm import trange

from egostan.datasets import XREgoPoseDataset
from egostan.synthetic.xregopose import write_xregopose

FRAMES_PER_FOLDER, DISTINCT_FRAMES = 3830, 10  # a file takes at most 65,000 hard links


def link_folders(root: Path, start: int, stop: int) -> None:
    for index in trange(start, stop, desc="Linking"):
        for part in ("rgba", "json"):
            sources = sorted(root.glob(f"ValSet/*/*/*/{part}/*"))
            folder = root / f"TrainSet/figure_{index:03d}/env_001/cam_down" / part
            folder.mkdir(parents=True)
            for number in range(1, FRAMES_PER_FOLDER + 1):
                source = sources[number % DISTINCT_FRAMES]
                (folder / f"figure_{index:03d}_{number:06d}{source.suffix}").hardlink_to(source)


def open_dataset(root: Path, cache: Path) -> tuple[float, float]:
    """Seconds, and the whole process's peak memory in MB."""
    start = time.perf_counter()
    XREgoPoseDataset("TrainSet", str(cache), data_root=str(root), length=5, skip=5)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        write_xregopose(root, {"ValSet": 1}, DISTINCT_FRAMES)
        for start, stop in ((0, 10), (10, 100)):
            link_folders(root, start, stop)
            with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
                (cold, _), (warm, memory) = (
                    fresh.apply(open_dataset, (root, root / f"index_{stop}")) for _ in range(2)
                )
            print(
                f"{stop * FRAMES_PER_FOLDER} frames: {cold:.1f} s without the index, {warm:.1f} s "
                f"with it ({cold / warm:.0f} times faster), in a process of {memory:.0f} MB"
            )


if __name__ == "__main__":
    ArgumentParser(description=__doc__).parse_args()
    main()
