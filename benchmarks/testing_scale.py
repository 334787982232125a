"""The time and peak memory of testing with EE, on some people and on ten times as many."""

import multiprocessing
import resource
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

import torch

from sepose import load_model
from sepose.loading.configs import read_config
from sepose.loading.data_paths import move_data_root
from sepose.synthetic.coco import write_coco
from sepose.training.jobs import prepare_test

PEOPLE = (100, 1000)


def measure(folder: Path, people: int) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    cfg = read_config("demo_sepose")
    move_data_root(cfg, folder)
    cfg.work_dir, cfg.log_level, cfg.test_dataloader.dataset.indices = str(folder), "ERROR", people
    runner, start = prepare_test(cfg, folder / "weights.pth"), time.perf_counter()
    runner.test()
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_coco(folder, train=1, val=max(PEOPLE))
        torch.save(load_model("demo_sepose").state_dict(), folder / "weights.pth")
        for people in PEOPLE:
            with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
                seconds, megabytes = fresh_process.apply(measure, (folder, people))
            print(f"{people} people: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    ArgumentParser(description=__doc__).parse_args()
    main()
